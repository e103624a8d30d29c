"""This module defines the base class of the methods that use label co-occurrence counts."""

from collections.abc import Sequence
from typing import Any, Self

from scipy.sparse import csr_array

from xmtc_baselines.callbacks import Callback
from xmtc_baselines.estimator import Estimator, canonical, given_labels


class UsesCooccurrence(Estimator):
    """This base class adds the argument `cooccurrence` to an estimator's `fit`.

    During `_fit`, `_cooccurrence` holds the counts as a symmetric matrix of shape (labels, labels).
    """

    _cooccurrence: csr_array

    def fit(
        self,
        X: Any,
        Y: Any = None,
        callbacks: Sequence[Callback] = (),
        *,
        y: Any = None,
        cooccurrence: Any = None,
        **others: Any,
    ) -> Self:
        """Train on the documents and the label co-occurrence counts, and return this estimator.

        It also takes the arguments of `Estimator.fit`.

        Args:
            cooccurrence: A non-negative matrix of shape (labels, labels) that says how often each
                pair of labels occurs together. It is enough to fill in one triangle. By default the
                pairs are counted in Y.
        """
        labels = given_labels(Y, y)
        counts = canonical(
            labels.T @ labels if cooccurrence is None else cooccurrence, "cooccurrence"
        )
        if counts.shape != (expected := (labels.shape[1],) * 2):
            raise ValueError(f"cooccurrence must have shape {expected}, got {counts.shape}")
        if (counts.data < 0).any():
            raise ValueError("cooccurrence must not have negative entries: it holds counts")
        self._cooccurrence = counts.maximum(counts.T)  # the caller may have given only one triangle
        try:
            return super().fit(X, labels, callbacks, **others)
        finally:
            del self._cooccurrence

    def _other_inputs(self) -> list[csr_array]:
        return [*super()._other_inputs(), self._cooccurrence]
