"""This module describes a training set by its counts, from which methods estimate their memory."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

FLOAT = 4  # the bytes of one number in a dense array
ENTRY = 8  # the bytes of one entry of a sparse matrix: its value and its index

_CHUNK = 1 << 22  # np.bincount copies its input to 64 bits, so it gets this many indices at once


class Shape(NamedTuple):
    """A `Shape` says how many documents there are, and how many have each feature and label."""

    documents: int
    feature_counts: np.ndarray
    label_counts: np.ndarray

    @classmethod
    def of(cls, X: csr_array, Y: csr_array) -> Self:
        return cls(X.shape[0], _column_counts(X), _column_counts(Y))

    def joined(self, other: Self) -> Self:
        """Return the shape of both sets of documents together."""
        return type(self)(
            self.documents + other.documents,
            self.feature_counts + other.feature_counts,
            self.label_counts + other.label_counts,
        )

    @property
    def features(self) -> int:
        return len(self.feature_counts)

    @property
    def labels(self) -> int:
        """Return the number of labels that have a document."""
        return int(np.count_nonzero(self.label_counts))

    @property
    def entries(self) -> int:
        """Return the number of non-zero features in all the documents."""
        return int(self.feature_counts.sum())

    @property
    def pairs(self) -> int:
        """Return the number of pairs of a document and one of its labels."""
        return int(self.label_counts.sum())

    @property
    def cooccurrences(self) -> float:
        """Return about how many pairs of labels occur together."""
        return min(self.pairs**2 / self.documents, self.labels**2)

    def features_in(self, documents: float) -> float:
        """Return the expected number of distinct features in so many random documents."""
        return _distinct(self.feature_counts, documents / self.documents)

    def labels_in(self, documents: float) -> float:
        """Return the expected number of distinct labels in so many random documents."""
        return _distinct(self.label_counts, documents / self.documents)

    def label_features(self, at_most: float = np.inf) -> float:
        """Return the expected number of distinct features in each label's documents, added up.

        A label counts with `at_most` features if it has more.
        """
        counts = self.label_counts[self.label_counts > 0]
        sizes = np.geomspace(1, self.documents, 32)
        distinct = np.interp(counts, sizes, [self.features_in(size) for size in sizes])
        return float(distinct.clip(max=at_most).sum())


def _distinct(counts: np.ndarray, share: float) -> float:
    """Return how many columns with these counts are expected to occur in a share of the rows."""
    with_count = np.bincount(counts)
    occurring = np.flatnonzero(with_count)
    return float(with_count[occurring] @ (1 - (1 - min(share, 1.0)) ** occurring))


def _column_counts(matrix: csr_array) -> np.ndarray:
    counts = np.zeros(matrix.shape[1], np.int64)
    for start in range(0, matrix.nnz, _CHUNK):
        counts += np.bincount(matrix.indices[start : start + _CHUNK], minlength=len(counts))
    return counts
