"""These tests cover the base classes for estimators from outside the package."""

from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.linear_model import Ridge as Regression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.svm import LinearSVC

from tests.baselines.problems import N_FEATURES, N_LABELS, precision_at_1, topics
from xmtc.errors import SettingError
from xmtc.methods.rehearsal import rehearse
from xmtc_baselines import (
    LEMLIMC,
    BlockScorer,
    SklearnWrapper,
    UsesLabelFeatures,
    block_scorer,
)

X, Y = topics(150, seed=0)
X_TEST, Y_TEST = topics(50, seed=1)
Z = np.eye(N_LABELS, N_FEATURES // 2).repeat(2, axis=1)  # the two features that each label adds to


class Matching(UsesLabelFeatures, BlockScorer):
    def _fit(self, X, Y, report):
        self.weights_ = self._label_features.T.tocsr()

    def _scores(self, X):
        return X @ self.weights_


def test_label_features_rank_labels_without_documents(tmp_path):
    few = Y.toarray() * (np.arange(N_LABELS) < 4)
    Matching().fit(X, y=few, label_features=Z).save(tmp_path)
    assert precision_at_1(Matching.load(tmp_path).rank(X_TEST), Y_TEST) > 0.9


@pytest.mark.parametrize(
    ("features", "message"),
    [(None, "needs the labels' features"), (Z.T, r"shape \(24, 60\), got"), (Z * np.nan, "NaN")],
)
def test_bad_label_features_are_named(features, message):
    with pytest.raises(ValueError, match=message):
        Matching().fit(X, Y, label_features=features)


def test_label_features_combine_with_counts_and_decide_the_checkpoints(tmp_path):
    class Both(UsesLabelFeatures, LEMLIMC):
        pass

    model = Both(dim=4, rounds=1).keep_checkpoints(tmp_path, 0)
    for features, counts in [(Z, None), (2 * Z, None), (Z, np.eye(N_LABELS)), (Z, None)]:
        model.fit(X, Y, label_features=features, cooccurrence=counts)
    assert len(list(tmp_path.iterdir())) == 3


def test_blocks_are_bounded_and_change_no_ranking(monkeypatch):
    model, sizes = Matching().fit(X, Y, label_features=Z), []
    scores = X_TEST @ Z.T.astype(np.float32)
    monkeypatch.setattr(block_scorer, "_BLOCK_SCORES", 20 * N_LABELS)
    model._scores = lambda X: sizes.append(X.shape[0]) or Matching._scores(model, X)
    ranking = model.rank(X_TEST, k=9)
    assert sizes == [20, 20, 10]
    np.testing.assert_array_equal(ranking.labels, np.argsort(-scores, kind="stable")[:, :9])


@pytest.mark.parametrize(
    ("scores", "message"),
    [(np.ones((24, 50)), r"shape \(24, 50\), expected"), (np.full((50, 24), np.nan), "NaN")],
)
def test_bad_scores_are_named(scores, message):
    model = Matching().fit(X, Y, label_features=Z)
    model._scores = lambda X: scores
    with pytest.raises(ValueError, match=f"Matching gave .*{message}"):
        model.rank(X_TEST)


class OnlyPredicts:
    def fit(self, X, Y):
        self.regression = Regression().fit(X, Y)

    def predict(self, X):
        return self.regression.predict(X) > 0.4


MODELS = {
    "margins": lambda: make_pipeline(Normalizer(), OneVsRestClassifier(LinearSVC(dual=True))),
    "a list of probabilities": lambda: ExtraTreesClassifier(10),
    "only predict": OnlyPredicts,
    "one class at a time": LogisticRegression,
    "no model": Normalizer,
}


@dataclass(kw_only=True)
class Wrapped(SklearnWrapper):
    kind: str = ""

    def _model(self):
        return MODELS[self.kind]()


@pytest.mark.parametrize("kind", list(MODELS)[:3])
def test_a_wrapped_model_learns_and_is_the_same_when_loaded(kind, tmp_path):
    model = Wrapped(kind=kind).fit(X, np.pad(Y.toarray(), [(0, 0), (0, 3)]))
    ranking = model.rank(X_TEST, k=30)
    assert precision_at_1(ranking, Y_TEST) > 0.7
    assert ranking.labels.max() == N_LABELS - 1
    model.save(tmp_path)
    np.testing.assert_array_equal(Wrapped.load(tmp_path).rank(X_TEST, k=30), ranking)


@pytest.mark.filterwarnings("ignore:A column-vector y")
@pytest.mark.parametrize("kind", list(MODELS)[:3])
def test_a_wrapped_model_takes_a_single_label(kind):
    scores = Wrapped(kind=kind).fit(X, Y[:, [0]]).decision_function(X)[:, 0]
    is_true = Y[:, 0].toarray() > 0
    assert scores[is_true].mean() > scores[~is_true].mean()


@pytest.mark.parametrize("kind", list(MODELS)[:2])
def test_a_wrapper_predicts_as_its_model_does_but_at_least_one_label(kind):
    model = Wrapped(kind=kind).fit(X, Y)
    own = model._trained.predict(X_TEST.toarray())
    np.testing.assert_array_equal(model.predict(X_TEST).toarray()[own.any(1)], own[own.any(1)])


def test_a_label_of_every_document_comes_first():
    labels = np.column_stack([Y.toarray(), np.ones(150)])
    assert (Wrapped(kind="margins").fit(X, labels).rank(X_TEST).labels[:, 0] == N_LABELS).all()


def test_a_wrapper_keeps_its_label_features_for_loading(tmp_path):
    class Both(UsesLabelFeatures, SklearnWrapper):
        def _model(self):
            return Regression(alpha=float(self._label_features.sum()))

    Both().fit(X, Y, label_features=Z).save(tmp_path)
    assert Both.load(tmp_path)._trained.alpha == Z.sum()


def test_the_score_takes_a_single_label_and_refuses_another_shape():
    model = Matching().fit(X, Y[:, [0]], label_features=Z[:1])
    assert model.score(X, np.ones((150, 1))) == 1
    with pytest.raises(ValueError, match=r"y has the shape \(150, 24\), expected"):
        model.score(X, Y)


def test_the_rehearsal_refuses_a_scorer_that_forgets_a_part_when_it_is_saved():
    class Forgetful(BlockScorer):
        bias = 0.0

        def _fit(self, X, Y, report):
            self.weights_, self.bias = (X.T @ Y).toarray(), Y.sum(axis=0)

        def _scores(self, X):
            return X @ self.weights_ + self.bias

    with pytest.raises(SettingError, match="its scores change"):
        rehearse(Forgetful())


def test_sparse_labels_stay_sparse():
    class Sparse(Wrapped):
        sparse_labels = True

    dense, sparse = (kind(kind="margins").fit(X, Y) for kind in (Wrapped, Sparse))
    assert sparse._trained[-1].label_binarizer_.sparse_input_
    np.testing.assert_array_equal(dense.rank(X_TEST), sparse.rank(X_TEST))


def test_what_is_no_multi_label_model_is_refused():
    with pytest.raises(ValueError, match=r"Wrapped._model must return a model that has fit and"):
        Wrapped(kind="no model").fit(X, Y)
    with pytest.raises(ValueError, match="1d array"):
        Wrapped(kind="one class at a time").fit(X, Y)
