"""This module holds what a run keeps of its test set, so that reports do not need the data."""

from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc.metrics.f1 import hits

# A label falls into a band by its number of training documents. Each band starts at one of these.
_BAND_STARTS = (0, 1, 3, 10, 30, 100, 300, 1000)
BAND_NAMES = (
    *(f"{a}-{b - 1}" if b > a + 1 else str(a) for a, b in pairwise(_BAND_STARTS)),
    f"{_BAND_STARTS[-1]}+",
)


class Band(NamedTuple):
    """A `Band` gives the recall on the labels that have about the same frequency in training.

    Attributes:
        name: The range of training documents per label, such as "3-9" or "1000+".
        n_pairs: The number of (test document, true label) pairs whose label is in the band.
        recall: The share of those pairs that the ranking found.
    """

    name: str
    n_pairs: int
    recall: float


class Truth(NamedTuple):
    """A `Truth` holds a test set's true labels, with each label's frequency and weight.

    Attributes:
        labels: The true labels, (test documents, labels).
        rows: Each test document's row index in the dataset's files.
        counts: Each label's number of training and validation documents.
        weights: Each label's inverse propensity.
    """

    labels: csr_array
    rows: np.ndarray
    counts: np.ndarray
    weights: np.ndarray

    def by_frequency(self, top: np.ndarray) -> list[Band]:
        """Return the recall of the ranked ids `top` in each band that has a true label."""
        band = np.searchsorted(_BAND_STARTS, self.counts, side="right") - 1
        n_true, n_found = (
            np.bincount(band[labels], minlength=len(BAND_NAMES)).tolist()
            for labels in (self.labels.indices, top[hits(top, self.labels)])
        )
        bands = zip(BAND_NAMES, n_true, n_found, strict=True)
        return [Band(name, n, found / n) for name, n, found in bands if n]

    def save(self, path: Path) -> None:
        """Write the arrays to `path` as a compressed npz file."""
        labels = {"indices": self.labels.indices, "indptr": self.labels.indptr}
        with path.open("wb") as file:
            np.savez_compressed(
                file, rows=self.rows, counts=self.counts, weights=self.weights, **labels
            )

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a file that `save` wrote."""
        with np.load(path) as file:
            indices, rows, counts = file["indices"], file["rows"], file["counts"]
            entries = np.ones(len(indices), np.float32), indices, file["indptr"]
            return cls(csr_array(entries, (len(rows), len(counts))), rows, counts, file["weights"])
