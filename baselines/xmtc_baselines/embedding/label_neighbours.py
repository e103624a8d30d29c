"""This module finds each document's label neighbours: those with the most similar labels."""

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import rng
from xmtc_baselines.jit import kernel
from xmtc_baselines.parallel import Workers
from xmtc_baselines.ranking import Ranking
from xmtc_baselines.scaling import unit_rows
from xmtc_baselines.selection import replace_worst, sort_heap
from xmtc_baselines.sparse import Rows, product_row

_BLOCK = 512  # the most documents in one job


def by_cosine(Y: csr_array, k: int, state: np.ndarray, workers: Workers) -> np.ndarray:
    """Return each document's k nearest other documents by the cosine of their label vectors.

    Each row lists its neighbours from the nearest down. Only documents that share a label count, so
    a row with fewer than k of them is padded with NO_LABEL. The result has at most as many columns
    as there are documents.
    """
    unit = unit_rows(Y)
    return _search(unit, unit, k, state, workers)


def by_containment(Y: csr_array, k: int, state: np.ndarray, workers: Workers) -> np.ndarray:
    """Return each document's k nearest other documents by AnnexML's label similarity.

    The similarity of document j to document i is the fraction of j's labels that i has too. The
    result has the same form as that of `by_cosine`.
    """
    shares, counts = Y.copy(), np.diff(Y.indptr)
    shares.data /= np.repeat(counts, counts)
    return _search(Y, shares, k, state, workers)


def _search(
    queries: csr_array, targets: csr_array, k: int, state: np.ndarray, workers: Workers
) -> np.ndarray:
    n = queries.shape[0]
    left, right = Rows.of(queries), Rows.of(targets.T.tocsr())
    starts = rng.generator(state).random(n)
    found = Ranking.blank(n, min(k, n))
    workers.run(
        lambda block: _fill(left, right, starts, block.start, block.stop, found),
        workers.share(n, _BLOCK),
    )
    return found.labels


@kernel()
def _fill(
    left: Rows, right: Rows, starts: np.ndarray, first: int, end: int, found: Ranking
) -> None:
    """Fill rows `first` to `end` - 1 of `found` with the top off-diagonal entries of left @ right.

    Most similarities tie, and the candidate that is scanned first wins a tie. Each row's scan
    therefore starts at the random fraction `starts[i]` of its candidates, so that the rows do not
    all choose the same documents.
    """
    sums, columns = np.zeros(right.width, np.float32), np.empty(right.width + 1, np.uint32)
    for i in range(first, end):
        size = product_row(left, i, right, sums, columns)
        heap, scores, start = found.labels[i], found.scores[i], int(starts[i] * size)
        for part in (columns[start:size], columns[:start]):
            for j in part:
                if sums[j] > scores[0] and j != i:
                    replace_worst(heap, scores, np.int32(j), sums[j])
                sums[j] = 0
        sort_heap(heap, scores)
