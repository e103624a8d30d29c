"""This module keeps a vocabulary of hashed terms, with their inverse document frequencies."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.features.words import Bag
from xmtc.data.ragged import Ragged


class Terms(NamedTuple):
    """`Terms` gives a column to each term that is known.

    Attributes:
        keys: The terms' hashes, in rising order.
        idf: The smoothed inverse document frequency of each.
    """

    keys: np.ndarray
    idf: np.ndarray

    @classmethod
    def frequent(cls, bags: Iterable[Bag], min_df: int, at_most: int) -> Self:
        """Return the commonest terms, among those that at least `min_df` texts have."""
        keys, df, n_texts = _document_frequencies(bags)
        kept = np.sort(np.argsort(-df, kind="stable")[: min(at_most, np.sum(df >= min_df))])
        return cls(keys[kept], _idf(df[kept], n_texts))

    @classmethod
    def weighed(cls, keys: np.ndarray, bags: Iterable[Bag]) -> Self:
        """Return the given terms, with their IDF in the texts of `bags`, which may lack some."""
        found, counts, n_texts = _document_frequencies(bags)
        return cls(keys, _idf(np.append(counts, 0)[positions(found, keys)], n_texts))

    def counts(self, bag: Bag) -> csr_array:
        """Return the counts of the known terms, of shape (texts, terms)."""
        columns = positions(self.keys, bag.keys).astype(np.int32)[bag.counts.indices]
        is_known = columns >= 0
        offsets = np.concatenate([[0], np.cumsum(is_known)])[bag.counts.indptr]
        rows = Ragged(columns[is_known], offsets)
        return rows.with_data(bag.counts.data[is_known], len(self.keys))


def positions(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return the position of each wanted hash in the sorted `keys`, or -1 if it is not there."""
    if not len(keys):
        return np.full(len(wanted), -1)
    at = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[at] == wanted, at, -1)


def _document_frequencies(bags: Iterable[Bag]) -> tuple[np.ndarray, np.ndarray, int]:
    """Return the terms of all the bags, the number of texts with each, and the number of texts."""
    keys, df, n_texts = np.empty(0, np.uint64), np.zeros(0, np.int64), 0
    for bag in bags:
        more = np.bincount(bag.counts.indices, minlength=len(bag.keys))
        keys, groups = np.unique(np.concatenate([keys, bag.keys]), return_inverse=True)
        df = np.bincount(groups, np.concatenate([df, more]), len(keys)).astype(np.int64)
        n_texts += bag.counts.shape[0]
    return keys, df, n_texts


def _idf(df: np.ndarray, n_texts: int) -> np.ndarray:
    return (1 + np.log((1 + n_texts) / (1 + df))).astype(np.float32)
