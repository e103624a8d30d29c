"""This module learns the map from features to embeddings directly, for AnnexML and ExMLDS4.

A document x is embedded as z = x V. Let K_j be the cosine between its embedding and that of
document j. For each document, AdaGrad minimises one of these losses:

    ranking (AnnexML):    sum_j log(1 + sum_n exp(g K_n - g K_j))
    skip-gram (ExMLDS4):  - sum_j log sigmoid(g K_j) - weight * sum_n log sigmoid(-g K_n)

The positives j are the document's label neighbours, and the negatives n are drawn at random.
"""

import math
from typing import NamedTuple

import numpy as np

from xmtc_baselines import lanes, rng
from xmtc_baselines.callbacks import Step
from xmtc_baselines.embedding.cluster import Cluster
from xmtc_baselines.embedding.products import add_scaled, inner
from xmtc_baselines.jit import VECTORISE, kernel, subroutine
from xmtc_baselines.ranking import NO_LABEL
from xmtc_baselines.sparse import Rows

# The update for a document is skipped if its gradient's norm is below this. AdaGrad's accumulators
# start at 1, so such a gradient would barely change the weights.
_NEGLIGIBLE = 1e-3
_TINY = 1e-12  # an embedding with a smaller squared length is treated as zero


class Loss(NamedTuple):
    """A `Loss` selects one of the two losses above and holds its constants."""

    gamma: float  # g in the formulas
    negatives: int
    is_ranking: bool
    negative_weight: float = 1.0


def learn(
    cluster: Cluster, neighbours: np.ndarray, loss: Loss, dim: int, epochs: int, rate: float
) -> np.ndarray:
    """Learn and return the map V, of shape (features, dim).

    Each row of `neighbours` lists a document's positives. It must hold either no NO_LABEL or only
    NO_LABEL. A document without positives is used only as a positive or negative of others.
    """
    X, random = Rows.of(cluster.X), rng.generator(cluster.state)
    bound = max(len(X.data) / len(neighbours), 1) ** -0.5
    # The columns that fill up the last block start at zero, so their gradient is always zero.
    V, squares = (lanes.zeros(X.width, math.ceil(dim / lanes.LANES)) for _ in range(2))
    V[:, :dim], squares[:] = random.uniform(-bound, bound, (X.width, dim)), 1
    visited = np.flatnonzero(neighbours[:, 0] != NO_LABEL)
    for epoch in range(epochs):
        order, stop = random.permutation(visited), cluster.workers.stop
        total = _epoch(
            X, neighbours, order, loss, np.float32(rate), V, squares, cluster.state, stop
        )
        cluster.workers.check()
        cluster.report(Step("pass", epoch + 1, epochs, {"loss": total / max(len(order), 1)}))
    return V[:, :dim].copy()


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
    """Take one AdaGrad step for each document in `order`, and return the total loss.

    `V` and `squares`, which accumulates the squared gradients, are updated in place.
    """
    n_positives, total = neighbours.shape[1], 0.0
    documents = np.empty(1 + n_positives + loss.negatives, np.int64)
    Z = np.empty((len(documents), V.shape[1]), np.float32)
    gradients = np.empty_like(Z)
    for i in order:
        if stop[0]:
            break
        documents[0] = i
        for place in range(n_positives):  # a slice assignment takes numba seconds to compile
            documents[1 + place] = neighbours[i, place]
        for draw in range(1 + n_positives, len(documents)):
            documents[draw] = rng.below(state, len(neighbours))
        for row, j in enumerate(documents):
            lanes.wide_dot(X, j, V, Z[row])
        total += differentiate(Z, loss, gradients)
        for row, j in enumerate(documents):
            gradient = gradients[row]
            if inner(gradient, gradient) > _NEGLIGIBLE**2:
                lanes.adagrad_step(X, j, gradient, rate, V, squares)
    return total


@kernel(fastmath=VECTORISE)
def differentiate(Z: np.ndarray, loss: Loss, gradients: np.ndarray) -> float:
    """Return one document's loss, and write its gradient with respect to Z into `gradients`.

    The rows of Z are the embeddings of the document, of its positives and of its negatives, in this
    order. The derivative of a cosine is

        dK_ij / dz_i = (z_j / |z_j| - K_ij z_i / |z_i|) / |z_i|

    and the one with respect to z_j follows by symmetry.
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
        for row, other in ((0, j), (j, 0)):
            add_scaled(gradients[row], real(across), Z[other])
            add_scaled(gradients[row], real(along * inverses[row] ** 2), Z[row])
    return value


@subroutine()
def _slopes(cosines: np.ndarray, loss: Loss, slopes: np.ndarray) -> float:
    """Return the loss, and write its derivative with respect to each cosine into `slopes`.

    `cosines` lists the positives first and the negatives after them.
    """
    gamma, n_positives, value = loss.gamma, len(cosines) - loss.negatives, 0.0
    if not loss.is_ranking:
        for j, cosine in enumerate(cosines):
            sign, weight = (1, 1.0) if j < n_positives else (-1, loss.negative_weight)
            odds = np.exp(-sign * gamma * cosine)
            slopes[j] = -weight * sign * gamma * odds / (1 + odds)
            value += weight * np.log1p(odds)
        return value
    exp_negatives = pull = 0.0
    for n in range(n_positives, len(cosines)):
        slopes[n] = np.exp(gamma * cosines[n])
        exp_negatives += slopes[n]
    for j in range(n_positives):
        exp_positive = np.exp(gamma * cosines[j])
        slopes[j] = -gamma * exp_negatives / (exp_positive + exp_negatives)
        pull += gamma / (exp_positive + exp_negatives)
        value += np.log1p(exp_negatives / exp_positive)
    for n in range(n_positives, len(cosines)):
        slopes[n] *= pull
    return value
