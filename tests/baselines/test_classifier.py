"""These tests use estimators where scikit-learn expects a multi-label classifier."""

from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_validate
from sklearn.pipeline import make_pipeline

from tests.baselines.problems import N_FEATURES, N_LABELS, topics
from xmtc_baselines import LEMLIMC, BlockScorer, Popularity, Ridge

X, Y = topics(150, seed=0)
OF_SETS = ["accuracy", "f1_micro", "f1_macro", "f1_samples", "jaccard_samples", "recall_weighted"]


class Echo(BlockScorer):
    """Its features are its scores."""

    def _fit(self, X, Y, report):
        pass

    def _scores(self, X):
        return X


def test_predict_gives_the_best_label_and_those_above_half_of_it():
    scores = np.array([[0.4, 0.5, 1, 0.6], [-1, -1.5, -1, -9], [0, 0, 0, 0], [0, 1, 0, 1]])
    model = Echo().fit(scores, np.eye(4))
    given = model.predict(scores)
    assert given.has_canonical_format
    assert list(given.tolil().rows) == [[2, 3], [0], [0], [1, 3]]
    assert model.predict(scores, k=9).sum() == 16
    assert model.predict(scores[:0]).shape == (0, 4)


def test_scikit_learns_scorers_take_dense_and_sparse_labels():
    scorers = [*OF_SETS, "average_precision", "roc_auc"]
    options = {"cv": 2, "error_score": "raise"}
    dense = cross_validate(Ridge(), X, Y.toarray(), scoring=scorers, **options)
    sparse = GridSearchCV(Ridge(), {}, scoring=OF_SETS, refit=False, **options).fit(X, Y)
    assert all(dense[f"test_{name}"].min() > 0.3 for name in scorers)
    for name in OF_SETS:
        assert sparse.cv_results_[f"mean_test_{name}"] == pytest.approx(
            dense[f"test_{name}"].mean()
        )
    assert f1_score(Y, cross_val_predict(Ridge(), X, Y.toarray(), cv=2), average="micro") > 0.7


def test_a_pipeline_is_tuned_by_its_own_score():
    pipeline = make_pipeline(TfidfTransformer(), Ridge())
    search = GridSearchCV(pipeline, {"ridge__penalty": [1e4, 0.3]}, cv=2).fit(X, Y)
    assert search.best_params_ == {"ridge__penalty": 0.3}
    assert search.score(X, Y) == f1_score(Y, search.predict(X), average="micro") > 0.9
    assert search.classes_.tolist() == list(range(N_LABELS))


@pytest.mark.parametrize("model", [Ridge(), LEMLIMC(dim=4, rounds=1)], ids=["plain", "counts"])
def test_the_labels_may_be_named_y(model):
    assert (model.fit(X, y=Y).predict(X) != model.fit(X=X, Y=Y).predict(X)).nnz == 0
    for labels in ({}, {"Y": Y, "y": Y}):
        with pytest.raises(TypeError, match="as Y or as y"):
            model.fit(X, **labels)


def test_nothing_more_is_saved_and_nothing_is_known_before_a_fit():
    model = Popularity()
    assert not hasattr(model, "classes_")
    for method in (model.predict, model.decision_function):
        with pytest.raises(NotFittedError):
            method(X)
    learned = set(model.fit(X, Y)._learned())
    assert (len(model.classes_), model.n_features_in_) == (N_LABELS, N_FEATURES)
    assert set(model._learned()) == learned
    assert not learned & {"classes_", "n_features_in_"}


def test_a_subclass_keeps_its_own_members_of_these_names(tmp_path):
    class Names:
        def predict(self, X):
            return self.classes_[self.rank(X, 1).labels[:, 0]]

    @dataclass(kw_only=True)
    class Own(Popularity, Names):
        score: str = "counts"

        def _fit(self, X, Y, report):
            self.classes_ = np.array(["a", "b"])
            super()._fit(X, Y, report)

    class Mixed(ClassifierMixin, Popularity):
        pass

    Own().fit(X[:2], [[0, 1], [1, 1]]).save(tmp_path)
    assert Own.load(tmp_path).predict(X[:1]).tolist() == ["b"]
    assert Own().get_params()["score"] == "counts"
    assert Mixed.score is ClassifierMixin.score
