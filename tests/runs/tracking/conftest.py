import logging
import shutil
import subprocess
import sys

import pytest

from tests.helpers import toy
from tests.helpers.jobs import compose, finished
from tests.helpers.wandb_server import logged_in
from xmtc.runs.folder import RunFolder


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Return the stand-in for W&B, at which the user is logged in, with a home of their own."""
    for name in ("HOME", "USERPROFILE", "WANDB_CONFIG_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("NETRC", raising=False)
    with logged_in() as server:
        yield server


@pytest.fixture
def said(caplog):
    """Return a function that lists the warnings which xmtc has given."""
    caplog.set_level(logging.WARNING, "xmtc")
    return lambda: [r.getMessage() for r in caplog.records if r.name.startswith("xmtc")]


@pytest.fixture(scope="session")
def finished_job(toy_files, tmp_path_factory):
    job = ["model=popularity", *toy.job(toy_files, tmp_path_factory.mktemp("out"))]
    return job, finished(*job, "wandb.mode=disabled")


@pytest.fixture
def job(finished_job, tmp_path):
    """Return a job that a test acts out step by step, without training anything."""
    overrides, source = finished_job

    class Job:
        folder = RunFolder(tmp_path / "out [1]" / source.name)

        def config(self, *more):
            self.folder.start(config := compose(*overrides, *more))
            return config

        def save_checkpoint(self):
            self.folder.checkpoints.mkdir(exist_ok=True)
            (self.folder.checkpoints / "last.ckpt").touch()

        def finish(self):
            shutil.copytree(source.path, self.folder.path, dirs_exist_ok=True)
            shutil.rmtree(self.folder.checkpoints, ignore_errors=True)

    return Job()


@pytest.fixture
def sync(server, job, tmp_path):
    """Return a function that mends the server, and uploads the offline runs as the docs say."""

    def sync():
        server.fault = lambda request: None
        runs = job.folder.path.glob("wandb/offline-run-*")
        command = [sys.executable, "-m", "wandb", "sync", *map(str, runs)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, cwd=tmp_path)
        assert "ERROR" not in done.stderr

    return sync
