"""This module stores rows of different lengths in two flat arrays."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
from scipy.sparse import csr_array


@dataclass(frozen=True)
class Ragged:
    """A `Ragged` is a list of rows of different lengths, such as the token ids of documents.

    Row i is `values[offsets[i] : offsets[i + 1]]`.

    Attributes:
        values: The values of all rows, one row after another.
        offsets: The position in `values` at which each row starts, followed by the last row's end.
    """

    values: np.ndarray
    offsets: np.ndarray

    @classmethod
    def from_lengths(cls, values: np.ndarray, lengths: np.ndarray | Sequence[int]) -> Self:
        """Divide `values` into consecutive rows of the given lengths."""
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return cls(values, offsets)

    @classmethod
    def from_lists(cls, rows: Sequence[Collection[int]]) -> Self:
        """Return the given rows of integers, stored as 32-bit values."""
        values = np.fromiter(chain.from_iterable(rows), np.int32)
        return cls.from_lengths(values, [len(row) for row in rows])

    @classmethod
    def empty(cls, n_rows: int) -> Self:
        """Return `n_rows` rows that have no values."""
        return cls(np.empty(0, np.int32), np.zeros(n_rows + 1, np.int64))

    @classmethod
    def concatenate(cls, parts: Sequence["Ragged"]) -> Self:
        """Return the rows of all the parts, one part after another."""
        values = [part.values[part.offsets[0] : part.offsets[-1]] for part in parts]
        return cls.from_lengths(np.concatenate(values), np.concatenate([p.lengths for p in parts]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def take(self, rows: np.ndarray, max_length: int | None = None) -> Self:
        """Return a copy of the given rows, each cut to its first `max_length` values."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        if max_length is not None:
            lengths = np.minimum(lengths, max_length)
        shifts = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        return self.from_lengths(self.values[np.arange(len(shifts)) + shifts], lengths)

    def counts(self, width: int) -> csr_array:
        """Return a matrix (rows, width) that counts how often each value occurs in each row."""
        ones = np.ones(len(self.values), np.float32)
        matrix = self.with_data(ones, width).copy()
        matrix.sum_duplicates()
        return matrix

    def with_data(self, data: np.ndarray, width: int) -> csr_array:
        """Return a matrix (rows, width) whose entries are `data` and whose columns are `values`.

        The matrix shares its memory with both arrays.
        """
        # Given 64-bit offsets, SciPy would copy the column indices to widen them to 64 bits too.
        offsets = self.offsets.astype(np.int32 if len(data) < 2**31 else np.int64)
        return csr_array((data, self.values, offsets), shape=(len(self), width))
