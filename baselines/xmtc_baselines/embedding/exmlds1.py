"""ExMLDS1 (Gupta, Wadbude, Natarajan, Karnick, Jain and Rai, 2019)."""

from dataclasses import dataclass

from xmtc_baselines import checks
from xmtc_baselines.embedding import sppmi
from xmtc_baselines.embedding.cluster import Cluster, Embedding
from xmtc_baselines.embedding.regressed import RegressedEmbedding


@dataclass(kw_only=True, eq=False, repr=False)
class ExMLDS1(RegressedEmbedding):
    """SLEEC with its embedding replaced by one SVD, of the SPPMI of the shared-label counts Y Y'.

    Args:
        shift: Stands for skip-gram's number of negatives. Larger values drop weaker pairs.
    """

    shift: float = 1.0

    def _check(self) -> None:
        super()._check()
        checks.positive("shift", self.shift)

    def _embed(self, cluster: Cluster) -> Embedding:
        Y = cluster.Y
        return self._regress(cluster, sppmi.embed(Y, Y.T.tocsr(), self.dim, self.shift, cluster))
