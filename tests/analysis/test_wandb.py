"""What a job leaves for W&B, read back from its offline files."""

import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import create_autospec

import pytest
import wandb
from wandb.apis.public import File, Run

from tests.helpers import toy
from tests.helpers.jobs import finished
from tests.helpers.wandb_file import read_run
from xmtc.analysis import Study, load_runs
from xmtc.runs.tracking import dashboard
from xmtc.runs.tracking import wandb_run as tracking


@pytest.fixture(scope="module")
def folders(grid_job, tmp_path_factory):
    job = [*grid_job, "wandb.mode=offline", f"out={tmp_path_factory.mktemp('out')}"]
    network = ["model=cnnkim", "ablation=v1", *toy.SMALL_NETWORK, "trainer.max_epochs=1"]
    return [
        finished(*job, "model=knn", "tune.trials=2", "wandb.log_model=true"),
        finished(*job, *network),
    ]


def test_both_kinds_of_model_log_the_same_names_and_tables(folders):
    cpu, network = (read_run(folder.path) for folder in folders)
    scores = [{k for k in run.summary if re.match("test/|val/", k)} for run in (cpu, network)]
    assert scores[0] == scores[1] > {"test/P@1", "val/P@1"}
    assert (network.config["method"], network.config["dataset_name"]) == ("cnnkim-v1", "custom")
    assert ("model" in cpu.artifacts, "model" in network.artifacts) == (True, False)
    [path] = folders[1].path.glob("wandb/offline-run-*/files/media/table/examples*")
    examples = json.loads(folders[1].examples.read_text("utf-8"))
    assert [row[0] for row in json.loads(path.read_text())["data"]] == [e["text"] for e in examples]


def test_the_dashboard_is_valid_and_shows_what_jobs_log(folders):
    spec = dashboard.build("team", "project")._to_model().model_dump_json(by_alias=True)
    runs = [read_run(folder.path) for folder in folders]
    logged = {key for run in runs for point in [run.summary, *run.history] for key in point}
    shown = set(re.findall(r"(?:test|val|train|tune|seconds)/[\w@]+", spec))
    assert len(shown) > 8
    assert shown <= logged
    for name in ("examples", "by_frequency", "dataset_name", "method"):
        assert name in spec
        assert any(key.startswith(name) for key in (*logged, *runs[0].config))


def test_a_project_reads_as_its_folder_does(folders, monkeypatch):
    def remote(folder):
        def file(path):
            def download(root, replace):
                Path(root).mkdir(exist_ok=True)
                return Path(shutil.copy(path, root)).open()

            remote_file = create_autospec(File, instance=True, size=1, md5=path.name)
            remote_file.download.side_effect = download
            return remote_file

        [files] = folder.path.glob("wandb/offline-run-*/files")
        offline = read_run(folder.path)
        run = create_autospec(Run, instance=True, id=folder.path.name, summary=offline.summary)
        run.files.side_effect = lambda names: [file(files / n) for n in names if n in offline.files]
        return run

    api = SimpleNamespace(runs={"team/project": list(map(remote, folders))}.get)
    monkeypatch.setattr(wandb, "Api", lambda: api)
    monkeypatch.setattr(tracking, "choose_mode", lambda mode: mode)
    here, there = (Study(load_runs(s)) for s in (folders[0].path.parent, "wandb://team/project"))
    assert there.tables() == here.tables()
