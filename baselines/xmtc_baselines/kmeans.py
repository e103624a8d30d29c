"""This module clusters sparse unit vectors by their cosine similarity."""

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import rng
from xmtc_baselines.jit import VECTORISE, kernel, subroutine
from xmtc_baselines.parallel import blocks
from xmtc_baselines.scaling import unit_rows
from xmtc_baselines.selection import argsort_descending
from xmtc_baselines.sparse import Rows, add_row, dot, indicator

# Both algorithms stop when a round raises the mean cosine between a vector and its cluster's centre
# by less than this.
_TOLERANCE = 1e-4
_ROUNDS = 20
_BLOCK = 4096  # the number of vectors whose cosines with all centres are in memory at once


def spherical_kmeans(vectors: csr_array, k: int, state: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """Cluster the rows by spherical k-means, and return each row's cluster, from 0 to k - 1.

    The clusters are not balanced, and some may be empty.
    """
    n = vectors.shape[0]
    order = np.arange(n, dtype=np.uint32)
    rng.shuffle(state, order)
    centres = vectors[order[:k]]
    clusters, cosines = np.zeros(n, np.int64), np.zeros(n)
    previous = -np.inf
    for _ in range(_ROUNDS):
        dense = centres.T.toarray(order="C")  # (features, k)
        for block in blocks(n, _BLOCK):
            if stop[0]:
                return clusters
            similarity = vectors[block] @ dense
            clusters[block], cosines[block] = similarity.argmax(axis=1), similarity.max(axis=1)
        if cosines.mean() - previous < _TOLERANCE:
            break
        previous = cosines.mean()
        centres = centres_of(vectors, clusters, k)
    return clusters


def centres_of(vectors: csr_array, clusters: np.ndarray, k: int) -> csr_array:
    """Return the centres (k, features): the sum of each cluster's rows, scaled to unit length."""
    return unit_rows(indicator(np.arange(len(clusters) + 1), clusters, k).T.tocsr() @ vectors)


@kernel()
def bisect(vectors: Rows, size: int, state: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """Split the rows in two by balanced spherical 2-means, and return each row's side, 0 or 1.

    Exactly `size` rows go to side 0.
    """
    n = len(vectors.indptr) - 1
    sums = np.zeros((2, vectors.width), np.float32)
    direction = np.zeros(vectors.width, np.float32)  # centre 0 minus centre 1
    first = rng.below(state, n)
    add_row(vectors, first, 1.0, direction)
    add_row(vectors, (first + 1 + rng.below(state, n - 1)) % n, -1.0, direction)

    sides = np.full(n, -1, np.int8)
    preference = np.empty(n, np.float32)
    previous = -np.inf
    for _ in range(_ROUNDS):
        for row in range(n):
            preference[row] = dot(vectors, row, direction)
        for rank, row in enumerate(argsort_descending(preference)):
            side = int(rank >= size)
            if side != sides[row]:  # few rows move after the first rounds
                add_row(vectors, np.int64(row), 1.0, sums[side])
                if sides[row] >= 0:
                    add_row(vectors, np.int64(row), -1.0, sums[1 - side])
                sides[row] = side
        cosine = _set_direction(sums, direction) / n
        if cosine - previous < _TOLERANCE or stop[0]:
            break
        previous = cosine
    return sides


@subroutine(fastmath=VECTORISE)
def _set_direction(sums: np.ndarray, direction: np.ndarray) -> float:
    """Set `direction` to centre 0 minus centre 1, where a centre is a row of `sums` at unit length.

    Return the sum of the two rows' lengths, which equals the total cosine between the vectors and
    their centres.
    """
    first = second = 1e-30
    for j in range(len(direction)):
        first += sums[0, j] * sums[0, j]
        second += sums[1, j] * sums[1, j]
    first, second = np.sqrt(first), np.sqrt(second)
    for j in range(len(direction)):
        direction[j] = sums[0, j] * (1 / first) - sums[1, j] * (1 / second)
    return first + second
