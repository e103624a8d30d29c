"""LEML with label features, or inductive matrix completion, as Gupta et al. (2019) compare with it.

Their label features are all singular vectors of the co-occurrence matrix, with which the method
would equal LEML. Here they are the leading ones, scaled by the roots of their singular values.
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
    """LEML in which a label's vector is a linear function of the labels that it occurs with.

    Args:
        label_features: How many singular vectors.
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
            raise ValueError("cooccurrence has no count for any label of the training documents")
        return vectors * np.sqrt(
            sizes / sizes.mean()
        )  # so that `penalty` means what it does in LEML
