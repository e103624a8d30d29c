"""What jobs send to a stand-in for W&B's server, and what the commands make of it."""

import json
import re
from unittest.mock import patch

import pytest
import wandb

from tests.helpers import toy
from tests.helpers.jobs import finished, run_here, xmtc
from tests.helpers.wandb_server import logged_in
from xmtc.analysis import Study, load_runs
from xmtc.errors import InputError
from xmtc.runs.tracking import dashboard


@pytest.fixture(scope="module")
def server():
    with logged_in() as server:
        yield server


@pytest.fixture(scope="module")
def folders(server, grid_job, tmp_path_factory):
    job = [*grid_job, f"out={tmp_path_factory.mktemp('out')}"]
    network = ["model=cnnkim", "ablation=v1", *toy.SMALL_NETWORK, "trainer.max_epochs=1"]
    return [
        finished(*job, "model=knn", "tune.trials=2", "wandb.log_model=true"),
        finished(*job, *network),
    ]


def test_both_kinds_of_model_log_the_same_names_and_tables(server, folders):
    cpu, network = server.runs[:2]
    scores = [{k for k in run.summary if re.match("test/|val/", k)} for run in (cpu, network)]
    assert scores[0] == scores[1] > {"test/P@1", "val/P@1"}
    assert (network.config["method"], network.config["dataset_name"]) == ("cnnkim-v1", "custom")
    assert ("model" in cpu.artifacts, "model" in network.artifacts) == (True, False)
    table = json.loads(network.files[network.summary["examples"]["path"]])
    examples = json.loads(folders[1].examples.read_text("utf-8"))
    assert [row[0] for row in table["data"]] == [e["text"] for e in examples]


def test_the_dashboard_is_valid_and_shows_what_jobs_log(server, folders):
    spec = dashboard.build("team", "project", settings=["model.neighbours"])
    spec = spec._to_model().model_dump_json(by_alias=True)
    runs = server.runs[:2]
    logged = {key for run in runs for point in [run.summary, *run.history] for key in point}
    shown = set(re.findall(r"(?:test|val|train|tune|seconds)/[\w@]+", spec))
    assert len(shown) > 8
    assert shown <= logged
    assert "config:model.value.neighbours" in spec
    tables, groups = (
        ("examples", "by_frequency", "trials"),
        ("dataset_name", "data_variant", "method"),
    )
    for name in (*tables, *groups, "elapsed", "train_fraction"):
        assert name in spec
        assert any(key.startswith(name) for key in (*logged, *runs[0].config))


def test_the_dashboard_is_saved_for_the_default_entity(server):
    address = xmtc("dashboard", "xmtc", "--name", "mine")
    [view] = server.views
    assert (view["entityName"], view["displayName"]) == ("team", "mine")
    assert address.startswith(f"{server.url}/team/xmtc?nw=")


@pytest.mark.parametrize("mode", ["offline", "disabled"])
def test_a_project_reads_as_its_folder_does(folders, monkeypatch, mode):
    wandb.teardown()
    monkeypatch.setenv("WANDB_MODE", mode)  # It is meant for jobs, and must not stop a report.
    try:
        here, there = (Study(load_runs(s)) for s in (folders[0].path.parent, "wandb://team/xmtc"))
    finally:
        wandb.teardown()
    assert there.tables() == here.tables()


def test_of_a_jobs_attempts_the_newest_finished_one_counts(server, grid_job, tmp_path):
    job = [*grid_job, "model=popularity", "wandb.project=again", f"out={tmp_path}"]
    finished(*job)
    newest = finished(*job, "force=true").result["time"]
    with patch("xmtc.runs.job.stages.Job.run", side_effect=MemoryError):
        run_here(*job, "force=true")
    finished(*job, "seed=1")
    attempts = [run for run in server.runs if run.project == "again"]
    assert [run.exit_code for run in attempts] == [0, 0, 1, 0]
    attempts[3].name = attempts[0].name
    first, second = load_runs("wandb://team/again")
    assert (first.result["time"], second.config["seed"]) == (newest, 1)


def test_a_project_that_cannot_be_read_is_an_error_with_its_cause(server, monkeypatch):
    with pytest.raises(InputError, match=r"cannot read the W&B project team/none: .* not find"):
        load_runs("wandb://team/none")
    monkeypatch.setattr(server, "fault", lambda request: 403 if request.kind == "Runs" else None)
    with pytest.raises(InputError, match="out of order"):
        load_runs("wandb://team/xmtc")
