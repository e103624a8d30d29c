"""This module implements the label propensity model of Jain, Prabhu and Varma (2016).

A label's propensity is the probability that it was recorded for a document to which it applies.
"""

import numpy as np
from scipy.sparse import csr_array


def inverse_propensity(Y: csr_array, a: float = 0.55, b: float = 1.5) -> np.ndarray:
    """Return each label's inverse propensity, a weight that is larger for rarer labels.

    A label that occurs in n of N documents weighs 1 + (log(N) - 1) * ((b + 1) / (n + b))^a.

    Args:
        Y: The training labels, of shape (documents, labels).
        a: The paper's constant A, which depends on the dataset.
        b: The paper's constant B, which also depends on the dataset.
    """
    counts = np.asarray((Y != 0).sum(axis=0), dtype=np.float64).ravel()
    return weights_from_counts(counts, Y.shape[0], a, b)


def weights_from_counts(counts: np.ndarray, n_documents: int, a: float, b: float) -> np.ndarray:
    """Return the inverse propensities of labels that occur in `counts` of `n_documents`."""
    # With fewer than three documents log(N) - 1 is negative, so rare labels would weigh less.
    scale = max(np.log(n_documents) - 1, 0.0)
    return 1 + scale * ((b + 1) / (counts + b)) ** a
