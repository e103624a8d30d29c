"""Which jobs a sweep has, when its models differ in their settings, or it has folds."""

import pytest

from tests.helpers.jobs import jobs_in_this_process, results, xmtc
from xmtc.analysis import Study, load_runs
from xmtc.runs.launching.hydra_app import _grid


@pytest.fixture
def grid(monkeypatch):
    monkeypatch.setattr("sys.argv", ["xmtc"])
    return lambda *arguments: [config for config, _ in _grid(list(arguments))]


def test_a_setting_goes_only_to_the_models_that_have_it(toy_job, tmp_path, capsys):
    sweep = ["-m", "model=knn,popularity,ridge", "model.neighbours=1,3", "model.penalty=2"]
    with jobs_in_this_process():
        table = xmtc("run", *sweep, *toy_job).partition("All jobs")[2]
    models = [result["config"]["model"] for result in results(tmp_path / "out")]
    found = [(each["name"], each.get("neighbours", 0), each.get("penalty")) for each in models]
    assert sorted(found) == [
        ("knn", 1, None),
        ("knn", 3, None),
        ("popularity", 0, None),
        ("ridge", 0, 2),
    ]
    assert table.count("finished") == 4
    assert (
        "popularity, ridge have no model.neighbours, so each runs once" in capsys.readouterr().err
    )


def test_lists_nulls_references_and_added_keys_keep_their_meaning(grid):
    values = ["model.widths=[2,3]", "model.hidden=null", "model.filters=${examples}"]
    network, tree = grid(
        "model=xmlcnn,label_tree", *values, "model.search.cost.high=9", "+model.x=1"
    )
    assert [network.values["model"][k] for k in ("widths", "hidden", "filters")] == [
        [2, 3],
        None,
        20,
    ]
    assert (tree.values["model"]["search"]["cost"]["high"], tree.values["model"]["x"]) == (9, 1)


def test_a_key_that_no_model_has_is_refused_before_any_job(toy_job, tmp_path):
    with pytest.raises(SystemExit, match=r"no setting model.cots in any .* mean model.cost\?"):
        xmtc("run", "-m", "model=knn,label_tree", "model.cots=1,2", *toy_job)
    assert not results(tmp_path / "out")


def test_a_sweep_without_jobs_is_refused_and_a_repeated_job_runs_once(grid):
    with pytest.raises(SystemExit, match="the sweep has no job"):
        xmtc("run", "-m", "--dry-run", "model=glob(zz*)")
    assert len(grid("model=knn", "seed=0,0")) == 1


def test_a_sweep_runs_every_fold_and_the_report_pools_them(toy_job, tmp_path):
    with jobs_in_this_process():
        xmtc("run", "-m", "model=knn,popularity", "dataset.folds=2", *toy_job)
    frame = Study(load_runs(tmp_path / "out"), metrics=["P@1"]).frame()
    assert set(frame["dataset"]) == {"custom, 2-fold cross-validation"}
    assert (frame["runs"].tolist(), frame["p_value"].min() < 0.001) == ([2, 2], True)


def test_folds_are_not_exported(toy_job, tmp_path):
    with pytest.raises(SystemExit, match="export takes one job"):
        xmtc("run", "-m", "model=knn", "dataset.folds=2", *toy_job, f"export={tmp_path / 'model'}")
    assert not results(tmp_path / "out")


def test_folds_that_are_named_are_not_added_to(grid):
    configs = grid("dataset.folds=3", "dataset.fold=1,3")
    assert [config.settings.dataset.fold for config in configs] == [1, 3]
