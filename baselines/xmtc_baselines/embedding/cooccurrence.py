"""For the methods that can be told how often labels occur together."""

from collections.abc import Sequence
from typing import Any, Self

from scipy.sparse import csr_array

from xmtc_baselines.callbacks import Callback
from xmtc_baselines.estimator import Estimator, canonical


class UsesCooccurrence(Estimator):
    """While it fits, `_cooccurrence` holds a symmetric (labels, labels) matrix."""

    _cooccurrence: csr_array

    def fit(
        self, X: Any, Y: Any, callbacks: Sequence[Callback] = (), *, cooccurrence: Any = None
    ) -> Self:
        """`cooccurrence` has a count for each pair of labels; by default, that in Y."""
        labels = (canonical(Y, "Y") != 0).astype("float32")
        counts = canonical(
            labels.T @ labels if cooccurrence is None else cooccurrence, "cooccurrence"
        )
        if counts.shape != (expected := (labels.shape[1],) * 2):
            raise ValueError(f"cooccurrence must have shape {expected}, got {counts.shape}")
        if (counts.data < 0).any():
            raise ValueError("cooccurrence must not be negative")
        self._cooccurrence = counts.maximum(counts.T)  # so that one triangle will do
        try:
            return super().fit(X, Y, callbacks)
        finally:
            del self._cooccurrence
