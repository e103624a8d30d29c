"""This module finds the highest-scoring labels of a sparse linear model, by an exact search.

The weights have the shape (features, labels), so they act as an inverted index: each feature lists
its non-zero weights. A label that has no weight on any of a document's features scores 0.
"""

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines.jit import kernel
from xmtc_baselines.parallel import Workers, blocks
from xmtc_baselines.ranking import Ranking
from xmtc_baselines.selection import select
from xmtc_baselines.sparse import Rows, add_row, span

_BLOCK = 512  # the most documents that one job ranks


def rank(X: csr_array, weights: csr_array, k: int, workers: Workers) -> Ranking:
    """Return the k highest entries of each row of X @ weights, counting zeros as entries too."""
    model, (labels, scores) = Rows.of(weights), Ranking.blank(X.shape[0], k)
    if X.shape[0] <= _BLOCK:  # Starting a thread takes longer than ranking a few documents.
        _fill(Rows.of(X), model, labels, scores)
    else:
        workers.run(
            lambda block: _fill(Rows.of(X[block]), model, labels[block], scores[block]),
            blocks(X.shape[0], _BLOCK),
        )
    return Ranking(labels, scores)


@kernel()
def _fill(X: Rows, weights: Rows, labels: np.ndarray, scores: np.ndarray) -> None:
    dense = np.empty(weights.width, np.float32)
    for i in range(len(labels)):
        dense[:] = 0
        for p in span(X.indptr, i):
            add_row(weights, np.int64(X.indices[p]), np.float64(X.data[p]), dense)
        select(dense, labels[i], scores[i])
