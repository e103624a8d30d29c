"""ExMLDS4 (Gupta, Wadbude, Natarajan, Karnick, Jain and Rai, 2019).

As in the paper's experiments, it is AnnexML with another loss. It keeps AnnexML's uniform start
and AdaGrad, where the paper's listing has a Gaussian one and Adam.
"""

from dataclasses import dataclass

from xmtc_baselines import checks
from xmtc_baselines.embedding import joint
from xmtc_baselines.embedding.annexml import AnnexML


@dataclass(kw_only=True, eq=False, repr=False)
class ExMLDS4(AnnexML):
    """Learns the regressor and the embedding jointly, by the skip-gram loss on cosines.

    Args:
        negative_weight: Of a negative's term in the loss, against a positive's.
    """

    gamma: float = 5.0
    negative_weight: float = 1.0

    def _check(self) -> None:
        super()._check()
        checks.positive("negative_weight", self.negative_weight)

    def _loss(self) -> joint.Loss:
        return (
            super()._loss()._replace(is_ranking=False, negative_weight=float(self.negative_weight))
        )
