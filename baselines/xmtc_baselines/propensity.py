"""How likely a true label is to have been recorded (Jain, Prabhu and Varma, 2016)."""

import numpy as np
from scipy.sparse import csr_array


def inverse_propensity(Y: csr_array, a: float = 0.55, b: float = 1.5) -> np.ndarray:
    """Each label's weight, from the training labels Y: the rarer, the heavier."""
    counts = np.asarray((Y != 0).sum(axis=0), dtype=np.float64).ravel()
    # With under three documents the formula's logarithm would turn the order around.
    scale = max(np.log(Y.shape[0]) - 1, 0.0)
    return 1 + scale * ((b + 1) / (counts + b)) ** a
