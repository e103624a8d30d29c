"""This module defines the base class of the methods that use label co-occurrence counts."""

from collections.abc import Sequence
from typing import Any, Self

from scipy.sparse import csr_array

from xmtc_baselines.callbacks import Callback
from xmtc_baselines.estimator import Estimator, canonical


class UsesCooccurrence(Estimator):
    """This base class adds the argument `cooccurrence` to an estimator's `fit`.

    During `_fit`, `_cooccurrence` holds the counts as a symmetric matrix of shape (labels, labels).
    """

    _cooccurrence: csr_array

    def fit(
        self, X: Any, Y: Any, callbacks: Sequence[Callback] = (), *, cooccurrence: Any = None
    ) -> Self:
        """Train on the documents and the label co-occurrence counts, and return this estimator.

        Args:
            X: The features, as a sparse or dense matrix of shape (documents, features).
            Y: The labels, as a sparse or dense matrix of shape (documents, labels).
            callbacks: Functions that are called with a `Step` after each unit of training.
            cooccurrence: A non-negative matrix of shape (labels, labels) that says how often each
                pair of labels occurs together. It is enough to fill in one triangle. By default the
                pairs are counted in Y.
        """
        labels = (canonical(Y, "Y") != 0).astype("float32")
        counts = canonical(
            labels.T @ labels if cooccurrence is None else cooccurrence, "cooccurrence"
        )
        if counts.shape != (expected := (labels.shape[1],) * 2):
            raise ValueError(f"cooccurrence must have shape {expected}, got {counts.shape}")
        if (counts.data < 0).any():
            raise ValueError("cooccurrence must not have negative entries: it holds counts")
        self._cooccurrence = counts.maximum(counts.T)  # the caller may have given only one triangle
        try:
            return super().fit(X, Y, callbacks)
        finally:
            del self._cooccurrence

    def _other_inputs(self) -> list[csr_array]:
        return [self._cooccurrence]
