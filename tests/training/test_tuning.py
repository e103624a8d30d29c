"""Tuning, refitting, and a share of the labels."""

import numpy as np
import pytest

from tests.helpers import ROOT, toy
from tests.helpers.jobs import compose, finished, run_here
from tests.helpers.reading import label_names
from tests.helpers.wandb_file import read_run
from xmtc import Tagger
from xmtc.data.hidden_labels import hide_labels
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
    assert Tagger.load(folder.path).method.settings == result["tuning"]["best"]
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
    config = compose(f"model={path.stem}")
    if config.model.settings:
        assert Search(config.model, 2, tmp_path).distributions


def test_a_network_refits_for_the_epochs_that_validation_chose(toy_job):
    folder = finished(*toy_job, *toy.SMALL_NETWORK, "refit=true", "wandb.mode=offline")
    epochs = [p["refit/epoch"] for p in read_run(folder.path).history if "refit/loss" in p]
    assert max(epochs) == folder.read_result()["training"]["best_epoch"]
    assert Tagger.load(folder.path).featuriser.n_documents == 240


def test_refitting_reveals_no_hidden_label(toy_job):
    hidden = hide_labels(compose(*toy_job).load_corpus(), 0.5, [0])
    merged = hidden.merged()
    assert merged.train.labels.nnz == hidden.known_labels.nnz
    assert list(merged.train.texts) == [*hidden.train.texts, *hidden.val.texts]


def test_shares_of_the_labels_nest_and_keep_their_documents(toy_job):
    quarter, half, whole = (
        compose(*toy_job, f"label_fraction={f}").load_corpus() for f in (0.25, 0.5, 1)
    )
    assert set(quarter.label_names) < set(half.label_names)
    assert (len(quarter.label_names), len(half.label_names)) == (2, 4)
    for part in ("train", "val", "test"):
        kept = [
            [n for n in row if n in half.label_names]
            for row in label_names(whole, getattr(whole, part))
        ]
        assert label_names(half, getattr(half, part)) == list(filter(None, kept))
    assert np.isin(half.test_rows, whole.test_rows).all()
