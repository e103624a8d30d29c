"""Learning the map from features to embeddings directly, as AnnexML and ExMLDS4 do.

With z = x V and K the cosine between a document and another, AdaGrad minimises for each document

    ranking (AnnexML):    sum_j log(1 + sum_n exp(g K_n - g K_j))
    skip-gram (ExMLDS4):  - sum_j log sigmoid(g K_j) - weight * sum_n log sigmoid(-g K_n)

The positives j are its label neighbours, and the negatives n are drawn at random.
"""

from typing import NamedTuple

import numpy as np

from xmtc_baselines import rng
from xmtc_baselines.callbacks import Step
from xmtc_baselines.embedding.cluster import Cluster
from xmtc_baselines.embedding.products import add_scaled, inner
from xmtc_baselines.jit import VECTORISE, kernel
from xmtc_baselines.ranking import NO_LABEL
from xmtc_baselines.sparse import Rows, span

# AdaGrad's sums start at 1, so a document whose gradient is shorter than this changes nothing much.
_NEGLIGIBLE = 1e-3
_TINY = 1e-12


class Loss(NamedTuple):
    gamma: float  # g above
    negatives: int
    is_ranking: bool
    negative_weight: float = 1.0


def learn(
    cluster: Cluster, neighbours: np.ndarray, loss: Loss, dim: int, epochs: int, rate: float
) -> np.ndarray:
    """V. A row of `neighbours` is either full or all NO_LABEL."""
    X, random = Rows.of(cluster.X), rng.generator(cluster.state)
    bound = max(len(X.data) / len(neighbours), 1) ** -0.5
    V = random.uniform(-bound, bound, (X.width, dim)).astype(np.float32)
    squares, visited = np.ones_like(V), np.flatnonzero(neighbours[:, 0] != NO_LABEL)
    for epoch in range(epochs):
        order, stop = random.permutation(visited), cluster.workers.stop
        total = _epoch(
            X, neighbours, order, loss, np.float32(rate), V, squares, cluster.state, stop
        )
        cluster.workers.check()
        cluster.report(Step("pass", epoch + 1, epochs, {"loss": total / max(len(order), 1)}))
    return V


@kernel(fastmath=VECTORISE)
def _epoch(
    X: Rows,
    neighbours: np.ndarray,
    order: np.ndarray,
    loss: Loss,
    rate: np.float32,
    V: np.ndarray,
    squares: np.ndarray,
    state: np.ndarray,
    stop: np.ndarray,
) -> float:
    n_positives, total = neighbours.shape[1], 0.0
    documents = np.empty(1 + n_positives + loss.negatives, np.int64)
    Z = np.empty((len(documents), V.shape[1]), np.float32)
    gradients = np.empty_like(Z)
    for i in order:
        if stop[0]:
            break
        documents[0], documents[1 : 1 + n_positives] = i, neighbours[i]
        for draw in range(1 + n_positives, len(documents)):
            documents[draw] = rng.below(state, len(neighbours))
        Z[:] = 0
        for row, j in enumerate(documents):
            for p in span(X.indptr, j):
                add_scaled(Z[row], X.data[p], V[X.indices[p]])
        total += differentiate(Z, loss, gradients)
        for row, j in enumerate(documents):
            gradient = gradients[row]
            if inner(gradient, gradient) > _NEGLIGIBLE**2:
                for p in span(X.indptr, j):
                    v, square, x = V[X.indices[p]], squares[X.indices[p]], X.data[p]
                    for k in range(len(v)):
                        slope = x * gradient[k]
                        square[k] += slope * slope
                        v[k] -= rate * slope / np.sqrt(square[k])
    return total


@kernel(fastmath=VECTORISE)
def differentiate(Z: np.ndarray, loss: Loss, gradients: np.ndarray) -> float:
    """The loss of Z's rows (a document, its positives, its negatives), and its gradient by them.

    dK_ij / dz_i = (z_j / |z_j| - K_ij z_i / |z_i|) / |z_i|, and likewise by z_j.
    """
    inverses, cosines = np.empty(len(Z)), np.empty(len(Z))
    for j in range(len(Z)):
        square = inner(Z[j], Z[j])
        inverses[j] = 1 / np.sqrt(square) if square > _TINY else 0.0
        cosines[j] = inner(Z[0], Z[j]) * inverses[0] * inverses[j]
    slopes = np.empty(len(Z))
    value = _slopes(cosines[1:], loss, slopes[1:])
    gradients[:] = 0
    real = Z.dtype.type
    for j in range(1, len(Z)):
        across, along = slopes[j] * inverses[0] * inverses[j], -slopes[j] * cosines[j]
        for own, other in ((0, j), (j, 0)):
            add_scaled(gradients[own], real(across), Z[other])
            add_scaled(gradients[own], real(along * inverses[own] ** 2), Z[own])
    return value


@kernel()
def _slopes(cosines: np.ndarray, loss: Loss, slopes: np.ndarray) -> float:
    """The loss, and in `slopes` its derivative by each cosine. Positives come first."""
    gamma, n_positives, value = loss.gamma, len(cosines) - loss.negatives, 0.0
    if not loss.is_ranking:
        for j, cosine in enumerate(cosines):
            sign, weight = (1, 1.0) if j < n_positives else (-1, loss.negative_weight)
            odds = np.exp(-sign * gamma * cosine)
            slopes[j] = -weight * sign * gamma * odds / (1 + odds)
            value += weight * np.log1p(odds)
        return value
    rivals = pull = 0.0
    for n in range(n_positives, len(cosines)):
        slopes[n] = np.exp(gamma * cosines[n])
        rivals += slopes[n]
    for j in range(n_positives):
        own = np.exp(gamma * cosines[j])
        slopes[j] = -gamma * rivals / (own + rivals)
        pull += gamma / (own + rivals)
        value += np.log1p(rivals / own)
    for n in range(n_positives, len(cosines)):
        slopes[n] *= pull
    return value
