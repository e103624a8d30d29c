"""A saved model keeps a summary of its training data, so that it can be scored on other data."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

_SKETCH = 1024


class Exposure(NamedTuple):
    """An `Exposure` summarises the training and validation documents that a tagger has seen.

    Attributes:
        n_documents: The number of those documents.
        label_counts: The number of them that have each label, by the label's id.
        sketch: The documents' hashes, in order. Older models have only the lowest 1,024, which are
            a random sample.
    """

    n_documents: int
    label_counts: np.ndarray
    sketch: np.ndarray

    @classmethod
    def of(cls, digests: np.ndarray, label_counts: np.ndarray) -> Self:
        """Summarise the documents that have these hashes."""
        return cls(len(digests), label_counts, np.sort(digests))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self | None:
        """Read the fields from a model's outputs.npz. Older models lack them, and give None."""
        if "sketch" not in arrays:
            return None
        return cls(int(arrays["n_documents"]), arrays["label_counts"], arrays["sketch"])

    @property
    def is_complete(self) -> bool:
        """Tell whether the hash of every document is there."""
        return len(self.sketch) != _SKETCH or self.n_documents == _SKETCH

    def with_labels(self, n_labels: int) -> Self:
        """Return the summary with so many more labels, which no document had."""
        return self._replace(label_counts=np.pad(self.label_counts, (0, n_labels)))

    def has_seen(self, digests: np.ndarray) -> np.ndarray:
        """Tell for each hash whether its document is known to have been seen."""
        return np.isin(digests, self.sketch)

    def has_seen_most_of(self, digests: np.ndarray) -> bool:
        """Tell whether most of the documents with these hashes were seen, as far as is known."""
        sample = digests if self.is_complete else digests[digests <= self.sketch[-1]]
        return 2 * int(self.has_seen(sample).sum()) > len(sample)
