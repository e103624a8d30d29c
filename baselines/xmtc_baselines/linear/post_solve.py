"""This module holds PD-Sparse's post-solve, which fits the non-zero weights again without L1.

The L1 penalty chooses which weights are not zero, but it also shrinks them. The post-solve keeps
that choice and each document's active set, and minimises the dual objective without the penalty.
"""

import numpy as np

from xmtc_baselines.jit import VECTORISE, kernel
from xmtc_baselines.linear import bisimplex
from xmtc_baselines.linear.active_sets import ActiveSets
from xmtc_baselines.parallel import blocks
from xmtc_baselines.scaling import squared_lengths
from xmtc_baselines.sparse import Rows, span

_BLOCK = 512  # the most documents in one call of a kernel


def post_solve(
    X: Rows,
    active: ActiveSets,
    weights: Rows,
    cost: float,
    sweeps: int,
    random: np.random.Generator,
) -> Rows:
    """Return new weights (labels, features), which are zero wherever `weights` is."""
    by_label = weights.to_scipy().sorted_indices()
    pairs = _usable_features(X, active.documents(), active.duals.indices, Rows.of(by_label))
    # The earlier duals would be a poor start, because only the penalty kept their sums in check.
    duals, w = np.zeros_like(active.duals.data), np.zeros_like(by_label.data)
    by_label.data, squares = w, squared_lengths(X)
    has_false_labels = np.diff(active.duals.indptr) > active.n_true
    for _ in range(sweeps):
        order = random.permutation(np.flatnonzero(has_false_labels))
        for block in blocks(len(order), _BLOCK):
            _sweep(pairs, active, squares, order[block], cost, duals, w)
    return Rows.of(by_label)


@kernel()
def _usable_features(X: Rows, documents: np.ndarray, labels: np.ndarray, by_label: Rows) -> Rows:
    """Return a row for each active pair, with the document's features that the label weighs.

    A feature's column is the position of that weight in `by_label.data`.
    """
    room = (X.indptr[documents + 1] - X.indptr[documents]).sum()
    indptr, size = np.zeros(len(documents) + 1, np.int64), 0
    positions, values = np.empty(room, np.uint32), np.empty(room, np.float32)
    for pair, label in enumerate(labels):
        first = by_label.indptr[label]
        features = by_label.indices[first : by_label.indptr[label + 1]]
        for p in span(X.indptr, documents[pair]):
            at = np.searchsorted(features, X.indices[p])
            if at < len(features) and features[at] == X.indices[p]:
                positions[size], values[size] = first + at, X.data[p]
                size += 1
        indptr[pair + 1] = size
    return Rows(indptr, positions[:size], values[:size], len(by_label.data))


@kernel(fastmath=VECTORISE)
def _sweep(
    pairs: Rows,
    active: ActiveSets,
    squares: np.ndarray,
    documents: np.ndarray,
    cost: float,
    duals: np.ndarray,
    w: np.ndarray,
) -> None:
    """Take the step of `active_sets.sweep` for each document, and update `duals` and `w`."""
    indptr, n_labels = active.duals.indptr, active.duals.width
    wanted, scratch = np.empty(n_labels), np.empty(n_labels)  # absolute values of duals
    for i in documents:
        first, size, n_true = indptr[i], indptr[i + 1] - indptr[i], active.n_true[i]
        for a in range(size):
            score = np.float32(0)
            for p in span(pairs.indptr, first + a):
                score += pairs.data[p] * w[pairs.indices[p]]
            moved = duals[first + a] - (score + (a >= n_true)) / squares[i]
            wanted[a] = moved if a < n_true else -moved
        bisimplex.project(wanted[n_true:size], wanted[:n_true], cost, scratch)
        for a in range(size):
            new = np.float32(wanted[a] if a < n_true else -wanted[a])
            change, duals[first + a] = new - duals[first + a], new
            for p in span(pairs.indptr, first + a):
                w[pairs.indices[p]] += change * pairs.data[p]
