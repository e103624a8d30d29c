"""These tests log with the real client to a stand-in for W&B's server, which misbehaves."""

import shutil
import signal
from contextlib import suppress
from unittest.mock import Mock

import pytest
import wandb
from wandb.sdk import wandb_setup

from tests.helpers.server import refusing
from tests.helpers.wandb_file import read_run
from tests.helpers.wandb_server import DROP, HANG
from xmtc.errors import XmtcError
from xmtc.runs.tracking import connection
from xmtc.runs.tracking.wandb_run import tracked

# One of the client's threads ends with an error when its service process is killed.
pytestmark = pytest.mark.filterwarnings("ignore:Exception in thread NetStatThr")


def epochs(run):
    return [point["epoch"] for point in run.history if "epoch" in point]


def play(job, *overrides, midway=lambda: None):
    with tracked(job.config(*overrides), job.folder, "sweep") as log:
        log({"epoch": 1})
        midway()
        log({"epoch": 2})
        job.finish()


def interrupt(job, *overrides, has_checkpoint=True, before=lambda: None):
    with suppress(KeyboardInterrupt), tracked(job.config(*overrides), job.folder, None) as log:
        log({"epoch": 0})
        if has_checkpoint:
            job.save_checkpoint()
        before()
        raise KeyboardInterrupt


def kill_service():
    process = wandb_setup.singleton().assert_service()._proc._process
    process.kill()
    process.wait()


def assert_whole(run, job, curve=(1, 2)):
    assert (epochs(run), run.exit_code) == (list(curve), 0)
    assert (run.summary["status"], run.summary.get("reason")) == ("finished", None)
    assert {"test/P@1", "examples"} <= set(run.summary)
    for file in job.folder.report_files:
        assert run.files[file.name] == file.read_bytes()


def assert_whole_offline(job, said, cause):
    [line], run = said(), read_run(job.folder.path)
    assert cause in line
    assert "wandb sync" in line
    assert (epochs(run), run.summary["status"], run.exit_code) == ([1, 2], "finished", 0)
    assert "result.json" in run.files


def test_a_run_gets_its_own_files_whatever_lies_in_the_working_folder(
    server, job, write, monkeypatch, said
):
    for file in job.folder.report_files:
        monkeypatch.chdir(write(f"cwd/{file.name}", "private").parent)
    play(job, "wandb.log_model=true")
    [run] = server.runs
    assert_whole(run, job)
    assert (run.name, run.group, run.config["method"]) == (job.folder.name, "sweep", "popularity")
    assert server.artifact_files["model.json"] == (job.folder.model / "model.json").read_bytes()
    assert not said()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(503, "HTTP 503"), (HANG, "deadline"), (DROP, "EOF"), (401, "out of order")],
)
def test_a_fault_at_the_start_leaves_an_offline_run(server, job, said, monkeypatch, fault, cause):
    monkeypatch.setenv("WANDB_INIT_TIMEOUT", "0.5" if fault == HANG else "2")
    server.fault = lambda request: fault if request.kind == "UpsertBucket" else None
    play(job)
    assert_whole_offline(job, said, cause)


@pytest.mark.parametrize(("mode", "seconds"), [("null", (20, 30)), ("online", (90, 30))])
def test_the_start_and_the_end_have_time_limits_by_default(server, job, mode, seconds):
    with tracked(job.config(f"wandb.mode={mode}"), job.folder, None):
        assert (wandb.run.settings.init_timeout, wandb.run.settings.finish_timeout) == seconds


def test_a_server_that_is_down_is_not_waited_for(server, job, said, monkeypatch):
    with refusing() as url:
        monkeypatch.setenv("WANDB_BASE_URL", url)
        play(job)
    assert_whole_offline(job, said, f"{url} does not answer")


def test_a_wrong_entity_leaves_an_offline_run(server, job, said):
    play(job, "wandb.entity=nobody")
    assert_whole_offline(job, said, "entity nobody not found")


def test_the_online_mode_refuses_to_start_with_a_revoked_key(server, job):
    server.key = "another"
    with pytest.raises(XmtcError, match=r"wandb\.mode is online, but .* not logged in"):
        play(job, "wandb.mode=online")


@pytest.mark.parametrize(("fault", "mode"), [(503, "null"), (HANG, "online"), (401, "null")])
def test_a_fault_in_the_middle_leaves_an_offline_run(server, job, said, monkeypatch, fault, mode):
    monkeypatch.setenv("WANDB_FINISH_TIMEOUT", "0.2")
    monkeypatch.setattr(wandb.Api, "_HTTP_TIMEOUT", 0.5)
    play(job, f"wandb.mode={mode}", midway=lambda: setattr(server, "fault", lambda request: fault))
    assert_whole_offline(job, said, "could not be finished")


def test_a_sync_completes_a_run_whose_upload_hung(server, job, said, sync, monkeypatch):
    monkeypatch.setenv("WANDB_FINISH_TIMEOUT", "0.2")
    server.fault = lambda request: HANG if request.kind == "upload" else None
    play(job)
    assert_whole_offline(job, said, "Timed out")
    monkeypatch.delenv("WANDB_FINISH_TIMEOUT")
    sync()
    [run] = server.runs
    assert_whole(run, job)


def test_a_file_that_is_listed_late_has_arrived(server, job, said, monkeypatch):
    listing = server._run_files

    def empty_at_first(given):
        monkeypatch.setattr(server, "_run_files", listing)
        return listing(given | {"fileNames": []})

    monkeypatch.setattr(server, "_run_files", empty_at_first)
    play(job)
    assert (said(), server._run_files) == ([], listing)


def test_a_refused_upload_is_noticed(server, job, said, monkeypatch):
    monkeypatch.setattr(connection, "_LISTING_SECONDS", 0)
    server.fault = lambda request: 403 if request.kind == "upload" else None
    play(job)
    assert_whole_offline(job, said, "did not take result.json")


@pytest.mark.parametrize("hangs", [False, True])
def test_a_large_upload_is_waited_for_while_it_moves(server, job, said, monkeypatch, hangs):
    monkeypatch.setenv("WANDB_FINISH_TIMEOUT", "0.2" if hangs else "3")
    server.upload_bytes_per_second = 10e6
    server.fault = lambda request: HANG if hangs and request.kind == "upload" else None
    with tracked(job.config("wandb.log_model=true"), job.folder, None):
        job.finish()
        (job.folder.model / "weights").write_bytes(bytes((2 if hangs else 44) << 20))
    assert ("weights" in server.artifact_files, len(said())) == (not hangs, hangs)


def test_a_service_that_does_not_end_is_killed(monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setattr(connection, "_STOP_SECONDS", 0.2)
    connection.stop_service()
    connection.settings()
    process = wandb_setup.singleton().assert_service()._proc._process
    process.send_signal(signal.SIGSTOP)
    connection.stop_service()
    assert process.returncode == -signal.SIGKILL


def test_a_crashed_service_is_replaced(server, job, said):
    play(job, midway=kill_service)
    assert_whole_offline(job, said, "service process has ended")


@pytest.mark.parametrize(
    "part", ["Run.log", "Run.save", "Run.finish", "sdk.wandb_summary.SummaryDict.update"]
)
def test_an_error_in_the_client_is_a_warning(server, job, said, monkeypatch, part):
    monkeypatch.setattr(f"wandb.{part}", Mock(side_effect=RuntimeError("a bug")))
    play(job)
    assert said()[-1] == "W&B has no complete record of this job: " + (
        "a bug" if part == "Run.log" else "the run could not be finished: a bug"
    )
    assert len(said()) == 2


@pytest.mark.parametrize("fault", ["folder", "variable"])
def test_a_job_goes_on_if_wandb_cannot_start_at_all(server, job, said, monkeypatch, fault):
    config = job.config()
    if fault == "folder":
        (job.folder.path / "wandb").touch()
    else:
        monkeypatch.setenv("WANDB_INIT_TIMEOUT", "soon")
    with tracked(config, job.folder, None) as log:
        log({"epoch": 1})
        wandb.log({"own/figure": 7})
        job.finish()
    [line] = said()
    assert "no complete record" in line


def test_a_resumed_job_continues_its_run(server, job):
    interrupt(job)
    assert (server.runs[0].summary["reason"], server.runs[0].exit_code) == ("interrupted", 1)
    play(job)
    [run] = server.runs
    assert_whole(run, job, curve=[0, 1, 2])
    assert [point["_step"] for point in run.history] == [0, 1, 2, 3]
    assert not [*job.folder.path.glob(".wandb*"), *job.folder.path.glob("checkpoints")]


@pytest.mark.parametrize("mode", ["online", "offline"])
def test_a_models_own_steps_are_kept_when_it_resumes(server, job, mode):
    def log_as_a_model_may():
        wandb.log({"a": 1}, commit=False)
        wandb.log({"b": 2})
        wandb.log({"c": 3}, step=7, commit=True)

    interrupt(job, f"wandb.mode={mode}", before=log_as_a_model_may)
    play(job)
    [run] = server.runs
    steps = {point["_step"]: sorted(set(point) & {*"abc", "epoch"}) for point in run.history}
    assert steps == {0: ["epoch"], 1: ["a", "b"], 7: ["c"], 8: ["epoch"], 9: ["epoch"], 10: []}


@pytest.mark.parametrize(
    ("first", "second"), [("offline", "offline"), ("offline", "online"), ("online", "offline")]
)
def test_a_killed_job_continues_its_run_in_any_mode(server, job, sync, tmp_path, first, second):
    def kill():
        kill_service()
        shutil.copytree(job.folder.path, tmp_path / "killed", symlinks=True)

    interrupt(job, f"wandb.mode={first}", before=kill)
    shutil.rmtree(job.folder.path)  # A killed job gets no chance to tidy up.
    (tmp_path / "killed").rename(job.folder.path)
    play(job, f"wandb.mode={second}")
    sync()
    [run] = server.runs
    assert_whole(run, job, curve=[0, 1, 2])


def test_a_run_that_was_deleted_is_begun_again_with_its_curves(server, job, monkeypatch):
    interrupt(job)
    server.delete(deleted := server.runs[0])
    # The client repeats the refused start until its time is up. The next start has the usual time.
    monkeypatch.setenv("WANDB_INIT_TIMEOUT", "2")
    server.fault = lambda request: (
        monkeypatch.delenv("WANDB_INIT_TIMEOUT", False) if request.kind == "UpsertBucket" else None
    )
    play(job)
    [run] = server.runs
    assert run.id != deleted.id
    assert_whole(run, job, curve=[0, 1, 2])


def test_a_rerun_logs_under_the_runs_name_and_into_its_folder(server, job):
    job.folder.rerun.start(config := job.config())
    with tracked(config, job.folder.rerun, None):
        assert [run.name for run in server.runs] == [job.folder.name]
    assert len(list(job.folder.path.glob("wandb/run-*"))) == 1


def test_a_fresh_start_gets_a_new_run(server, job):
    interrupt(job, has_checkpoint=False)
    play(job)
    with tracked(job.config("force=true"), job.folder, None) as log:
        log({"epoch": 3})
    assert list(map(epochs, server.runs)) == [[0], [1, 2], [3]]
