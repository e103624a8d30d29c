"""For each document, the documents whose labels are most like its own."""

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import rng
from xmtc_baselines.jit import kernel
from xmtc_baselines.parallel import Workers
from xmtc_baselines.ranking import Ranking
from xmtc_baselines.scaling import unit_rows
from xmtc_baselines.selection import replace_worst, sort_heap
from xmtc_baselines.sparse import Rows, product_row

_BLOCK = 512  # documents in one job


def by_cosine(Y: csr_array, k: int, state: np.ndarray, workers: Workers) -> np.ndarray:
    """(documents, k) other documents that share a label, best first, then NO_LABEL."""
    unit = unit_rows(Y)
    return _search(unit, unit, k, state, workers)


def by_containment(Y: csr_array, k: int, state: np.ndarray, workers: Workers) -> np.ndarray:
    """The same, by the share of the other document's labels that this one has too."""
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
    """Ties are the rule. Each row's scan starts at random, so that they do not all go one way."""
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
