"""The local methods that first embed documents by their labels, and then regress onto that."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import checks
from xmtc_baselines.embedding.cluster import Cluster, Embedding
from xmtc_baselines.embedding.local import LocalEmbedding
from xmtc_baselines.embedding.regression import regress


@dataclass(kw_only=True, eq=False, repr=False)
class RegressedEmbedding(LocalEmbedding):
    """Neighbours are sought among the regressed training documents X V, not among their targets.

    Args:
        penalty, l1, rho, rounds: Of the ADMM in `regression`.
        drop_weights, drop_coordinates: The shares of V, and of each column of X V, that are set to
            zero: the smallest.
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

    def _regress(self, cluster: Cluster, Z: np.ndarray) -> Embedding:
        V = regress(cluster, Z, float(self.penalty), self.l1, self.rho, self.rounds)
        _drop_smallest(V.reshape(-1, 1), self.drop_weights)
        documents = cluster.X @ V
        _drop_smallest(documents, self.drop_coordinates)
        return Embedding(csr_array(V) if self.drop_weights > 0.5 else V, documents)


def _drop_smallest(matrix: np.ndarray, share: float) -> None:
    """In each column."""
    if count := int(share * len(matrix)):
        sizes = np.abs(matrix)
        matrix[sizes <= np.partition(sizes, count - 1, axis=0)[count - 1]] = 0
