"""These tests compare each learned map from the features with an independent solution."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.sparse import issparse
from scipy.special import log_expit
from sklearn import linear_model
from sklearn.metrics.pairwise import cosine_similarity

from tests.baselines.problems import dense_scores, precision_at_1
from xmtc_baselines import LEML, LEMLIMC, SLEEC, Ridge
from xmtc_baselines.embedding import joint
from xmtc_baselines.embedding.regression import regress

Z = np.random.default_rng(0).standard_normal((120, 20), np.float32)


def ridge_fit(X, targets, penalty):
    model = linear_model.Ridge(penalty, fit_intercept=False).fit(X.toarray(), targets)
    return model.predict(X.toarray())


def distance(ours, expected):
    return np.linalg.norm(ours - expected) / np.linalg.norm(expected)


def test_admm_with_the_authors_settings_is_ridge_regression(cluster):
    V = regress(cluster, Z, penalty=2.5, l1=0.01, rho=0.001, rounds=2)
    assert distance(cluster.X @ V, ridge_fit(cluster.X, Z, 2.5)) < 0.02


def test_admm_reaches_the_minimum_with_the_l1_term(cluster):
    X, z = cluster.X.toarray(), Z[:, 0]

    def objective(v):
        return np.square(z - X @ v).sum() + v @ v + 0.5 * np.sqrt((X @ v) ** 2 + 1e-8).sum()

    best = minimize(objective, np.zeros(60)).fun
    V = regress(cluster, Z[:, :1], penalty=1.0, l1=0.5, rho=1.0, rounds=100)
    assert objective(V[:, 0]) == pytest.approx(best, rel=1e-3)
    assert objective(regress(cluster, Z[:, :1], 1.0, 0, 1e-3, 1)[:, 0]) > 1.01 * best


def test_a_thinned_regressor_is_stored_sparsely(cluster, tmp_path):
    SLEEC(drop_weights=0.75, drop_coordinates=0.5).fit(cluster.X, cluster.Y).save(tmp_path)
    model = SLEEC.load(tmp_path)
    V, documents, _ = model.learners_[0].cells[0].embedding
    assert issparse(V)
    assert V.nnz == pytest.approx(np.prod(V.shape) / 4, abs=2)
    assert ((documents == 0).mean(axis=0) >= 0.5).all()
    assert precision_at_1(model.rank(cluster.X), cluster.Y) > 0.8


def test_ridge_is_scikit_learns(cluster):
    scores = dense_scores(Ridge(penalty=0.7).fit(cluster.X, cluster.Y).rank(cluster.X, 24), 24)
    assert distance(scores, ridge_fit(cluster.X, cluster.Y.toarray(), 0.7)) < 0.01


def test_ridge_keeps_each_labels_largest_weights(cluster):
    whole, cut = (Ridge(label_weights=n).fit(cluster.X, cluster.Y).weights_ for n in (60, 2))
    sizes = np.abs(whole.toarray())
    np.testing.assert_array_equal(cut.toarray(), whole.toarray() * (sizes >= np.sort(sizes, 0)[-2]))


@pytest.mark.parametrize("is_ranking", [False, True], ids=["exmlds4", "annexml"])
def test_the_joint_gradient_is_the_numerical_one(is_ranking):
    def value(flat):
        K = 3 * cosine_similarity(flat.reshape(8, 5))[0]
        positives, negatives = K[1:4], K[4:]
        if is_ranking:
            return np.log1p(np.exp(negatives - positives[:, None]).sum(1)).sum()
        return -log_expit(positives).sum() - 20 * log_expit(-negatives).sum()

    points, gradients = Z[:8, :5].astype(float), np.empty((8, 5))
    loss = joint.Loss(3.0, 4, is_ranking, negative_weight=20.0)
    assert joint.differentiate(points, loss, gradients) == pytest.approx(value(points))
    np.testing.assert_allclose(gradients.ravel(), approx_fprime(points.ravel(), value), atol=1e-4)


@pytest.mark.parametrize("is_ranking", [False, True], ids=["exmlds4", "annexml"])
def test_joint_learning_lowers_its_loss(cluster, steps, is_ranking):
    neighbours = np.argsort(-cosine_similarity(cluster.Y))[:, :5].astype(np.int32)
    joint.learn(cluster, neighbours, joint.Loss(5.0, 5, is_ranking), 16, epochs=10, rate=0.1)
    assert steps[-1].logs["loss"] < 0.9 * steps[0].logs["loss"]


def test_leml_on_one_hot_features_shrinks_the_singular_values(cluster):
    X, Y = np.eye(120), cluster.Y.toarray()
    U, S, Vt = np.linalg.svd(Y, full_matrices=False)
    expected = (U * (S - 2.5).clip(min=0)) @ Vt  # both penalties together are the trace norm
    model = LEML(bias=False, penalty=2.5, rounds=200, threads=1).fit(X, Y)
    scores = dense_scores(model.rank(X, 24), 24)
    assert distance(scores, expected) < 0.01


@pytest.mark.parametrize("count", [8, 256], ids=["leading vectors", "all vectors"])
def test_leml_imc_ends_where_the_gradient_vanishes(cluster, count):
    X, Y = cluster.X.toarray(), cluster.Y.toarray()
    values, vectors = np.linalg.eigh(cosine_similarity(Y.T))
    values[:-count] = values[:-count].sum() / max(len(values) - count, 1)
    F = vectors * np.sqrt(values.clip(min=0))
    model = LEMLIMC(bias=False, dim=5, penalty=0.5, label_features=count, rounds=300, threads=1)
    model.fit(X, Y)
    W, H = model.projection_, np.linalg.lstsq(F, model.label_vectors_)[0]
    np.testing.assert_allclose(F @ H, model.label_vectors_, atol=1e-3)
    errors = X @ W @ (F @ H).T - Y
    np.testing.assert_allclose(X.T @ errors @ F @ H, -0.5 * W, atol=0.01)
    np.testing.assert_allclose(F.T @ errors.T @ X @ W, -0.5 * H, atol=0.01)


def test_leml_imc_needs_no_count_of_a_label_with_itself(cluster):
    X, Y = cluster.X, cluster.Y
    counts = np.triu((Y.T @ Y).toarray(), 1)
    counts[0] = 0  # Nothing is known about this label, and it is still learned.
    scores = dense_scores(LEMLIMC(threads=1).fit(X, Y, cooccurrence=counts).rank(X, 24), 24)
    has_label = Y.toarray()[:, 0] > 0
    assert scores[has_label, 0].mean() > scores[~has_label, 0].mean() + 0.1
