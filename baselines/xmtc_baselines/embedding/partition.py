"""This module partitions the training documents, so that a new one is compared with few of them.

A partition is a sparse matrix of shape (features, clusters). A document belongs to the cluster
whose column has the highest inner product with it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import rng
from xmtc_baselines.jit import VECTORISE, kernel
from xmtc_baselines.kmeans import centres_of, spherical_kmeans
from xmtc_baselines.linear import label_search
from xmtc_baselines.parallel import Workers
from xmtc_baselines.ranking import NO_LABEL
from xmtc_baselines.sparse import Rows, add_row, dot, span

# A partitioner takes some rows of the training set, a number of clusters and the state of a random
# stream. It returns a partition of those rows.
Partitioner = Callable[[np.ndarray, int, np.ndarray], csr_array]


def route(X: csr_array, partition: csr_array, workers: Workers) -> np.ndarray:
    """Return the cluster that the partition assigns to each document."""
    return label_search.rank(X, partition, 1, workers).labels[:, 0].clip(min=0)


def rows_of(X: csr_array, rows: np.ndarray) -> csr_array:
    """Return X[rows] for sorted, distinct rows. If they are all the rows, nothing is copied."""
    return X if len(rows) == X.shape[0] else X[rows]


def by_features(X: csr_array, workers: Workers) -> Partitioner:
    """Return SLEEC's partitioner of unit-length documents: the centres of spherical k-means."""

    def partition(rows: np.ndarray, k: int, state: np.ndarray) -> csr_array:
        part = rows_of(X, rows)
        return centres_of(part, spherical_kmeans(part, k, state, workers.stop), k).T.tocsr()

    return partition


class Learning(NamedTuple):
    """`Learning` holds the hyper-parameters for training AnnexML's partition."""

    negatives: int
    epochs: int
    rate: float
    l1: float


def by_neighbours(
    X: csr_array, neighbours: np.ndarray, learning: Learning, workers: Workers
) -> Partitioner:
    """Return AnnexML's partitioner of unit-length documents. It keeps label neighbours together.

    Each document in turn is assigned to the cluster c in which it scores highest. One step of FTRL
    (McMahan et al., 2013) then changes that cluster's weights w_c so as to increase

        sum over the document's label neighbours x of log sigmoid(w_c . x)
        + sum over random documents x of log sigmoid(-w_c . x) - l1 * |w_c|_1
    """
    features = Rows.of(X)

    def partition(rows: np.ndarray, k: int, state: np.ndarray) -> csr_array:
        random = rng.generator(state)
        weights = X[random.choice(rows, k, replace=False)].toarray()
        sums = weights / np.float32(learning.rate) + np.float32(learning.l1) * np.sign(weights)
        tables = weights, sums, np.ones_like(weights)
        visited = rows[neighbours[rows, 0] != NO_LABEL]
        for _ in range(learning.epochs):
            order = random.permutation(visited)
            _epoch(features, neighbours, rows, order, learning, *tables, state, workers.stop)
            workers.check()
        return csr_array(weights.T)

    return partition


@kernel(fastmath=VECTORISE)
def _epoch(
    X: Rows,
    neighbours: np.ndarray,
    rows: np.ndarray,  # the documents that negatives are drawn from
    order: np.ndarray,
    learning: Learning,
    weights: np.ndarray,  # (clusters, features), like `sums` and `roots`
    sums: np.ndarray,  # the accumulated gradients, plus FTRL's proximal terms
    roots: np.ndarray,  # the square roots of the accumulated squared gradients
    state: np.ndarray,
    stop: np.ndarray,
) -> None:
    rate, l1 = np.float32(learning.rate), np.float32(learning.l1)
    gradient, n_positives = np.zeros(X.width, np.float32), neighbours.shape[1]
    others = np.empty(n_positives + learning.negatives, np.int64)
    scores = np.empty(len(weights))
    for i in order:
        if stop[0]:
            return
        for cluster in range(len(weights)):
            scores[cluster] = dot(X, i, weights[cluster])
        best = scores.argmax()
        w, total, root = weights[best], sums[best], roots[best]
        for place in range(n_positives):  # a slice assignment takes numba seconds to compile
            others[place] = neighbours[i, place]
        for draw in range(n_positives, len(others)):
            others[draw] = rows[rng.below(state, len(rows))]
        for draw, j in enumerate(others):
            add_row(X, j, (draw < n_positives) - 1 / (1 + np.exp(-dot(X, j, w))), gradient)
        for j in others:
            for p in span(X.indptr, j):
                f = X.indices[p]
                # Clearing the gradient updates a feature once, even if several documents have it.
                slope, gradient[f] = gradient[f], 0
                new_root = np.sqrt(root[f] ** 2 + slope**2)
                total[f] += slope + w[f] * (new_root - root[f]) / rate
                w[f] = rate * (total[f] - min(max(total[f], -l1), l1)) / new_root
                root[f] = new_root
