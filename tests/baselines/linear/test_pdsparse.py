"""These tests check PD-Sparse's scores, its sparsity and its two ways of stopping."""

import numpy as np

from tests.baselines.problems import N_LABELS, dense_scores, topics
from xmtc_baselines import PDSparse

X, Y = topics(600, seed=0)  # enough documents for several batches in the first epoch


def test_scores_are_those_of_the_linear_model():
    model = PDSparse().fit(X, Y)
    scores = dense_scores(model.rank(X, N_LABELS), N_LABELS)
    np.testing.assert_allclose(scores, (X @ model.weights_).toarray(), atol=1e-5)


def test_the_l1_penalty_makes_weights_sparse():
    assert PDSparse(l1=1).fit(X, Y).weights_.nnz < PDSparse(l1=0).fit(X, Y).weights_.nnz / 2


def test_the_dual_rises_until_the_gap_closes():
    steps = []
    PDSparse(tolerance=0.02, epochs=500).fit(X, Y, [steps.append])
    gaps = np.array([step.logs["duality_gap"] for step in steps])
    duals = [step.logs["objective"] for step in steps] * (1 - gaps)
    assert (np.diff(duals) > 0).all()
    assert 0 <= gaps[-1] <= 0.02 < gaps[:-1].min()


def test_validation_scores_stop_training_and_choose_the_weights():
    scores, rankings = iter([0.1, 0.0, 0.5, 0.5, 0.2, 0.9]), []

    def validate(step):
        step.score = next(scores)
        rankings.append(step.rank(X, 5))

    model = PDSparse(patience=2, tolerance=0).fit(X, Y, [validate])
    assert len(rankings) == 5
    np.testing.assert_array_equal(model.rank(X).scores, rankings[2].scores)
    assert not np.array_equal(rankings[2].scores, rankings[4].scores)


def test_the_post_solve_keeps_the_zeros_and_changes_the_other_weights():
    plain, solved = (PDSparse(l1=1, post_sweeps=n).fit(X, Y).weights_.toarray() for n in (0, 20))
    assert not solved[plain == 0].any()
    assert np.abs(solved - plain).max() > 0.1


def test_the_post_solve_finds_the_optimum_without_l1():
    settings = {"l1": 0, "tolerance": 1e-4, "epochs": 500}
    plain, solved = (PDSparse(**settings, post_sweeps=n).fit(X, Y).weights_ for n in (0, 2000))
    np.testing.assert_allclose(solved.toarray(), plain.toarray(), atol=0.02)
