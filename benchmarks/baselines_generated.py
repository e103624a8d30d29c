"""This module generates random data of Amazon-670K's shape, for measuring time and memory.

Scores on this data mean little.
"""

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines.scaling import unit_rows

N_TRAIN, N_TEST, N_FEATURES, N_LABELS = 490_449, 153_025, 135_909, 670_091
# Labels come in topics, as products do, and a document takes its labels from one topic.
_TOPIC_SIZE = 20
_LABEL_DRAWS = 5
# A document draws so many words from each of its labels, from its topic, and from all words.
_LABEL_WORDS, _TOPIC_WORDS, _COMMON_WORDS = 2, 25, 55


def amazon670k_shaped(seed: int) -> tuple[csr_array, csr_array, csr_array, csr_array]:
    """Return X, Y, X_test and Y_test. A document has about 75 words and 5.5 labels."""
    random = np.random.default_rng(seed)
    n = N_TRAIN + N_TEST

    def zipf(*shape: int) -> np.ndarray:
        return (N_FEATURES ** random.random(shape, np.float32) - 1).astype(np.int32)

    def pick(pools: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
        return pools[owners[:, None], random.integers(pools.shape[1], size=(len(owners), count))]

    # Each document starts from a label of its own, which spreads them evenly over the topics.
    anchors = random.permutation(N_LABELS).reshape(-1, 1)
    topics = anchors[:n] // _TOPIC_SIZE
    drawn = topics * _TOPIC_SIZE + random.integers(_TOPIC_SIZE, size=(n, _LABEL_DRAWS))
    labels = np.hstack([anchors[:n], np.minimum(drawn, N_LABELS - 1)])

    label_words = random.integers(N_FEATURES, size=(N_LABELS, 4), dtype=np.int32)
    topic_words = zipf(N_LABELS // _TOPIC_SIZE + 1, 100)
    words = [pick(label_words, column, _LABEL_WORDS) for column in labels.T]
    words += [pick(topic_words, topics[:, 0], _TOPIC_WORDS), zipf(n, _COMMON_WORDS)]

    X, Y = _matrix(np.hstack(words), N_FEATURES), _matrix(labels, N_LABELS)
    X.data *= 1 + np.log(n / np.bincount(X.indices).clip(1), dtype=np.float32)[X.indices]
    X = unit_rows(X)
    return X[:N_TRAIN], Y[:N_TRAIN], X[N_TRAIN:], Y[N_TRAIN:]


def _matrix(columns: np.ndarray, width: int) -> csr_array:
    """Return a binary matrix in which row i has a 1 in each column that `columns[i]` names."""
    n, count = columns.shape
    indptr = np.arange(n + 1, dtype=np.int32) * count
    ones = np.ones(columns.size, np.float32)
    matrix = csr_array((ones, columns.astype(np.int32).ravel(), indptr), shape=(n, width))
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix
