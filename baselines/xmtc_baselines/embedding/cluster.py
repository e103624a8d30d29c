"""This module defines the input and the result of embedding one cluster of training documents."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse

from xmtc_baselines.callbacks import Callback
from xmtc_baselines.parallel import Workers


class Cluster(NamedTuple):
    """A `Cluster` holds one cluster's training data and the resources for embedding it.

    Attributes:
        X: The documents' features, with only the columns that this cluster's regressor reads.
        Y: The documents' labels, without the columns that are empty in this cluster.
        labels: The label id in the whole training set of each column of Y.
        state: The state of the cluster's random stream.
        workers: The threads that this cluster may use.
        report: The callback that receives the progress.
    """

    X: csr_array
    Y: csr_array
    labels: np.ndarray
    state: np.ndarray
    workers: Workers
    report: Callback


class Embedding(NamedTuple):
    """An `Embedding` holds a cluster's embedded documents and the map that embeds new ones."""

    projection: np.ndarray | csr_array  # (features, dim)
    documents: np.ndarray  # (documents, dim)
    labels: np.ndarray = np.empty((0, 0), np.float32)  # (labels, dim); only ExMLDS3 has them

    def project(self, X: csr_array) -> np.ndarray:
        """Return the dense embeddings of documents X, which have the cluster's feature columns."""
        Z = X @ self.projection
        return Z.toarray() if issparse(Z) else Z
