"""These tests run the examples of docs/extending-estimators.md from a file outside the package."""

import importlib
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import xmtc
from tests.helpers import toy
from tests.helpers.jobs import finished, predict, run_here
from tests.test_docs import blocks
from xmtc_baselines import BlockScorer

*CLASSES, IN_SCIKIT_LEARN = blocks("extending-estimators.md", "python")
[CONFIG] = blocks("extending-estimators.md", "yaml")


@pytest.fixture
def mine(write, tmp_path, monkeypatch):
    write("mine.py", "\n".join(CLASSES))
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("mine")
    del sys.modules["mine"]


@pytest.fixture
def model(mine, write, tmp_path):
    """Return the overrides that choose a class of the page. Each has a config like the page's."""
    write("myconf/model/matching.yaml", CONFIG)
    for name in ("LeastSquares", "Logistic"):
        write(f"myconf/model/{name.lower()}.yaml", f"_target_: mine.{name}\n")
    return lambda name: [f"hydra.searchpath=[file://{tmp_path}/myconf]", f"model={name}"]


@pytest.fixture
def corpus(write):
    """Return a corpus whose label set has one label without documents, which has two names."""
    rows = [f"{topic},topic{t}word0," for t, topic in enumerate(toy.TOPICS)]
    label_set = write("labels.csv", "\n".join(["id,name,synonyms", *rows, "new,filler1,filler2"]))
    return xmtc.load_corpus(toy.records(120, seed=0), label_set=label_set, verbose=False)


@pytest.mark.parametrize("name", ["leastsquares", "logistic", "matching"])
def test_each_class_runs_in_a_job_and_its_saved_model_agrees(name, model, toy_job, toy_files):
    folder = finished(*model(name), *toy_job, "refit=true")
    lines, records = predict(folder.model, toy_files / "test.jsonl"), toy.records(61, seed=1)
    hits = [line["labels"][0] in r["labels"] for line, r in zip(lines, records, strict=True)]
    assert folder.read_result()["metrics"]["P@1"] == pytest.approx(np.mean(hits))
    assert np.mean(hits) > 0.9


def test_the_example_in_scikit_learn_holds():
    exec(IN_SCIKIT_LEARN, {})


@pytest.mark.parametrize("features", ["tfidf", "ngrams", "encoder", "both"])
def test_a_label_without_documents_is_found_by_its_names(features, mine, corpus, request, tmp_path):
    is_encoded = features in ("encoder", "both")
    options = {"encoder": request.getfixturevalue("tiny_encoder")} if is_encoded else {}
    tagger = xmtc.fit(corpus, mine.Matching, features=features, verbose=False, **options)
    tagger.save(tmp_path / "saved")
    [found] = xmtc.Tagger.load(tmp_path / "saved").predict(["filler1 filler2"], 1)
    assert found["labels"] == ["new"]


def test_a_labels_row_is_the_unit_sum_of_its_names(mine, corpus):
    tagger = xmtc.fit(corpus, mine.Matching, {"weight": 1}, verbose=False)
    names = corpus.featuriser.encode(["filler1", "filler2"]).features
    row = tagger.method.estimator.weights_.toarray()[:, -1]
    np.testing.assert_allclose(row, names.sum(axis=0) / 2**0.5, atol=1e-6)


@pytest.mark.parametrize("committee", ["ensemble", "reranker"])
def test_a_member_gets_label_features_too(committee, mine, corpus, tiny_encoder):
    members = {"members": {"own": {"_target_": "mine.Matching"}}}
    tagger = xmtc.fit(corpus, committee, members, encoder=tiny_encoder, verbose=False)
    assert tagger.predict(["topic3word0 topic3word1"], 1)[0]["labels"] == ["rice"]


def test_label_features_are_skipped_without_texts(model, toy_job, write):
    data = write("data.txt", toy.as_sparse(toy.records(40, seed=0)))
    job = [*model("matching"), *toy_job, f"dataset.train={data}", f"dataset.test={data}"]
    result = run_here(*job).read_result()
    assert (result["status"], "features only" in result["reason"]) == ("skipped", True)


@pytest.mark.parametrize(
    ("name", "cause"), [("kept_", "kept_ is of the type Ridge"), ("kept", "no attribute 'kept'")]
)
def test_what_cannot_be_saved_is_refused_before_training(name, cause, corpus):
    sizes = []

    class Keeps(BlockScorer):
        def _fit(self, X, Y, report):
            sizes.append(X.shape[0])
            setattr(self, name, Ridge().fit(X, Y.toarray()))

        def _scores(self, X):
            return getattr(self, name).predict(X)

    with pytest.raises(xmtc.XmtcError, match=f"{cause}.*SklearnWrapper"):
        xmtc.fit(corpus, Keeps, verbose=False)
    assert sizes == [64]


def test_a_class_that_needs_more_data_than_the_trial_still_trains(mine, corpus):
    @dataclass(kw_only=True)
    class Needy(mine.LeastSquares):
        def _fit(self, X, Y, report):
            assert X.shape[1] > 32
            super()._fit(X, Y, report)

    tagger = xmtc.fit(corpus, Needy, verbose=False)
    assert xmtc.evaluate(tagger, corpus)["P@1"] > 0.9
