"""This module divides a FastXML node's documents into two groups that each share a label ranking.

This is the first step of a split. The node's separator is then trained to tell the groups apart.
"""

import numpy as np

from xmtc_baselines import rng
from xmtc_baselines.jit import kernel
from xmtc_baselines.selection import argsort_descending
from xmtc_baselines.sparse import Rows, add_row, dot

_TOLERANCE = 1e-6  # the search stops when a round raises the mean nDCG by less than this


def rank_discounts(n: int) -> np.ndarray:
    """Return the DCG's discounts 1 / log2(1 + rank), for the ranks 1 to n."""
    return 1 / np.log2(np.arange(n) + 2)


@kernel()
def split(gains: Rows, discounts: np.ndarray, state: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """Return each document's side, 0 or 1, at a local maximum of the total DCG.

    Starting from random sides, the search alternates between finding the best label ranking for
    each side and the best side for each document. `gains` has the shape (documents, labels). If
    each row has been divided by its ideal DCG, the objective is nDCG.
    """
    n = len(gains.indptr) - 1
    sides = np.empty(n, np.int8)
    for i in range(n):
        sides[i] = rng.below(state, np.int64(2))
    previous = -np.inf
    while not stop[0]:
        totals = np.zeros((2, gains.width), np.float32)
        for i in range(n):
            add_row(gains, i, 1.0, totals[sides[i]])

        quality = 0.0
        advantage = np.zeros(gains.width)  # a label's discount on side 1, minus that on side 0
        for side in range(2):
            for rank, label in enumerate(argsort_descending(totals[side])):
                advantage[label] += (2 * side - 1) * discounts[rank]
                quality += totals[side, label] * discounts[rank] / n
        if quality - previous < _TOLERANCE:
            break
        previous = quality

        moved = False
        for i in range(n):
            preference = dot(gains, i, advantage)
            if preference != 0 and (preference > 0) != sides[i]:
                sides[i], moved = 1 - sides[i], True
        if not moved:
            break
    return sides
