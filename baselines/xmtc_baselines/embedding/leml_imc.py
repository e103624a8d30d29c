"""This module implements LEML with label features, also called inductive matrix completion (IMC).

Gupta et al. (2019) use it as a baseline. Their label features are all singular vectors of the
co-occurrence matrix, but with those the method is equivalent to plain LEML. This version takes only
the leading singular vectors, and scales each by the square root of its singular value.
"""

from dataclasses import dataclass

import numpy as np

from xmtc_baselines import checks
from xmtc_baselines.embedding.cooccurrence import UsesCooccurrence
from xmtc_baselines.embedding.eigen import eigenpairs
from xmtc_baselines.embedding.leml import LEML
from xmtc_baselines.embedding.products import times
from xmtc_baselines.parallel import Workers
from xmtc_baselines.sparse import Rows

_PASSES = 4


@dataclass(kw_only=True, eq=False, repr=False)
class LEMLIMC(LEML, UsesCooccurrence):
    """`LEMLIMC` is LEML with label vectors that are a linear function of label co-occurrence.

    The class also takes the arguments of `LEML`.

    Args:
        label_features: The number of singular vectors of the co-occurrence matrix that serve as the
            labels' features.
    """

    label_features: int = 256

    def _check(self) -> None:
        super()._check()
        checks.integer("label_features", self.label_features)

    def _label_basis(self, workers: Workers) -> np.ndarray:
        C = Rows.of(self._cooccurrence[self.labels_][:, self.labels_])
        count = min(self.label_features, C.width)
        start = np.random.default_rng([self.seed, 1]).standard_normal((C.width, count), np.float32)
        values, vectors = eigenpairs(lambda V: times(C, V, workers), start, count, _PASSES, np.abs)
        sizes = np.abs(values)
        if not sizes.any():
            raise ValueError(
                "cooccurrence has no count for any label of the training documents: "
                "check that its rows and columns are in the order of Y's columns"
            )
        # Dividing by the mean keeps `penalty` on the same scale as in plain LEML.
        return vectors * np.sqrt(sizes / sizes.mean())
