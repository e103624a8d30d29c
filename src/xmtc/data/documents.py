"""Documents in the forms that methods take."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.ragged import Ragged
from xmtc.data.texts import Texts


@dataclass(frozen=True)
class Documents:
    """
    Attributes:
        features: (documents, features). For text, TF-IDF with unit rows.
        tokens: Each text's word ids in order, or None where the data has features only.
        labels: (documents, labels) of ones. It has no columns for documents yet to be tagged.
        texts: None where the data has features only.
        vectors: (documents, dim) from a sentence encoder, for a method that needs them.
    """

    features: csr_array
    tokens: Ragged | None
    labels: csr_array
    texts: Texts | None = None
    vectors: np.ndarray | None = None

    def __len__(self) -> int:
        return self.features.shape[0]

    def take(self, rows: np.ndarray) -> "Documents":
        return Documents(
            self.features[rows],
            None if self.tokens is None else self.tokens.take(rows),
            self.labels[rows],
            None if self.texts is None else self.texts.take(rows),
            None if self.vectors is None else self.vectors[rows],
        )
