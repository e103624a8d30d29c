"""A job's process starts before its config is known, and is used only if it would be the same."""

import signal
import subprocess
from types import SimpleNamespace

import pytest

from tests.helpers.jobs import results, xmtc
from xmtc.runs.launching import interpreter


@pytest.fixture
def started(monkeypatch):
    """Return a list that gains each job's process as it starts."""
    processes = []

    class Noted(subprocess.Popen):
        def __init__(self, command, **options):
            super().__init__(command, **options)
            if "xmtc.runs.job" in command:
                processes.append(self)

    monkeypatch.setattr(subprocess, "Popen", Noted)
    return processes


def test_a_job_takes_the_spare_process_and_a_finished_one_ends_it(toy_job, tmp_path, started):
    for _ in range(2):
        xmtc("run", "model=popularity", *toy_job)
    assert [process.returncode for process in started] == [0, -9]
    [result] = results(tmp_path / "out")
    assert result["status"] == "finished"
    assert result["code"] != result["model_code"]


@pytest.mark.parametrize("change", ["nothing", "threads", "gpus", "variable", "path", "folder"])
def test_a_spare_process_serves_only_the_same_surroundings(change, started, monkeypatch, tmp_path):
    with interpreter.spare(["threads=3"]):
        if change == "variable":
            monkeypatch.setenv("NOTES", "set by hydra.job.env_set")
        if change == "path":
            monkeypatch.syspath_prepend(tmp_path)
        if change == "folder":
            monkeypatch.chdir(tmp_path)
        variables = {"CUDA_VISIBLE_DEVICES": "7"} if change == "gpus" else {}
        with interpreter.for_job(2 if change == "threads" else 3, variables):
            running = [process.poll() is None for process in started]
    assert running == ([True] if change == "nothing" else [False, True])
    assert None not in [process.returncode for process in started]


@pytest.mark.parametrize("flag", ["-m", "--help", "--dry-run", "--cfg"])
def test_a_command_that_may_run_no_job_here_starts_none(flag, started):
    with interpreter.spare([flag, "model=knn"]):
        assert started == []


def test_ctrl_c_ends_a_job_on_a_system_without_posix_signals(started, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    def as_on_windows(number):
        if number == signal.SIGINT:
            raise ValueError("Unsupported signal: 2")
        subprocess.Popen.send_signal(started[0], number)

    monkeypatch.setattr(interpreter, "signal", SimpleNamespace(SIGINT=signal.SIGINT))
    monkeypatch.setattr(interpreter, "_GRACE_SECONDS", 0)
    monkeypatch.setattr(interpreter, "_TURN_SECONDS", 0)
    with interpreter.for_job(1, {}) as job:
        started[0].send_signal(signal.SIGSTOP)  # It stands for a job that is busy.
        monkeypatch.setattr(started[0], "send_signal", as_on_windows)
        with pytest.raises(KeyboardInterrupt):
            job.run([], meanwhile=interrupt)
    assert started[0].returncode == -signal.SIGKILL
