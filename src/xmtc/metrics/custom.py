"""This module holds what a metric from outside xmtc is written with. It does not load torch."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array


@dataclass(frozen=True, kw_only=True, eq=False)
class Ranked:
    """`Ranked` holds the top k labels of some documents, and all that a metric judges them by.

    A label's id is its index in the arrays that describe the labels. The same label may have
    another id in the next call, so only its name identifies it.

    Attributes:
        labels: The ranked label ids, (documents, k) and best first. -1 is a rank without a label.
        scores: The model's scores of those labels. A rank that it left empty has -inf.
        hits: Whether each of those ids is a true label.
        truth: The true labels, as a sparse matrix (documents, labels) of ones.
        label_names: Each label as the data spells it, (labels,).
        label_captions: Each label's readable name, or else the label itself.
        label_counts: Each label's number of training and validation documents.
        label_weights: Each label's inverse propensity.
    """

    labels: np.ndarray
    scores: np.ndarray
    hits: np.ndarray
    truth: csr_array
    label_names: np.ndarray
    label_captions: np.ndarray
    label_counts: np.ndarray
    label_weights: np.ndarray

    @property
    def k(self) -> int:
        """Return the cut-off."""
        return self.labels.shape[1]


class DocumentMetric(ABC):
    """A `DocumentMetric` gives each document a value, and its score is the mean of those values.

    A subclass implements `by_document`. Its constructor takes the keywords of its config.

    Attributes:
        higher_is_better: If false, the lowest score is the best, in training and in reports.
        in_percent: If false, tables show the score as it is, and do not multiply it by 100.
    """

    higher_is_better: bool = True
    in_percent: bool = True

    @abstractmethod
    def by_document(self, ranked: Ranked) -> ArrayLike:
        """Return one finite number for each document, which the others must not affect.

        Args:
            ranked: A block of documents. It is called for each block at each cut-off.
        """
