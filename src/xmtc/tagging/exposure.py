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
        sketch: The lowest of the documents' hashes, which are a random sample of them.
    """

    n_documents: int
    label_counts: np.ndarray
    sketch: np.ndarray

    @classmethod
    def of(cls, digests: np.ndarray, label_counts: np.ndarray) -> Self:
        """Summarise the documents that have these hashes."""
        return cls(len(digests), label_counts, np.unique(digests)[:_SKETCH])

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self | None:
        """Read the fields from a model's outputs.npz. Older models lack them, and give None."""
        if "sketch" not in arrays:
            return None
        return cls(int(arrays["n_documents"]), arrays["label_counts"], arrays["sketch"])

    def with_labels(self, n_labels: int) -> Self:
        """Return the summary with so many more labels, which no document had."""
        return self._replace(label_counts=np.pad(self.label_counts, (0, n_labels)))

    def has_seen_most_of(self, digests: np.ndarray) -> bool:
        """Tell whether most of the documents with these hashes were seen, as far as is known.

        That is known of those whose hash is as low as the sketch's, which are a random sample.
        """
        sample = digests[digests <= self.sketch[-1]] if len(self.sketch) == _SKETCH else digests
        return 2 * int(np.isin(sample, self.sketch).sum()) > len(sample)
