"""These tests compare DiSMEC with scikit-learn's LinearSVC, which has the same objective."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC

from tests.baselines.problems import running, topics
from xmtc_baselines import DiSMEC
from xmtc_baselines.linear import newton
from xmtc_baselines.scaling import unit_rows, with_bias
from xmtc_baselines.sparse import Rows

X, Y = topics(400, seed=0)
X = unit_rows(X)


def solve(labels=Y[:, :16], *, tolerance=0.01, steps=50, fast_start=True):
    features = with_bias(X)
    mean = features.mean(axis=0).astype(np.float32)
    problem = newton.Problem(Rows.of(features), mean, 1.0, tolerance, steps, fast_start)
    return newton.solve(problem, Rows.of(labels.T.tocsr()), running())


def gradient_lengths(weights, labels):
    features, targets = with_bias(X).toarray().astype(float), 2 * labels.toarray() - 1
    slacks = np.maximum(1 - targets * (features @ weights.T), 0)
    return np.linalg.norm(weights.T - 2 * features.T @ (targets * slacks), axis=0)


@pytest.mark.parametrize("fast_start", [True, False])
@pytest.mark.parametrize(("cost", "size"), [(0.1, 1), (1.0, 1), (10.0, 1), (0.5, 5)])
def test_it_reaches_liblinears_optimum(cost, size, fast_start):
    settings = {"tolerance": 1e-5, "threshold": 0, "scaling": "none"}
    model = DiSMEC(cost=cost, fast_start=fast_start, **settings).fit(size * X, Y)
    for weights, column in zip(model.weights_.T.toarray(), Y.T.toarray(), strict=True):
        svm = LinearSVC(C=cost, dual=False, tol=1e-10).fit(size * X, column)
        np.testing.assert_allclose(weights, np.append(svm.coef_, svm.intercept_), atol=2e-3)


def test_it_predicts_as_the_svms_do_but_at_least_one_label():
    theirs = OneVsRestClassifier(LinearSVC(C=0.05, dual=False, tol=1e-10)).fit(X, Y.toarray())
    expected = theirs.predict(X)
    assert not expected.any(axis=1).all()
    expected[np.arange(400), theirs.decision_function(X).argmax(axis=1)] = 1
    ours = DiSMEC(cost=0.05, tolerance=1e-5, threshold=0).fit(X, Y)
    np.testing.assert_array_equal(ours.predict(X).toarray(), expected)


def test_the_fast_start_scores_the_two_means_as_stated():
    starts, _ = solve(steps=0)
    scores, is_positive = with_bias(X) @ starts.T, Y[:, :16].toarray() > 0
    np.testing.assert_allclose(scores.mean(axis=0, where=is_positive), 1, atol=1e-3)
    np.testing.assert_allclose(scores.mean(axis=0, where=~is_positive), -2, atol=1e-3)


def test_the_fast_start_reaches_the_same_optimum_in_fewer_steps():
    (fast, few), (plain, many) = (solve(tolerance=1e-4, fast_start=on) for on in (True, False))
    np.testing.assert_allclose(fast, plain, atol=5e-3)
    assert few.sum() < many.sum()


def test_a_label_stops_at_the_first_step_that_meets_the_rule():
    labels = csr_array(np.column_stack([Y[:, :3].toarray(), 1 - Y[:, [3]].toarray()]))
    counts = labels.sum(axis=0)
    weights, steps = solve(labels)
    limits = 0.01 * np.minimum(counts, 400 - counts) / 400 * gradient_lengths(0 * weights, labels)
    for most in range(steps.max() + 1):
        is_met = gradient_lengths(solve(labels, steps=most)[0], labels) <= limits
        np.testing.assert_array_equal(is_met, steps <= most)


def test_a_label_does_not_depend_on_the_others_in_its_block():
    np.testing.assert_array_equal(solve(Y[:, [5]])[0][0], solve()[0][5])


def test_small_weights_are_dropped_and_the_rest_score():
    whole, pruned = (DiSMEC(threshold=value).fit(X, Y) for value in (0, 0.1))
    weights = whole.weights_.toarray()
    weights[abs(weights) <= 0.1] = 0
    assert pruned.weights_.nnz == np.count_nonzero(weights) < whole.weights_.nnz
    many = X[np.arange(1200) % 400]  # They take more than one job.
    np.testing.assert_allclose(pruned.decision_function(many), with_bias(many) @ weights, atol=1e-5)


def test_it_warns_only_of_labels_that_ran_out_of_steps(caplog):
    DiSMEC().fit(X, Y)
    assert not caplog.text
    DiSMEC(steps=1).fit(X, Y)
    assert "24 of 24 labels took all 1 Newton steps" in caplog.text


def test_it_warns_if_pruning_leaves_no_weights(caplog):
    DiSMEC(cost=1e-6).fit(X, Y)
    assert "24 of 24 labels kept no feature's weight" in caplog.text


def test_features_that_overflow_are_refused():
    with pytest.raises(ValueError, match=r"too large .* scaling"):
        DiSMEC(scaling="none").fit(X * 1e25, Y)
