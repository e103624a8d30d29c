"""This module embeds documents by word2vec's skip-gram with negative sampling.

As in Mikolov et al. (2013), each document i has an embedding z_i and a context vector c_i:

    maximise  sum over neighbours (i, j) of
              log sigmoid(z_i . c_j) + sum over sampled negatives n of log sigmoid(-z_i . c_n)
"""

import numpy as np

from xmtc_baselines import rng
from xmtc_baselines.callbacks import Step
from xmtc_baselines.embedding.cluster import Cluster
from xmtc_baselines.embedding.products import add_scaled, inner
from xmtc_baselines.jit import VECTORISE, kernel
from xmtc_baselines.ranking import NO_LABEL

# Negatives are drawn from a table in which a document appears about this many times on average.
_DRAWS_PER_DOCUMENT = 32


def embed(
    neighbours: np.ndarray, dim: int, negatives: int, epochs: int, rate: float, cluster: Cluster
) -> np.ndarray:
    """Return the documents' embeddings, of shape (documents, dim).

    The learning rate decays linearly from `rate` to 0. A document without neighbours gets the zero
    vector.
    """
    n, found = len(neighbours), neighbours != NO_LABEL
    pairs = np.column_stack([found.nonzero()[0], neighbours[found]]).astype(np.int32)
    random = rng.generator(cluster.state)
    Z = (random.random((n, dim), np.float32) - 0.5) / dim * found[:, :1]
    if not len(pairs):
        return Z
    weights = np.bincount(pairs[:, 1], minlength=n) ** 0.75
    shares = np.ceil(weights / weights.mean() * _DRAWS_PER_DOCUMENT).astype(np.intp)
    table, contexts = np.repeat(np.arange(n, dtype=np.int32), shares), np.zeros_like(Z)
    for epoch in range(epochs):
        rates = rate * (1 - np.array([epoch, epoch + 1]) / epochs)
        shuffled = pairs[random.permutation(len(pairs))]
        stop = cluster.workers.stop
        error = _epoch(shuffled, table, negatives, rates, Z, contexts, cluster.state, stop)
        cluster.workers.check()
        cluster.report(Step("pass", epoch + 1, epochs, {"embedding_error": error}))
    # Negative sampling shifts all embeddings in one direction. The regression that follows has no
    # intercept to fit that shift, so the embeddings are centred.
    Z[found[:, 0]] -= Z[found[:, 0]].mean(axis=0)
    return Z


@kernel(fastmath=VECTORISE)
def _epoch(
    pairs: np.ndarray,
    table: np.ndarray,
    negatives: int,
    rates: np.ndarray,  # the learning rates at the start and at the end of the epoch
    Z: np.ndarray,
    contexts: np.ndarray,
    state: np.ndarray,
    stop: np.ndarray,
) -> float:
    """Run one epoch of SGD, and return the mean absolute error of the predicted probabilities."""
    change, total, one = np.empty(Z.shape[1], np.float32), 0.0, np.float32(1)
    for done in range(len(pairs)):
        if stop[0]:
            break
        rate = np.float32(rates[0] + (rates[1] - rates[0]) * done / len(pairs))
        z, positive = Z[pairs[done, 0]], pairs[done, 1]
        change[:] = 0
        for draw in range(negatives + 1):
            other = table[rng.below(state, len(table))] if draw else positive
            if draw and other == positive:
                continue
            error = np.float32(draw == 0) - one / (one + np.exp(-inner(z, contexts[other])))
            add_scaled(change, rate * error, contexts[other])
            add_scaled(contexts[other], rate * error, z)
            total += abs(error)
        add_scaled(z, one, change)
    return total / (len(pairs) * (negatives + 1))
