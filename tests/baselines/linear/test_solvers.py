"""These tests compare each solver with an independent one from scikit-learn or SciPy."""

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize
from scipy.sparse import csr_array
from sklearn.svm import LinearSVC

from tests.baselines.problems import running, signed
from xmtc_baselines import PDSparse, rng
from xmtc_baselines.linear import bisimplex, l1_logistic, squared_hinge
from xmtc_baselines.sparse import Rows

X = signed(80, 25)
NOISY = X @ np.random.default_rng(1).normal(size=(25, 16)) + np.random.default_rng(2).normal(
    size=(80, 16)
)
TARGETS = np.sign(NOISY)


@pytest.mark.parametrize(("n_classifiers", "cost"), [(1, 1.0), (5, 0.1), (16, 2.0)])
def test_squared_hinge_matches_liblinear(n_classifiers, cost):
    targets = TARGETS[:, :n_classifiers].astype(np.int8)
    weights = squared_hinge.solve(Rows.of(X), targets, cost, 1e-5, 5000, rng.stream(0), running())
    for lane, column in enumerate(targets.T):
        reference = LinearSVC(C=cost, fit_intercept=False, dual=False, tol=1e-10).fit(X, column)
        np.testing.assert_allclose(weights[:, lane], reference.coef_[0], atol=1e-3)
    assert not weights[:, n_classifiers:].any()


@pytest.mark.parametrize("cost", [0.05, 0.3, 5.0])
def test_l1_logistic_matches_a_generic_optimiser(cost):
    dense, targets = X.toarray().astype(float), TARGETS[:, 0].copy()
    costs = np.where(targets > 0, cost, 2 * cost)

    def objective(parts):  # w = parts[:25] - parts[25:], both non-negative, makes it smooth
        margins = targets * (dense @ (parts[:25] - parts[25:]))
        gradient = -dense.T @ (costs * targets / (1 + np.exp(margins)))
        return parts.sum() + costs @ np.logaddexp(0, -margins), 1 + np.r_[gradient, -gradient]

    best = minimize(objective, np.zeros(50), jac=True, bounds=[(0, None)] * 50, tol=1e-14)
    expected = best.x[:25] - best.x[25:]
    scratch = l1_logistic.tally(25)
    columns, viable = l1_logistic.viable_columns(
        Rows.of(X), np.arange(80), costs * targets, scratch
    )
    assert not scratch.reach.any()
    assert not scratch.cursor.any()

    def solve(limits):
        weights = np.zeros(25)
        weights[viable] = l1_logistic.solve(
            columns, targets, costs, limits, rng.stream(0), running()
        )
        return weights

    w = solve(l1_logistic.Limits(1e-8, 200, 200))
    np.testing.assert_allclose(w, expected, atol=1e-4)
    np.testing.assert_array_equal(w == 0, expected == 0)
    rough = solve(l1_logistic.Limits())
    assert objective(np.r_[rough.clip(0), (-rough).clip(0)])[0] < 1.05 * best.fun


@pytest.mark.parametrize("seed", range(30))
def test_bisimplex_projection_matches_a_generic_qp(seed):
    random = np.random.default_rng(seed)
    n_b, n_c = random.integers(1, 7, size=2)
    point = random.normal(random.normal(), size=n_b + n_c).round(1)  # with ties
    limit = random.choice([0.3, 1.0, 100.0])
    in_b = np.repeat([1.0, 0.0], [n_b, n_c])
    expected = minimize(
        lambda x: (((x - point) ** 2).sum() / 2, x - point),
        np.zeros(len(point)),
        jac=True,
        method="SLSQP",
        bounds=[(0, None)] * len(point),
        constraints=[LinearConstraint(2 * in_b - 1, 0, 0), LinearConstraint(in_b, ub=limit)],
        tol=1e-12,
    ).x
    bisimplex.project(point[:n_b], point[n_b:], limit, np.empty(len(point)))
    np.testing.assert_allclose(point, expected, atol=1e-6)


@pytest.mark.parametrize(("l1", "cost"), [(0.0, 1.0), (0.2, 1.0), (0.05, 0.2)])
def test_pdsparse_reaches_the_optimum_of_its_primal_qp(l1, cost):
    n, d, n_labels = 14, 4, 5
    random = np.random.default_rng(0)
    features = random.normal(size=(n, d))
    noisy = features @ random.normal(size=(d, n_labels)) + random.normal(size=(n, n_labels))
    labels = noisy >= np.sort(noisy)[np.arange(n), -random.integers(1, 3, size=n), None]
    assert labels.any(axis=0).all()

    # The unknowns are W's positive part, its negative part, and a slack for each document.
    size, rows = d * n_labels, []
    for i, true in np.argwhere(labels):
        for false in np.flatnonzero(~labels[i]):
            gap = np.outer(features[i], np.eye(n_labels)[true] - np.eye(n_labels)[false]).ravel()
            rows.append(np.r_[gap, -gap, np.eye(n)[i]])
    prices = np.r_[np.full(2 * size, l1), np.full(n, cost)]

    def objective(z):
        w = z[:size] - z[size : 2 * size]
        return w @ w / 2 + prices @ z, prices + np.r_[w, -w, np.zeros(n)]

    best = minimize(
        objective,
        np.ones(len(prices)),
        jac=True,
        method="SLSQP",
        bounds=[(0, None)] * len(prices),
        constraints=LinearConstraint(np.array(rows), lb=1),
        options={"maxiter": 1000, "ftol": 1e-12},
    )

    steps = []
    model = PDSparse(l1=l1, cost=cost, new_labels=1, sweeps=20, epochs=300, tolerance=1e-5)
    model.fit(csr_array(features), csr_array(labels), [steps.append])
    expected = (best.x[:size] - best.x[size : 2 * size]).reshape(d, n_labels)
    np.testing.assert_allclose(model.weights_.toarray(), expected, atol=5e-3)
    assert steps[-1].logs["objective"] == pytest.approx(best.fun, rel=1e-4)
    for logs in (step.logs for step in steps):  # the optimum lies between the dual and the primal
        lower = logs["objective"] * (1 - logs["duality_gap"])
        assert lower - 1e-4 <= best.fun <= logs["objective"] + 1e-4
