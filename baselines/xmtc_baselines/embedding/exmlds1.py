"""This module implements ExMLDS1 (Gupta, Wadbude, Natarajan, Karnick, Jain and Rai, 2019)."""

from dataclasses import dataclass

from xmtc_baselines import checks
from xmtc_baselines.embedding import sppmi
from xmtc_baselines.embedding.cluster import Cluster, Embedding
from xmtc_baselines.embedding.regressed import RegressedEmbedding


@dataclass(kw_only=True, eq=False, repr=False)
class ExMLDS1(RegressedEmbedding):
    """`ExMLDS1` is SLEEC with an embedding that is computed by a single SVD.

    The SVD factorises the shifted positive pointwise mutual information (SPPMI) of Y Y', the matrix
    that counts the labels which each pair of documents shares. The class also takes the arguments
    of `RegressedEmbedding`, `LocalEmbedding` and `Estimator`.

    Args:
        shift: The number whose logarithm is subtracted from the mutual information. It corresponds
            to the number of negative samples in skip-gram. Larger values drop more of the weakly
            related pairs.
    """

    shift: float = 1.0

    def _check(self) -> None:
        super()._check()
        checks.positive("shift", self.shift)

    def _embed(self, cluster: Cluster) -> Embedding:
        Y = cluster.Y
        return self._regress(cluster, sppmi.embed(Y, Y.T.tocsr(), self.dim, self.shift, cluster))
