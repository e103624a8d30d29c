"""This module gives whatever can rank labels the interface of scikit-learn's classifiers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, Tags

from xmtc_baselines.ranking import NO_LABEL, Ranking

_MOST_LABELS = 50  # `predict` chooses among this many of a document's best labels.


class _Derived:
    """A `_Derived` attribute is computed when it is read, and so is never saved.

    Unlike a property, it lets a subclass store a value of its own under the same name.
    """

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self.compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else self.compute(instance)


class Classifier(BaseEstimator, ABC):
    """A `Classifier` derives what scikit-learn's pipelines, searches and scorers need from `rank`.

    It learns nothing of its own, and expects `n_features_` and `n_labels_` after a fit.
    """

    classes_ = _Derived(lambda self: np.arange(self.n_labels_))
    n_features_in_ = _Derived(lambda self: self.n_features_)

    def __init_subclass__(cls, **options: Any) -> None:
        """Let a mixin's methods replace these, even if it comes last among the base classes."""
        for name in ("predict", "decision_function", "score"):
            later = getattr(super(), name, None)
            if later and getattr(cls, name) is getattr(Classifier, name):
                setattr(cls, name, later)
        super().__init_subclass__(**options)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier"
        tags.classifier_tags = ClassifierTags(multi_class=False, multi_label=True)
        tags.input_tags.sparse = tags.target_tags.required = tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        return tags

    @abstractmethod
    def rank(self, X: Any, k: int = 5) -> Ranking:
        """Return the k best labels of each document, with their scores."""

    def predict(self, X: Any, k: int | None = None) -> csr_array:
        """Return a sparse matrix of shape (documents, labels), with a 1 for each label given.

        Args:
            X: The features, as `rank` takes them.
            k: The number of best labels to give each document. By default a document gets its best
                label, and those of the next 49 that score more than half as much. For `DiSMEC`
                and a `SklearnWrapper`, a margin must be above 0, or a probability above 0.5.
        """
        labels, scores = self.rank(X, _MOST_LABELS if k is None else k)
        is_given = labels != NO_LABEL
        if k is None:
            is_given[:, 1:] &= scores[:, 1:] > self._predicted_above(scores[:, :1])
        indptr = np.concatenate([[0], is_given.sum(axis=1).cumsum()])
        parts = np.ones(indptr[-1], np.int64), labels[is_given], indptr
        return csr_array(parts, shape=(len(labels), self.n_labels_)).sorted_indices()

    def decision_function(self, X: Any) -> np.ndarray:
        """Return every label's score, as the dense array (documents, labels) that scorers need.

        A label that the method does not rank for a document gets float32's lowest finite value.
        """
        labels, scores = self.rank(X, getattr(self, "n_labels_", 1))  # It fails if not fitted.
        dense = np.full(labels.shape, np.finfo(np.float32).min, np.float32)
        rows, places = np.nonzero(labels != NO_LABEL)
        dense[rows, labels[rows, places]] = scores[rows, places]
        return dense

    def score(self, X: Any, y: Any) -> float:
        """Return the micro-averaged F1 of `predict`, given the true labels as `fit` takes them."""
        true, given = csr_array(y) != 0, self.predict(X)
        if true.shape != given.shape:
            raise ValueError(f"y has the shape {true.shape}, expected {given.shape}")
        return 2 * float(true.multiply(given).sum()) / max(true.nnz + given.nnz, 1)

    def _predicted_above(self, best: np.ndarray) -> np.ndarray | float:
        """Return the score above which `predict` gives a label, from each document's best score."""
        return best / 2
