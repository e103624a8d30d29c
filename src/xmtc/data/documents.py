"""This module defines `Documents`, the input of every method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array, vstack

from xmtc.data.ragged import Ragged
from xmtc.data.texts import Texts
from xmtc_baselines import Ranking

if TYPE_CHECKING:
    from xmtc.data.features.ngrams import Wording


@dataclass(frozen=True)
class Documents:
    """`Documents` holds a set of documents in each of the forms that a method may read.

    Row i of every attribute belongs to the same document.

    Attributes:
        features: The sparse feature matrix, (documents, features). For text it is TF-IDF, with rows
            of unit norm.
        tokens: The word ids of each text, in order. It is None if the data has features only.
        labels: The label matrix, (documents, labels), with a 1 where a document has a label. It has
            no columns for documents that are yet to be tagged.
        texts: The original texts. It is None if the data has features only.
        vectors: The texts' vectors from a sentence encoder, (documents, dim). It is None unless the
            method needs them.
        wording: The words of the texts and of their titles, with their n-gram features. It too is
            None unless the method needs it.
        shortlist: The labels that a network is to score for each document, if it scores only some.
    """

    features: csr_array
    tokens: Ragged | None
    labels: csr_array
    texts: Texts | None = None
    vectors: np.ndarray | None = None
    wording: "Wording | None" = None
    shortlist: Ranking | None = None

    def __len__(self) -> int:
        return self.features.shape[0]

    def take(self, rows: np.ndarray) -> "Documents":
        """Return the documents at the indices `rows`, in that order."""
        return Documents(
            self.features[rows],
            None if self.tokens is None else self.tokens.take(rows),
            self.labels[rows],
            None if self.texts is None else self.texts.take(rows),
            None if self.vectors is None else self.vectors[rows],
            None if self.wording is None else self.wording.take(rows),
            None if self.shortlist is None else Ranking(*(a[rows] for a in self.shortlist)),
        )

    def with_features(self, kept: np.ndarray | None) -> "Documents":
        """Return the documents with only the features in the sorted array `kept`, or with all."""
        if kept is None:
            return self
        # SciPy's own indexing would take memory for every column, whether it is used or not.
        matrix = self.features
        columns = np.searchsorted(kept, matrix.indices).clip(max=len(kept) - 1)
        is_kept = kept[columns] == matrix.indices
        offsets = np.concatenate([[0], np.cumsum(is_kept)])[matrix.indptr]
        rows = Ragged(columns[is_kept].astype(np.int32), offsets)
        return replace(self, features=rows.with_data(matrix.data[is_kept], len(kept)))


def stacked(matrices: Sequence[csr_array]) -> csr_array:
    """Return the rows of these matrices, one below the other. A single matrix is not copied."""
    return vstack(matrices, format="csr") if len(matrices) > 1 else matrices[0]
