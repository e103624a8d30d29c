"""Dividing the documents into clusters, so that a new one is compared with few.

A partition is a sparse matrix (features x clusters): a document goes where it scores highest.
"""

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


def route(X: csr_array, partition: csr_array, workers: Workers) -> np.ndarray:
    """Each document's cluster."""
    return label_search.rank(X, partition, 1, workers).labels[:, 0].clip(min=0)


def by_features(X: csr_array, k: int, state: np.ndarray, workers: Workers) -> csr_array:
    """SLEEC's partition of unit documents: the centres of spherical k-means."""
    return centres_of(X, spherical_kmeans(X, k, state, workers.stop), k).T.tocsr()


class Learning(NamedTuple):
    negatives: int
    epochs: int
    rate: float
    l1: float


def by_neighbours(
    X: csr_array,
    neighbours: np.ndarray,
    k: int,
    learning: Learning,
    state: np.ndarray,
    workers: Workers,
) -> csr_array:
    """AnnexML's partition of unit documents, which keeps label neighbours together.

    The cluster c that a document scores highest in ascends, by FTRL (McMahan et al., 2013),

        sum over its neighbours of log sigmoid(w_c . x)
        + sum over random documents of log sigmoid(-w_c . x) - l1 * |w_c|_1
    """
    random = rng.generator(state)
    weights = X[random.choice(X.shape[0], k, replace=False)].toarray()
    sums = weights / np.float32(learning.rate) + np.float32(learning.l1) * np.sign(weights)
    roots = np.ones_like(weights)
    visited, rows = np.flatnonzero(neighbours[:, 0] != NO_LABEL), Rows.of(X)
    for _ in range(learning.epochs):
        order = random.permutation(visited)
        _epoch(rows, neighbours, order, learning, weights, sums, roots, state, workers.stop)
        workers.check()
    return csr_array(weights.T)


@kernel(fastmath=VECTORISE)
def _epoch(
    X: Rows,
    neighbours: np.ndarray,
    order: np.ndarray,
    learning: Learning,
    weights: np.ndarray,  # (clusters, features), as are the next two
    sums: np.ndarray,  # of the gradients, with FTRL's proximal terms
    roots: np.ndarray,  # of the sums of their squares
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
        others[:n_positives] = neighbours[i]
        for draw in range(n_positives, len(others)):
            others[draw] = rng.below(state, len(neighbours))
        for draw, j in enumerate(others):
            add_row(X, j, (draw < n_positives) - 1 / (1 + np.exp(-dot(X, j, w))), gradient)
        for j in others:
            for p in span(X.indptr, j):
                f = X.indices[p]
                slope, gradient[f] = gradient[f], 0  # so that a feature met again stays as it is
                new_root = np.sqrt(root[f] ** 2 + slope**2)
                total[f] += slope + w[f] * (new_root - root[f]) / rate
                w[f] = rate * (total[f] - min(max(total[f], -l1), l1)) / new_root
                root[f] = new_root
