"""This module makes an `Estimator` of a model that has only scikit-learn's interface."""

from abc import abstractmethod
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines.block_scorer import BlockScorer, dense
from xmtc_baselines.callbacks import Callback, Step, logger
from xmtc_baselines.label_features import UsesLabelFeatures
from xmtc_baselines.shape import Shape
from xmtc_baselines.sparse import Rows

_METHODS = ("decision_function", "predict_proba", "predict")  # The first that a model has scores.


class SklearnWrapper(BlockScorer):
    """A `SklearnWrapper` trains the multi-label model that its subclass returns from `_model`.

    Only a pickle could hold any such model. So `save` writes the training data, and `load` trains
    on it again. Each `random_state` that is None gets the seed, so that the result is the same.

    Attributes:
        sparse_labels: Whether the model's `fit` takes the labels as a sparse matrix. Most of
            scikit-learn's models need a dense one, of shape (documents, labels).
    """

    sparse_labels = False
    _is_rehearsed = False  # Its data can always be saved.

    @abstractmethod
    def _model(self) -> Any:
        """Return a new model with `fit`, and `decision_function`, `predict_proba` or `predict`."""

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        estimator = super().load(folder)
        logger.info(f"Training {cls.__name__} again, on the data that was saved in its place")
        if isinstance(estimator, UsesLabelFeatures):
            estimator._label_features = estimator.label_features_
        estimator._train()
        return estimator

    def _estimate_memory(self, shape: Shape, threads: int) -> float:
        """Return what the dense labels take, which most models copy to 64 bits."""
        return 0 if self.sparse_labels else 9 * shape.documents * shape.labels

    def _fit(self, X: csr_array, Y: csr_array, report: Callback) -> None:
        labels, counts = np.unique(Y.indices, return_counts=True)
        # A classifier needs documents with and without its label, so these are left to no model.
        is_always = (counts == Y.shape[0]) & (counts.min() < Y.shape[0])
        self.labels_, self.always_ = labels[~is_always], labels[is_always]
        if isinstance(self, UsesLabelFeatures):
            self.label_features_ = self._label_features
        self.X_, self.Y_ = X, Y[:, self.labels_].astype(np.int8)
        self._train()
        report(Step("model", 1, 1, rank=self.rank))

    def _train(self) -> None:
        model = self._model()
        if not (hasattr(model, "fit") and any(hasattr(model, name) for name in _METHODS)):
            raise ValueError(
                f"{type(self).__name__}._model must return a model that has fit and one of "
                f"{', '.join(_METHODS)}; got {model!r}"
            )
        for name, value in model.get_params().items() if hasattr(model, "get_params") else ():
            if name.rpartition("__")[2] == "random_state" and value is None:
                model.set_params(**{name: self.seed})
        model.fit(_plain(self.X_), self.Y_ if self.sparse_labels else self.Y_.toarray())
        self._trained = model

    def _scores(self, X: csr_array) -> np.ndarray:
        found = getattr(self._trained, method := self._method())(_plain(X))
        if method == "predict_proba" and isinstance(found, list):  # It has an array for each label.
            found = np.column_stack([probabilities[:, -1] for probabilities in found])
        found = dense(found)
        if len(self.labels_) == 1:  # scikit-learn takes a single label for a binary problem.
            found = found.reshape(X.shape[0], -1)[:, -1:]
        if found.shape != (expected := (X.shape[0], len(self.labels_))):
            raise ValueError(
                f"{method} of {type(self._trained).__name__} gave the shape {found.shape}, "
                f"expected {expected}: a row for each document and a column for each label"
            )
        scores = np.full((X.shape[0], self.n_labels_), -np.inf, np.float32)
        scores[:, self.labels_] = found
        scores[:, self.always_] = np.nextafter(scores.max(1, keepdims=True).clip(min=1), np.inf)
        return scores

    def _method(self) -> str:
        return next(name for name in _METHODS if hasattr(self._trained, name))

    def _predicted_above(self, best: np.ndarray) -> float:
        return 0.0 if self._method() == "decision_function" else 0.5


def _plain(X: csr_array) -> csr_array:
    """Return X as scikit-learn's compiled code needs it: writable, and with 32-bit indices."""
    return Rows.of(X).to_scipy()
