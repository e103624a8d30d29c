"""What a run keeps of its test set, so that it can be analysed without the data."""

from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc.metrics.f1 import hits

_BAND_STARTS = (0, 1, 3, 10, 30, 100, 300, 1000)  # in training documents


class Band(NamedTuple):
    """The labels of about one frequency in training."""

    name: str
    n_pairs: int  # of test document and true label
    recall: float


class Truth(NamedTuple):
    labels: csr_array  # (test documents, labels)
    rows: np.ndarray  # each test document's place in the dataset's files
    counts: np.ndarray  # of each label's training and validation documents
    weights: np.ndarray  # each label's inverse propensity

    def by_frequency(self, top: np.ndarray) -> list[Band]:
        """How many of the true labels of each band are among the ranked ids `top`."""
        names = [f"{a}-{b - 1}" if b > a + 1 else str(a) for a, b in pairwise(_BAND_STARTS)]
        names.append(f"{_BAND_STARTS[-1]}+")
        band = np.searchsorted(_BAND_STARTS, self.counts, side="right") - 1
        n_true, n_found = (
            np.bincount(band[labels], minlength=len(names)).tolist()
            for labels in (self.labels.indices, top[hits(top, self.labels)])
        )
        bands = zip(names, n_true, n_found, strict=True)
        return [Band(name, n, found / n) for name, n, found in bands if n]

    def save(self, path: Path) -> None:
        labels = {"indices": self.labels.indices, "indptr": self.labels.indptr}
        with path.open("wb") as file:
            np.savez_compressed(
                file, rows=self.rows, counts=self.counts, weights=self.weights, **labels
            )

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            indices, rows, counts = file["indices"], file["rows"], file["counts"]
            entries = np.ones(len(indices), np.float32), indices, file["indptr"]
            return cls(csr_array(entries, (len(rows), len(counts))), rows, counts, file["weights"])
