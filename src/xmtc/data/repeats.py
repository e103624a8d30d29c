"""This module finds the rows that belong to one document, in data with a row for each label."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Repeats(NamedTuple):
    """`Repeats` say which rows repeat an earlier row's document.

    Attributes:
        firsts: For each row, the row that stands for its document: the first with its text.
        has_ids: True if the rows have ids.
        by_id: True if the rows of a document share its id, and false if only its text.
        differing: The first rows of the documents whose rows have different labels.
        are_pairs: True if the rows look like pairs of document and label. Each then has at most
            one label, and few are mere copies.
    """

    firsts: np.ndarray
    has_ids: bool
    by_id: bool
    differing: np.ndarray
    are_pairs: bool

    @property
    def share(self) -> float:
        """Return the share of the documents whose rows have different labels."""
        return len(self.differing) / (self.firsts == np.arange(len(self.firsts))).sum()

    @property
    def are_plain(self) -> bool:
        """Tell whether the data plainly has a row for each document and label."""
        # Rows with ids of their own may be different documents that happen to have one text.
        n_needed, share_needed = (1, 0) if self.by_id else (3, 0.25) if self.has_ids else (2, 0.15)
        return self.are_pairs and len(self.differing) >= n_needed and self.share >= share_needed


def find_repeats(
    digests: np.ndarray,
    files: np.ndarray,
    is_empty: np.ndarray,
    ids: np.ndarray,
    read_labels: Callable[[], csr_array],
) -> Repeats | None:
    """Return the repeats among some rows, or None if each row has a document of its own.

    Args:
        digests: A hash of each row's text.
        files: The number of each row's file.
        is_empty: Whether each row lacks a text. It then takes that of a row with the same id in
            the same file.
        ids: A hash of each row's id, or 0 if it has none.
        read_labels: A function that returns the rows' label matrix.
    """
    if not is_empty.any() and np.diff(np.sort(digests)).all():
        return None
    rows = np.arange(len(digests))
    with_text = np.argsort(is_empty, kind="stable")
    local_ids = ids ^ (files.astype(np.uint64) * _MIXER)
    texts = np.where(is_empty, digests[_first_equal(local_ids, with_text)], digests)
    firsts = np.where(ids > 0, _first_equal(texts ^ (ids * _MIXER), with_text), rows)
    if not (by_id := bool((firsts != rows).any())):
        firsts = np.where(is_empty, rows, _first_equal(digests, with_text))
    if not (n_repeats := int((firsts != rows).sum())):
        return None
    labels = read_labels()
    lengths, n_merged = np.diff(labels.indptr), np.diff(merged(labels, firsts).indptr)
    longest = np.zeros_like(lengths)
    np.maximum.at(longest, firsts, lengths)
    n_added = int((n_merged - longest).sum())
    are_pairs = lengths.max() <= 1 and (by_id or 3 * n_added >= 2 * n_repeats)
    differing = np.flatnonzero(n_merged > longest)
    return Repeats(firsts, bool(ids.any()), by_id, differing, bool(are_pairs))


def merged(labels: csr_array, firsts: np.ndarray) -> csr_array:
    """Return the label matrix with each row's labels moved to the row that `firsts` gives."""
    rows = np.repeat(firsts, np.diff(labels.indptr))
    return csr_array((labels.data, (rows, labels.indices)), shape=labels.shape)


def _first_equal(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Return for each value the position of the one that equals it and comes first in `order`."""
    _, first, group = np.unique(values[order], return_index=True, return_inverse=True)
    positions = np.empty_like(order)
    positions[order] = order[first[group]]
    return positions
