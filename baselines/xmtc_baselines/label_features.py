"""This module defines the base class of estimators that learn from features of the labels too."""

from collections.abc import Sequence
from typing import Any, Self

from scipy.sparse import csr_array

from xmtc_baselines.callbacks import Callback
from xmtc_baselines.estimator import Estimator, canonical, given_labels


class UsesLabelFeatures(Estimator):
    """This base class adds the argument `label_features` to an estimator's `fit`.

    During `_fit`, `_label_features` holds them as a float32 CSR matrix of shape (labels, features).
    Y may have columns without any document, and the estimator may rank those labels too.
    """

    _label_features: csr_array

    def fit(
        self,
        X: Any,
        Y: Any = None,
        callbacks: Sequence[Callback] = (),
        *,
        y: Any = None,
        label_features: Any = None,
        **others: Any,
    ) -> Self:
        """Train on the documents and the labels' features, and return this estimator.

        It also takes the arguments of `Estimator.fit`.

        Args:
            label_features: A sparse or dense matrix that has a row for each column of Y, and the
                same columns as X.
        """
        if label_features is None:
            raise ValueError(
                f"{type(self).__name__} needs the labels' features: call "
                "fit(X, Y, label_features=Z), with a row of Z for each label"
            )
        X, Y = canonical(X, "X"), given_labels(Y, y)
        features = canonical(label_features, "label_features")
        if features.shape != (expected := (Y.shape[1], X.shape[1])):
            raise ValueError(
                f"label_features must have shape {expected}, got {features.shape}: "
                "a row for each label, with the columns of X"
            )
        self._label_features = features
        try:
            return super().fit(X, Y, callbacks, **others)
        finally:
            del self._label_features

    def _other_inputs(self) -> list[csr_array]:
        return [*super()._other_inputs(), self._label_features]
