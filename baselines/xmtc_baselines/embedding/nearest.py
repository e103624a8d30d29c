"""This module finds exact nearest neighbours among dense vectors, and counts their votes."""

from typing import Literal, get_args

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines.embedding.products import inner, unit
from xmtc_baselines.jit import VECTORISE, kernel
from xmtc_baselines.parallel import blocks
from xmtc_baselines.ranking import Ranking
from xmtc_baselines.selection import replace_worst, sort_heap, to_sparse

Metric = Literal["euclidean", "cosine"]
METRICS = get_args(Metric)

_BLOCK_SCORES = 1 << 21  # the number of inner products that are in memory at once
_BLOCK_VECTORS = 4096  # With more vectors in a block, too few queries would share a pass over them.
_ROUNDING = 1e-4  # a bound on an inner product's rounding error, relative to the vectors' lengths
_TIE_BREAK = 1e-3  # how much less the farthest neighbour's vote weighs than the nearest's


def highest_products(queries: np.ndarray, vectors: np.ndarray, k: int) -> Ranking:
    """Return, for each query, the k rows of `vectors` that have the largest inner product with it.

    How BLAS rounds a product depends on the query's position in the batch. BLAS is therefore used
    only to find candidates, whose products are then computed again one by one. This way a query's
    result does not depend on the other queries in its batch.
    """
    queries, vectors = (np.ascontiguousarray(a, np.float32) for a in (queries, vectors))
    longest = np.sqrt(np.vecdot(vectors, vectors).max(initial=0))
    slack = _ROUNDING * longest * np.linalg.norm(queries, axis=1)
    found = Ranking.blank(len(queries), k)
    for block in blocks(len(queries), _BLOCK_SCORES // min(len(vectors), _BLOCK_VECTORS)):
        batch, heaps = queries[block], (found.labels[block], found.scores[block])
        for part in blocks(len(vectors), _BLOCK_VECTORS):
            _select(batch, vectors, part.start, batch @ vectors[part].T, slack[block], *heaps)
    return found


def neighbours(queries: np.ndarray, vectors: np.ndarray, k: int, metric: Metric) -> Ranking:
    """Return, for each query, the k rows of `vectors` that are nearest to it by `metric`."""
    if metric == "cosine":
        return highest_products(unit(queries), unit(vectors), k)
    # |q - v|^2 is least where q . v - |v|^2 / 2 is greatest.
    halves = np.square(vectors).sum(axis=1) / 2
    extended = np.column_stack([queries, np.full(len(queries), -1, np.float32)])
    return highest_products(extended, np.column_stack([vectors, halves]), k)


def vote(found: Ranking, Y: csr_array) -> csr_array:
    """Return, for each query and label, how many of the query's neighbours have that label.

    `found` lists the neighbours as rows of Y, from the nearest down. Farther neighbours weigh
    slightly less than 1, so that a tie goes to the labels of the nearer ones.
    """
    k = found.labels.shape[1]
    weights = np.broadcast_to(
        1 - _TIE_BREAK * np.arange(k, dtype=np.float32) / k, found.labels.shape
    )
    return to_sparse(found._replace(scores=weights), Y.shape[0]) @ Y


@kernel(fastmath=VECTORISE)
def _select(
    queries: np.ndarray,
    vectors: np.ndarray,
    first: int,
    rough: np.ndarray,
    slack: np.ndarray,
    ids: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Push the block of vectors from row `first` onto the queries' heaps. The last sorts them."""
    for i in range(len(queries)):
        row, floor = rough[i], scores[i, 0] - slack[i]
        for j in range(len(row)):
            if row[j] > floor:
                score = inner(queries[i], vectors[first + j])
                if score > scores[i, 0]:
                    replace_worst(ids[i], scores[i], np.int32(first + j), score)
                    floor = scores[i, 0] - slack[i]
        if first + len(row) == len(vectors):
            sort_heap(ids[i], scores[i])
