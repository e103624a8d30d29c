"""Searching all labels of a sparse linear model, through each feature's list of non-zero weights.

Weights are (features x labels). A label that shares no feature with a document scores 0.
"""

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines.jit import Int, kernel
from xmtc_baselines.parallel import Workers, blocks
from xmtc_baselines.ranking import Ranking
from xmtc_baselines.selection import replace_worst, sort_heap
from xmtc_baselines.sparse import Rows, add_row, span

_BLOCK = 512  # documents ranked by one job


def rank(X: csr_array, weights: csr_array, k: int, workers: Workers) -> Ranking:
    """The k highest entries in each row of X @ weights, zeros included."""
    model, (labels, scores) = Rows.of(weights), Ranking.blank(X.shape[0], k)
    workers.run(
        lambda block: _fill(Rows.of(X[block]), model, labels[block], scores[block]),
        blocks(X.shape[0], _BLOCK),
    )
    return Ranking(labels, scores)


@kernel()
def _fill(X: Rows, weights: Rows, labels: np.ndarray, scores: np.ndarray) -> None:
    dense = np.empty(weights.width, np.float32)
    for i in range(len(labels)):
        _score(X, i, weights, dense)
        _collect(dense, np.int64(0), np.int64(len(dense)), labels[i], scores[i])
        sort_heap(labels[i], scores[i])


@kernel()
def find_violators(
    X: Rows,
    weights: Rows,
    active: Rows,
    n_true: np.ndarray,
    documents: np.ndarray,
    starts: np.ndarray,
    found: np.ndarray,
    losses: np.ndarray,
) -> None:
    """For some documents, find the best-scoring labels that belong in their active sets.

    A row of `active` lists a document's `n_true` labels, then its false labels with non-zero duals.
    Another false label would lower the objective if it outscores one of those, or, where there are
    none, if it comes within 1 of a true label. Such labels replace the padding in `found`. The
    document's separation ranking loss comes for free, and goes to `losses`.

    Labels without weights all tie at 0, so each document starts its scan at its own label in
    `starts`. Otherwise every document would pick the same few.
    """
    dense = np.empty(weights.width, np.float32)
    heap = np.empty(found.shape[1], np.float32)
    for i in documents:
        _score(X, i, weights, dense)
        lowest_true, lowest_false, highest_false = np.inf, np.inf, -np.inf
        for position, p in enumerate(span(active.indptr, i)):
            score = dense[active.indices[p]]
            dense[active.indices[p]] = -np.inf
            if position < n_true[i]:
                lowest_true = min(lowest_true, score)
            else:
                lowest_false, highest_false = min(lowest_false, score), max(highest_false, score)

        heap[:] = lowest_false if lowest_false < np.inf else lowest_true - 1
        _collect(dense, starts[i], np.int64(len(dense)), found[i], heap)
        _collect(dense, np.int64(0), starts[i], found[i], heap)
        highest_false = max(highest_false, heap.max())
        losses[i] = max(1 + highest_false - lowest_true, 0.0)


@kernel()
def _score(X: Rows, i: int, weights: Rows, dense: np.ndarray) -> None:
    dense[:] = 0
    for p in span(X.indptr, i):
        add_row(weights, np.int64(X.indices[p]), np.float64(X.data[p]), dense)


@kernel()
def _collect(dense: np.ndarray, start: Int, end: Int, labels: np.ndarray, heap: np.ndarray) -> None:
    """Offer a range of labels to a heap. Of equal scores, the one that came first stays."""
    worst = heap[0]
    for label in range(np.uint64(start), np.uint64(end)):
        if dense[label] > worst:
            replace_worst(labels, heap, np.int32(label), dense[label])
            worst = heap[0]
