"""This module defines the base class of SLEEC and of ExMLDS1, ExMLDS2 and ExMLDS3."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import checks
from xmtc_baselines.embedding.cluster import Cluster, Embedding
from xmtc_baselines.embedding.local import LocalEmbedding
from xmtc_baselines.embedding.regression import regress
from xmtc_baselines.shape import ENTRY, FLOAT

_SPARSE = 0.5  # A regressor is stored as a sparse matrix if it drops more than this share.


@dataclass(kw_only=True, eq=False, repr=False)
class RegressedEmbedding(LocalEmbedding):
    """A `RegressedEmbedding` embeds documents by their labels, then regresses that on the features.

    The regression finds a matrix V such that X V approximates the embeddings. Neighbours are
    searched among the rows of X V, and not among the embeddings that were the regression's targets.
    The `regression` module states the objective. The class also takes the arguments of
    `LocalEmbedding`.

    Args:
        penalty: The L2 penalty on V.
        l1: The L1 penalty on X V.
        rho: The penalty parameter of ADMM, the algorithm that solves the regression.
        rounds: The number of ADMM iterations.
        drop_weights: The fraction of V's entries that is set to zero, smallest magnitudes first.
        drop_coordinates: The fraction of each column of X V that is set to zero in the same way.
    """

    penalty: float = 2.5
    l1: float = 0.01
    rho: float = 0.001
    rounds: int = 2
    drop_weights: float = 0.01
    drop_coordinates: float = 0.01

    def _check(self) -> None:
        super()._check()
        checks.positive("penalty", self.penalty)
        checks.non_negative("l1", self.l1)
        checks.positive("rho", self.rho)
        checks.integer("rounds", self.rounds)
        checks.fraction("drop_weights", self.drop_weights)
        checks.fraction("drop_coordinates", self.drop_coordinates)

    def _weight_bytes(self) -> float:
        return ENTRY * (1 - self.drop_weights) if self.drop_weights > _SPARSE else FLOAT

    def _regress(self, cluster: Cluster, Z: np.ndarray) -> Embedding:
        V = regress(cluster, Z, float(self.penalty), self.l1, self.rho, self.rounds)
        _drop_smallest(V.reshape(-1, 1), self.drop_weights)
        documents = cluster.X @ V
        _drop_smallest(documents, self.drop_coordinates)
        return Embedding(csr_array(V) if self.drop_weights > _SPARSE else V, documents)


def _drop_smallest(matrix: np.ndarray, share: float) -> None:
    """Set the fraction `share` of each column to zero in place, smallest magnitudes first."""
    if count := int(share * len(matrix)):
        sizes = np.abs(matrix)
        matrix[sizes <= np.partition(sizes, count - 1, axis=0)[count - 1]] = 0
