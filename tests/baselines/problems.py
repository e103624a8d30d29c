"""This module generates the small seeded problems on which the CPU methods are tested."""

import numpy as np
from scipy.sparse import csr_array, random_array

from xmtc_baselines import Ranking

N_FEATURES, N_LABELS = 60, 24


def topics(n: int, seed: int) -> tuple[csr_array, csr_array]:
    """Return the features and labels of n documents that have one to three labels each.

    Label l adds to the features 2l and 2l + 1. Each feature is also set at random, as noise.
    """
    random = np.random.default_rng(seed)
    Y = np.zeros((n, N_LABELS), np.float32)
    for row in Y:
        group = 4 * random.integers(N_LABELS // 4)  # labels co-occur within groups of four
        row[group + random.integers(4, size=random.integers(1, 4))] = 1
    X = (random.random((n, N_FEATURES)) < 0.05).astype(np.float32)
    X[:, : 2 * N_LABELS] += np.repeat(Y, 2, axis=1) * random.uniform(0.5, 1.5, (n, 2 * N_LABELS))
    return csr_array(X), csr_array(Y)


def signed(n: int, width: int, seed: int = 0, density: float = 0.3) -> csr_array:
    """Return a sparse matrix with normally distributed values at random positions."""
    random = np.random.default_rng(seed)
    matrix = random_array(
        (n, width), density=density, rng=random, data_sampler=random.standard_normal
    )
    return csr_array(matrix, dtype=np.float32)


def running() -> np.ndarray:
    """Return a stop flag that is not set, so that a kernel runs to its end."""
    return np.zeros(1, bool)


def precision_at_1(ranking: Ranking, Y: csr_array) -> float:
    return Y.toarray()[np.arange(Y.shape[0]), ranking.labels[:, 0]].mean()


def dense_scores(ranking: Ranking, n_labels: int) -> np.ndarray:
    """Return the scores as an array (documents, labels), with 0 for labels that are not ranked."""
    scores = np.zeros((len(ranking.labels), n_labels + 1))  # padding lands in the last column
    np.put_along_axis(scores, ranking.labels.astype(int), ranking.scores, axis=1)
    return scores[:, :-1]
