"""These tests compare each general-purpose kernel with a slow and obvious implementation."""

import time

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_info, threadpool_limits

from tests.baselines.problems import running, signed
from xmtc_baselines import NO_LABEL, lanes, rng
from xmtc_baselines.kmeans import bisect, spherical_kmeans
from xmtc_baselines.parallel import Allowance, Workers, single_threaded_blas
from xmtc_baselines.scaling import unit_rows, with_bias
from xmtc_baselines.selection import (
    argsort_descending,
    keep_largest,
    keep_top_k,
    top_k,
    top_k_of_product,
)
from xmtc_baselines.sparse import UNSEEN, Rows, paired_dots, product_row, stack, submatrix

X = signed(40, 90, density=0.1)
DENSE = X.toarray()


def test_submatrix_drops_empty_columns_and_restores_its_scratch():
    rows, scratch = np.array([7, 2, 30]), np.full(90, UNSEEN, np.int32)
    part, columns = submatrix(Rows.of(X), rows, scratch)
    assert sorted(columns) == list(np.flatnonzero(DENSE[rows].any(axis=0)))
    np.testing.assert_array_equal(part.to_scipy().toarray(), DENSE[rows][:, columns])
    assert (scratch == UNSEEN).all()


def test_keep_largest_keeps_the_largest_magnitudes_of_each_row():
    with Workers(2) as workers:
        kept = keep_largest(Rows.of(X), 4, workers).to_scipy().toarray()
    fourth = np.sort(np.abs(DENSE))[:, -4:-3]
    np.testing.assert_array_equal(kept, np.where(np.abs(DENSE) >= fourth, DENSE, 0))


def test_the_top_of_a_product_is_that_of_the_whole_product():
    other = signed(90, 30, seed=1, density=0.02)
    ours, whole = top_k_of_product(X, other, 12), top_k(X @ other, 12)
    assert (whole.labels == NO_LABEL).any()
    np.testing.assert_array_equal(ours.labels, whole.labels)
    np.testing.assert_allclose(ours.scores, whole.scores, atol=1e-6)


def test_a_product_lists_an_entry_once_although_its_sum_passes_through_zero():
    A, B = (Rows.of(csr_array(np.array(m, np.float32))) for m in ([[1, -1, 2]], [[1], [1], [1]]))
    sums, columns = np.zeros(1, np.float32), np.empty(2, np.uint32)
    assert (product_row(A, 0, B, sums, columns), sums[0]) == (1, 2)


def test_an_allowance_keeps_jobs_from_holding_more_than_it_has():
    allowance, holders, counts = Allowance(5), set(), []

    def job(number):
        with allowance.holding(2):
            holders.add(number)
            time.sleep(0.002)
            counts.append(len(holders))
            holders.remove(number)

    with Workers(6) as workers:
        workers.run(job, range(30))
    assert len(counts) == 30
    assert max(counts) <= 2


def test_stack():
    parts = [Rows.of(X[:11]), Rows.of(X[11:11]), Rows.of(X[11:])]
    np.testing.assert_array_equal(stack(parts).to_scipy().toarray(), DENSE)


def test_paired_dots():
    other = signed(9, 90, seed=1)
    a, b = np.array([0, 0, 5, 5, 5, 0, 8]), np.array([1, 2, 2, 39, 0, 7, 7])
    expected = (other.toarray()[a] * DENSE[b]).sum(axis=1)
    np.testing.assert_allclose(paired_dots(Rows.of(other), a, Rows.of(X), b), expected, atol=1e-5)


def test_lanes_multiply_and_update_like_a_matrix():
    weights, out = lanes.zeros(90), np.empty(lanes.LANES, np.float32)
    assert weights.ctypes.data % 64 == 0
    scales = np.arange(lanes.LANES, dtype=np.float32)
    lanes.add_row(Rows.of(X), 3, scales, weights)
    np.testing.assert_allclose(weights, np.outer(DENSE[3], scales), rtol=1e-6)
    lanes.dot(Rows.of(X), 3, weights, out)
    np.testing.assert_allclose(out, DENSE[3] @ weights, rtol=1e-5)


def test_wide_lanes_take_the_step_of_adagrad():
    weights, squares = lanes.zeros(90, blocks=3), lanes.zeros(90, blocks=3)
    squares[:], gradient = 2, np.linspace(-3, 3, 48, dtype=np.float32)
    lanes.adagrad_step(Rows.of(X), 39, gradient, np.float32(0.5), weights, squares)
    slopes, out = np.outer(DENSE[39], gradient), np.empty(48, np.float32)
    assert slopes.any()
    np.testing.assert_allclose(squares, 2 + slopes**2, rtol=1e-6)
    np.testing.assert_allclose(weights, -0.5 * slopes / np.sqrt(2 + slopes**2), rtol=1e-5)
    lanes.wide_dot(Rows.of(X), 39, weights, out)
    np.testing.assert_allclose(out, DENSE[39] @ weights, rtol=1e-5)


@pytest.mark.parametrize("factor", [1, 1e30, 1e-30])
def test_unit_rows(factor):
    np.testing.assert_allclose(unit_rows(X * factor).toarray(), normalize(DENSE), atol=1e-6)


def test_bias_is_the_last_column():
    np.testing.assert_array_equal(with_bias(X).toarray(), np.c_[DENSE, np.ones(40)])


@pytest.mark.parametrize("k", [1, 4, 200])
def test_top_k_breaks_ties_by_id(k):
    scores = X.copy()
    scores.data = np.ceil(scores.data) - 0.5
    ranking, kept = top_k(scores, k), keep_top_k(scores, k)
    for row, (labels, values) in enumerate(zip(*ranking, strict=True)):
        best = sorted(zip(-scores[[row]].data, scores[[row]].indices, strict=True))[:k]
        padding = [(np.inf, NO_LABEL)] * (k - len(best))
        assert list(zip(-values, labels, strict=True)) == best + padding
        assert set(kept[[row]].indices) == {label for _, label in best}


@pytest.mark.parametrize("n", [0, 1, 20, 5000])
def test_argsort_descending_is_stable(n):
    values = np.random.default_rng(n).normal(size=n).round(1).astype(np.float32) + np.float32(0)
    np.testing.assert_array_equal(argsort_descending(values), np.argsort(-values, kind="stable"))


def test_shuffles_are_uniform_and_streams_differ():
    state, counts = rng.stream(0), np.zeros((4, 4))
    for _ in range(4000):
        items = np.arange(4, dtype=np.uint32)
        rng.shuffle(state, items)
        counts[np.arange(4), items] += 1
    assert np.abs(counts - 1000).max() < 100
    assert len({rng.stream(*key)[0] for key in [(0,), (1,), (0, 0), (0, 1), (0, 0, 0)]}) == 5


def two_bundles(first, second):
    truth = np.repeat([0, 1], [first, second])
    points = np.eye(12)[truth] + np.random.default_rng(0).uniform(0, 0.15, (len(truth), 12))
    return unit_rows(csr_array(points)), truth


def test_bisect_finds_two_bundles_and_obeys_the_size():
    vectors, truth = two_bundles(30, 30)
    sides = bisect(Rows.of(vectors), 30, rng.stream(0), running())
    assert (sides == truth).all() or (sides != truth).all()
    assert (bisect(Rows.of(vectors), 11, rng.stream(0), running()) == 0).sum() == 11


def test_spherical_kmeans_finds_bundles_of_unequal_size():
    vectors, truth = two_bundles(45, 15)
    clusters = spherical_kmeans(vectors, 2, rng.stream(0), running())
    assert (clusters == truth).all() or (clusters != truth).all()


@pytest.mark.parametrize("n", [0, 1, 7, 1000])
def test_workers_cover_a_range_in_order(n):
    with Workers(3) as workers:
        parts = list(workers.map(lambda block: range(n)[block], workers.share(n, at_most=4)))
    assert [number for part in parts for number in part] == list(range(n))
    assert all(0 < len(part) <= 4 for part in parts)


def test_blas_is_limited_to_one_thread_and_then_restored():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before = blas_threads()
        with single_threaded_blas():
            assert blas_threads() == {1}
        assert blas_threads() == before
