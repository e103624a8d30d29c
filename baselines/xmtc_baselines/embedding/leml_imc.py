"""This module implements LEML with label features, also called inductive matrix completion (IMC).

Gupta et al. (2019) use it as a baseline. Their label features are the singular vectors of the
co-occurrence matrix. Those are orthonormal, so that with all of them the method equals plain LEML.
This version scales each by the square root of its singular value, which makes labels that occur
together share their weights.

It first turns the counts into cosines. The leading singular vectors of the raw counts are little
more than the most frequent labels, so those labels would be penalised too little and the others too
much.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array

from xmtc_baselines import checks
from xmtc_baselines.embedding.cooccurrence import UsesCooccurrence
from xmtc_baselines.embedding.eigen import eigenpairs
from xmtc_baselines.embedding.leml import LEML, LabelFeatures
from xmtc_baselines.embedding.products import times
from xmtc_baselines.parallel import Workers
from xmtc_baselines.shape import ENTRY, FLOAT, Shape
from xmtc_baselines.sparse import Rows

_PASSES = 4


@dataclass(kw_only=True, eq=False, repr=False)
class LEMLIMC(LEML, UsesCooccurrence):
    """`LEMLIMC` is LEML with label vectors that are a linear function of label co-occurrence.

    The class also takes the arguments of `LEML`.

    Args:
        label_features: The number of leading singular vectors that are computed. The others all
            get their mean singular value, so that they need not be computed.
    """

    label_features: int = 256

    def _check(self) -> None:
        super()._check()
        checks.integer("label_features", self.label_features)

    def _estimate_memory(self, shape: Shape, threads: int) -> float:
        directions = FLOAT * shape.labels * min(self.label_features, shape.labels)
        training = super()._estimate_memory(shape, threads) + directions
        return max(training, (3 * _PASSES + 1) * directions) + 4 * ENTRY * shape.cooccurrences

    def _size_settings(self, shape: Shape) -> dict[str, float]:
        return {"label_features": self.label_features, **super()._size_settings(shape)}

    def _label_basis(self, workers: Workers) -> LabelFeatures:
        C = Rows.of(_cosines(self._cooccurrence[self.labels_][:, self.labels_]))
        count = min(self.label_features, C.width)
        start = np.random.default_rng([self.seed, 1]).standard_normal((C.width, count), np.float32)
        values, vectors = eigenpairs(lambda V: times(C, V, workers), start, count, _PASSES)
        # The cosines' diagonal is 1, so their eigenvalues add up to the number of labels.
        others = float(C.width - values.sum()) / max(C.width - len(values), 1)
        return LabelFeatures(vectors, values.clip(min=0), max(others, 0))


def _cosines(counts: csr_array) -> csr_array:
    """Return each pair's count over the geometric mean of its two labels' frequencies.

    A label's frequency is its count with itself. If that is not given, its largest count stands in.
    """
    frequencies = counts.max(axis=1).toarray().ravel()
    if not frequencies.any():
        raise ValueError(
            "cooccurrence has no count for any label of the training documents: "
            "check that its rows and columns are in the order of Y's columns"
        )
    scales = diags_array(np.where(frequencies > 0, frequencies, 1) ** -0.5)
    cosines = scales @ counts @ scales
    return csr_array(cosines + diags_array(1 - cosines.diagonal()), dtype=np.float32)
