"""Exact search among dense vectors, and the vote of the neighbours that it finds."""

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

_BLOCK_SCORES = 1 << 21
_ROUNDING = 1e-4  # bounds the error of an inner product, relative to the vectors' lengths
_TIE_BREAK = 1e-3  # how much less the farthest neighbour's vote weighs than the nearest's


def highest_products(queries: np.ndarray, vectors: np.ndarray, k: int) -> Ranking:
    """For each query, the rows of `vectors` that have the largest inner products with it.

    BLAS rounds a product differently by its place in a batch. So it only finds candidates, and
    these are scored again, to give a query the same answer in any company.
    """
    queries, vectors = (np.ascontiguousarray(a, np.float32) for a in (queries, vectors))
    longest = np.linalg.norm(vectors, axis=1).max(initial=0)
    found = Ranking.blank(len(queries), k)
    for block in blocks(len(queries), max(1, _BLOCK_SCORES // len(vectors))):
        own, slack = queries[block], _ROUNDING * longest * np.linalg.norm(queries[block], axis=1)
        _select(own, vectors, own @ vectors.T, slack, found.labels[block], found.scores[block])
    return found


def neighbours(queries: np.ndarray, vectors: np.ndarray, k: int, metric: Metric) -> Ranking:
    if metric == "cosine":
        return highest_products(unit(queries), unit(vectors), k)
    # |q - v|^2 is least where q . v - |v|^2 / 2 is greatest.
    halves = np.square(vectors).sum(axis=1) / 2
    extended = np.column_stack([queries, np.full(len(queries), -1, np.float32)])
    return highest_products(extended, np.column_stack([vectors, halves]), k)


def vote(found: Ranking, Y: csr_array) -> csr_array:
    """How many of the found rows of Y have each label. Ties go to the nearer rows' labels."""
    k = found.labels.shape[1]
    weights = np.broadcast_to(
        1 - _TIE_BREAK * np.arange(k, dtype=np.float32) / k, found.labels.shape
    )
    return to_sparse(found._replace(scores=weights), Y.shape[0]) @ Y


@kernel(fastmath=VECTORISE)
def _select(
    queries: np.ndarray,
    vectors: np.ndarray,
    rough: np.ndarray,
    slack: np.ndarray,
    ids: np.ndarray,
    scores: np.ndarray,
) -> None:
    for i in range(len(queries)):
        row, floor = rough[i], np.float32(-np.inf)
        for j in range(len(row)):
            if row[j] > floor:
                score = inner(queries[i], vectors[j])
                if score > scores[i, 0]:
                    replace_worst(ids[i], scores[i], np.int32(j), score)
                    floor = scores[i, 0] - slack[i]
        sort_heap(ids[i], scores[i])
