"""This module keeps the documents' original texts as UTF-8, and decodes them on demand."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from xmtc.data.ragged import Ragged


@dataclass(frozen=True)
class Texts:
    """`Texts` is a selection of the texts in a shared buffer. Iterating over it yields strings.

    Attributes:
        utf8: The bytes of all the texts, with one row for each.
        rows: The indices of the selected rows of `utf8`.
        key: A hash that identifies the whole of `utf8`. What is computed from the texts, such as
            their sentence vectors, is cached under it. It is None for texts not worth caching.
    """

    utf8: Ragged
    rows: np.ndarray
    key: str | None = None

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        """Return the given strings as `Texts`, without a cache key."""
        encoded = [text.encode(errors="replace") for text in texts]  # a lone surrogate becomes "?"
        values = np.frombuffer(b"".join(encoded), np.uint8)
        return cls(Ragged.from_lengths(values, list(map(len, encoded))), np.arange(len(encoded)))

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[str]:
        values, offsets = self.utf8.values, self.utf8.offsets
        return (values[offsets[row] : offsets[row + 1]].tobytes().decode() for row in self.rows)

    def take(self, rows: np.ndarray | slice) -> Self:
        """Return the texts at the indices `rows` of this selection, without copying any bytes."""
        return replace(self, rows=self.rows[rows])

    def whole(self) -> Self:
        """Return all the texts in the buffer, including those outside this selection."""
        return replace(self, rows=np.arange(len(self.utf8)))
