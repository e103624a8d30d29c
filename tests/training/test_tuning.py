"""These tests cover tuning, and the refit that may follow it."""

import pytest

from tests.helpers import ROOT, toy
from tests.helpers.jobs import compose, finished, jobs_in_this_process, run_here, xmtc
from tests.helpers.wandb_file import read_run
from xmtc import Tagger
from xmtc.errors import SettingError
from xmtc.training.fitting import Fitting
from xmtc.training.tuning import Search


@pytest.fixture
def job(toy_job):
    return [*toy_job, "model=knn", "model.neighbours=200", "model.sharpness=0"]


def test_the_best_trial_by_validation_is_kept_and_all_are_logged(job):
    folder = finished(*job, "tune.trials=4", "wandb.mode=offline")
    result = folder.read_result()
    first, *others = result["tuning"]["trials"]
    assert result["val_metrics"]["nDCG@5"] == max(t["score"] for t in others) > first["score"]
    assert Tagger.load(folder.path).method.settings.items() >= result["tuning"]["best"].items()
    logged = [point["tune/nDCG@5"] for point in read_run(folder.path).history if "trial" in point]
    assert logged == [trial["score"] for trial in [first, *others]]


def test_a_search_resumes_to_the_same_trials_whatever_the_test_labels(job, tmp_path, monkeypatch):
    relabelled = [record | {"labels": ["new"]} for record in toy.records(61, seed=1)]
    test = toy.write_jsonl(tmp_path / "b.jsonl", relabelled)
    unbroken = finished(*job, "tune.trials=8", f"dataset.test={test}").read_result()["tuning"]
    finished(*job, "tune.trials=5")
    fits, fit = [], Fitting.fit
    monkeypatch.setattr(Fitting, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
    assert finished(*job, "tune.trials=8").read_result()["tuning"] == unbroken
    assert len(fits) == 3 + 1


@pytest.mark.parametrize(("hidden", "n_searches"), [(0, 1), (0.2, 2)])
def test_seeds_share_a_search_that_has_its_own_seed(job, monkeypatch, hidden, n_searches):
    seeds, fit = [], Fitting.fit
    monkeypatch.setattr(Fitting, "fit", lambda f, m: seeds.append(f.settings.seed) or fit(f, m))
    for seed in (1, 2):
        finished(*job, "tune.trials=3", "tune.seed=7", f"seed={seed}", f"missing_labels={hidden}")
    assert sorted(seeds) == [1, 2] + 3 * n_searches * [7]


@pytest.mark.parametrize(
    ("override", "reason"),
    [
        ("val_fraction=0", "needs a validation set"),
        ("+model.search.depth=[1,2]", "names depth, which the model lacks"),
        ("model.search.sharpness.low=99", "model.search.sharpness must be"),
    ],
)
def test_a_search_that_cannot_work_is_refused(job, override, reason):
    assert reason in run_here(*job, "tune.trials=2", override).read_result()["reason"]


@pytest.mark.parametrize("path", sorted((ROOT / "conf/model").glob("*.yaml")), ids=lambda p: p.stem)
def test_every_model_with_settings_has_a_space(path, tmp_path):
    spec = compose(f"model={path.stem}").model
    if spec.settings:
        assert Search(spec, 2, tmp_path).distributions
    else:
        with pytest.raises(SettingError, match="nothing to search"):
            Search(spec, 2, tmp_path)


def test_a_network_refits_for_the_epochs_that_validation_chose(toy_job):
    folder = finished(*toy_job, *toy.SMALL_NETWORK, "refit=true", "wandb.mode=offline")
    epochs = [p["refit/epoch"] for p in read_run(folder.path).history if "refit/loss" in p]
    assert max(epochs) == folder.read_result()["training"]["best_epoch"]
    assert Tagger.load(folder.path).featuriser.n_documents == 240


@pytest.mark.parametrize("damage", [lambda text: text[:20], lambda text: text.replace("2", "3", 1)])
def test_a_damaged_trial_is_repeated(job, tmp_path, caplog, damage):
    tuning = finished(*job, "tune.trials=3").result["tuning"]
    [path] = tmp_path.glob("out/.studies/*/trial-0002.json")
    path.write_text(damage(path.read_text()))
    assert finished(*job, "tune.trials=3").result["tuning"] == tuning
    assert "trial-0002.json is damaged" in caplog.text


def test_a_forced_search_replaces_the_shared_trials_only_if_it_finishes(job, tmp_path, monkeypatch):
    finished(*job, "tune.trials=3")
    with jobs_in_this_process():
        xmtc("run", *job, "tune.trials=3", "force=true", "memory_gb=0.01")
        assert len(list(tmp_path.glob("out/.studies/*/trial-*"))) == 3
        fits, fit = [], Fitting.fit
        monkeypatch.setattr(Fitting, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
        xmtc("run", *job, "tune.trials=2", "force=true")
    assert (len(fits), len(list(tmp_path.glob("out/.studies/*/trial-*")))) == (2 + 1, 2)
