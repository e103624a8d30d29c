"""This module implements ExMLDS4 (Gupta, Wadbude, Natarajan, Karnick, Jain and Rai, 2019).

As in the paper's experiments, it is AnnexML with a different loss. It keeps AnnexML's uniform
initialisation and AdaGrad, whereas the paper's pseudocode has a Gaussian initialisation and Adam.
"""

from dataclasses import dataclass

from xmtc_baselines import checks
from xmtc_baselines.embedding import joint
from xmtc_baselines.embedding.annexml import AnnexML


@dataclass(kw_only=True, eq=False, repr=False)
class ExMLDS4(AnnexML):
    """`ExMLDS4` learns the embedding and the regressor jointly, by a skip-gram loss on cosines.

    The class also takes the arguments of `AnnexML`.

    Args:
        gamma: The factor by which the loss multiplies the cosines.
        negative_weight: The weight of a negative's term in the loss. A positive's term weighs 1.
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
