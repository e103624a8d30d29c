"""This module finds the highest-scoring labels of a sparse linear model, by an exact search.

The weights have the shape (features, labels), so they act as an inverted index: each feature lists
its non-zero weights. A label that has no weight on any of a document's features scores 0.
"""

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines.jit import Int, kernel, subroutine
from xmtc_baselines.parallel import Workers, blocks
from xmtc_baselines.ranking import Ranking
from xmtc_baselines.selection import replace_worst, sort_heap
from xmtc_baselines.sparse import Rows, add_row, span

_BLOCK = 512  # the most documents that one job ranks


def rank(X: csr_array, weights: csr_array, k: int, workers: Workers) -> Ranking:
    """Return the k highest entries of each row of X @ weights, counting zeros as entries too."""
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
    """Find the highest-scoring false labels that should join each given document's active set.

    A row of `active` lists a document's `n_true` true labels, followed by its false labels with
    non-zero duals. Adding another false label lowers the objective if it outscores one of those
    false labels. If there are none, it must score more than the lowest true score minus 1. Such
    violating labels replace the padding in `found`. The document's separation ranking loss is a
    by-product of the search, and is written to `losses`.

    Labels without weights all tie at 0, and the first one scanned wins. Each document therefore
    starts its scan at a different label, given in `starts`. Otherwise every document would pick the
    same few labels.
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
        for place in range(len(heap)):  # compiles faster than heap.max()
            highest_false = max(highest_false, heap[place])
        losses[i] = max(1 + highest_false - lowest_true, 0.0)


@subroutine()
def _score(X: Rows, i: int, weights: Rows, dense: np.ndarray) -> None:
    dense[:] = 0
    for p in span(X.indptr, i):
        add_row(weights, np.int64(X.indices[p]), np.float64(X.data[p]), dense)


@subroutine()
def _collect(dense: np.ndarray, start: Int, end: Int, labels: np.ndarray, heap: np.ndarray) -> None:
    """Push the labels `start` to `end` - 1 onto a top-k heap if their scores are high enough.

    A label does not displace an earlier one that has the same score.
    """
    worst = heap[0]
    for label in range(np.uint64(start), np.uint64(end)):
        if dense[label] > worst:
            replace_worst(labels, heap, np.int32(label), dense[label])
            worst = heap[0]
