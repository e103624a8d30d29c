"""These tests cover what is special to the ensemble: its members and its fusion."""

import numpy as np
import pytest

import xmtc
from tests.helpers import toy
from tests.helpers.jobs import compose, finished, predict
from xmtc.methods.estimator import EstimatorMethod


def test_an_ensemble_takes_networks_and_needs_no_encoder(toy_job, toy_files):
    members = ["model.members.neighbours=null", "model.members.tree.features=tfidf"]
    members += ["+model.members.net={model:fasttext,batch_size:16}"]
    job = [*toy_job, "model=ensemble", *members, "trainer.max_epochs=2"]
    assert compose(*job).uses == compose(*job, "model.uses=[trainer]").uses == {"trainer"}
    run = finished(*job, "val_fraction=0")
    assert run.result["training"]["members"]["net"]["epochs"] == 2
    assert run.read_result()["metrics"]["P@1"] > 0.9
    assert not (run.model / "encoder").exists()
    assert len(predict(run.path, toy_files / "test.jsonl")) == 61


def test_the_fusion_learns_to_ignore_a_useless_member_and_to_read_label_names(write):
    names = [f"name{n}" for n in range(150)]
    records = [
        {"text": f"about {name} number{n}", "labels": [name]} for n, name in enumerate(names * 4)
    ]
    corpus = xmtc.load_corpus(records)

    def precision(label_names):
        settings = {"members": {"floor": {"model": "popularity"}}, "label_names": label_names}
        return xmtc.evaluate(xmtc.fit(corpus, "ensemble", settings), corpus)["P@1"]

    assert precision(True) > 0.5 > 0.1 > precision(False)


@pytest.mark.usefixtures("tiny_encoder")
def test_the_ensembles_validation_score_is_not_that_of_its_own_fit(toy_job, write):
    random = np.random.default_rng(0)
    noise = [r | {"labels": [str(random.integers(20))]} for r in toy.records(200, seed=0)]
    train = toy.write_jsonl(write("noise", ""), noise)
    run = finished(*toy_job, f"dataset.train={train}", "model=ensemble", "model.penalty=0.001")
    assert run.read_result()["val_metrics"]["P@1"] < 0.2


def test_the_ensembles_own_validation_set_shares_no_text_with_training(monkeypatch):
    parts, fit = [], EstimatorMethod.fit

    def noting(self, task):
        parts.extend(set(documents.texts) for documents in (task.train, task.val))
        return fit(self, task)

    monkeypatch.setattr(EstimatorMethod, "fit", noting)
    corpus = xmtc.load_corpus([*toy.records(60, seed=0)] * 3, val_fraction=0, test_fraction=0)
    xmtc.fit(corpus, "ensemble", {"members": {"near": {"model": "knn"}}})
    train, val = parts
    assert (len(train), len(val), train & val) == (45, 15, set())


@pytest.mark.usefixtures("tiny_encoder")
def test_an_ensemble_is_tuned_without_a_dropped_member(toy_job):
    run = finished(*toy_job, "model=ensemble", "model.members.tree=null", "tune.trials=2")
    assert all("score" in trial for trial in run.read_result()["tuning"]["trials"])
