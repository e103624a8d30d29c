"""These tests check PD-Sparse's scores, its sparsity and its two ways of stopping."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from tests.baselines.problems import N_LABELS, dense_scores, precision_at_1, signed, topics
from xmtc_baselines import PDSparse
from xmtc_baselines.linear import frank_wolfe, pdsparse
from xmtc_baselines.linear.label_index import LabelIndex
from xmtc_baselines.parallel import Workers
from xmtc_baselines.sparse import Rows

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


def test_a_shallow_search_learns_nearly_as_well_as_the_exact_one():
    X_test, Y_test = topics(300, seed=1)
    exact, shallow = (PDSparse(search_depth=n, new_labels=2).fit(X, Y) for n in (N_LABELS, 3))
    assert (exact.weights_ != shallow.weights_).nnz
    assert (
        precision_at_1(shallow.rank(X_test), Y_test)
        > precision_at_1(exact.rank(X_test), Y_test) - 0.02
    )


def test_small_batches_reach_the_same_optimum(monkeypatch):
    settings = {"tolerance": 1e-4, "epochs": 500}
    whole = PDSparse(**settings).fit(X, Y).weights_.toarray()
    monkeypatch.setattr(frank_wolfe, "_BATCH_SLOTS", 5000)
    np.testing.assert_allclose(PDSparse(**settings).fit(X, Y).weights_.toarray(), whole, atol=0.02)


def test_the_first_batches_stay_small_where_they_would_touch_each_label_often(monkeypatch):
    X, Y = topics(2000, seed=0)
    sizes, correct = [], frank_wolfe.FrankWolfe._correct

    def record(solver, active, documents, *others):
        sizes.append(len(documents))
        return correct(solver, active, documents, *others)

    monkeypatch.setattr(frank_wolfe.FrankWolfe, "_correct", record)
    PDSparse(epochs=1).fit(X, Y)
    assert max(sizes) == 128
    monkeypatch.setattr(frank_wolfe, "_SPARE_SLOTS", 1000)  # The data is now too large for that.
    PDSparse(epochs=1).fit(X, Y)
    assert max(sizes) > 256


def test_a_model_of_many_labels_ranks_through_its_index_and_saves_it(monkeypatch, tmp_path):
    exact = PDSparse(epochs=3).fit(X, Y).rank(X)
    monkeypatch.setattr(pdsparse, "_EXACT_LABELS", N_LABELS - 1)
    PDSparse(epochs=3).fit(X, Y).save(tmp_path)
    model = PDSparse.load(tmp_path)
    assert not hasattr(model, "weights_")
    np.testing.assert_array_equal(model.rank(X).labels, exact.labels)
    np.testing.assert_allclose(model.rank(X).scores, exact.scores, atol=1e-5)
    assert (model.rank(X[:2], N_LABELS + 3).labels[:, N_LABELS:] == -1).all()


@pytest.mark.parametrize("n_labels", [40, 4000])  # With many labels, they are not all scanned.
def test_a_shortlist_holds_the_best_labels_that_are_not_left_out(n_labels):
    weights, queries = signed(n_labels, 30, density=8 / n_labels), signed(20, 30, seed=1)
    without = csr_array(abs(signed(20, n_labels, seed=2)))
    with Workers(1) as workers:
        index = LabelIndex.of(Rows.of(weights), n_labels, workers)
    rows = np.arange(20)
    labels = index.shortlist(Rows.of(queries), rows, 25, Rows.of(without), rows)
    scores = np.where(without.toarray() > 0, -np.inf, (queries @ weights.T).toarray())
    ours = index.scores(Rows.of(queries), rows[:, None], labels)
    np.testing.assert_allclose(np.sort(ours), np.sort(scores)[:, -25:], atol=1e-5)
    assert all(len(set(row[row >= 0])) == (row >= 0).sum() for row in labels)
