"""One cluster of training documents: what it learns from, and what it has learned."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse

from xmtc_baselines.callbacks import Callback
from xmtc_baselines.parallel import Workers


class Cluster(NamedTuple):
    """Documents without the features and labels that none of them has, and the means to work."""

    X: csr_array
    Y: csr_array
    labels: np.ndarray  # the ids behind Y's columns
    state: np.ndarray  # of its random numbers
    workers: Workers
    report: Callback


class Embedding(NamedTuple):
    """A cluster's documents in few dimensions, and the map that takes others there."""

    projection: np.ndarray | csr_array  # (features, dim)
    documents: np.ndarray  # (documents, dim)
    labels: np.ndarray = np.empty((0, 0), np.float32)  # (labels, dim), for methods that have them

    def project(self, X: csr_array) -> np.ndarray:
        Z = X @ self.projection
        return Z.toarray() if issparse(Z) else Z
