"""This module keeps the documents' original texts as UTF-8, and decodes them on demand."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from xmtc.data.fields import Heading, Joined, Seams
from xmtc.data.ragged import Ragged


@dataclass(frozen=True)
class Texts:
    """`Texts` is a selection of the texts in a shared buffer. Iterating over it yields strings.

    Attributes:
        utf8: The bytes of all the texts, with one row for each.
        rows: The indices of the selected rows of `utf8`.
        key: A hash that identifies the whole of `utf8`. What is computed from the texts, such as
            their sentence vectors, is cached under it. It is None for texts not worth caching.
            It covers the joined texts, and not how they divide into fields.
        seams: How each row of `utf8` was joined from a table's columns, if that is known.
        field_names: The text fields of the training layout, into which `fields` divides a text.
    """

    utf8: Ragged
    rows: np.ndarray
    key: str | None = None
    seams: Seams | None = None
    field_names: Sequence[str] = ()

    @classmethod
    def of(cls, texts: Iterable[str], field_names: Sequence[str] = ()) -> Self:
        """Return the given strings as `Texts`, without a cache key.

        Each is a single text, unless a table's reader has joined it and `field_names` are given.
        """
        texts = list(texts)
        encoded = [text.encode(errors="replace") for text in texts]  # a lone surrogate becomes "?"
        values = np.frombuffer(b"".join(encoded), np.uint8)
        utf8 = Ragged.from_lengths(values, list(map(len, encoded)))
        seams = Seams.of(texts) if field_names else None
        return cls(utf8, np.arange(len(texts)), None, seams, field_names)

    @classmethod
    def of_fields(cls, rows: Iterable[Sequence[str]]) -> Self:
        """Return a text for each list of fields. A list of one string is a single text."""
        rows = list(rows)
        names = tuple(map(str, range(max(map(len, rows), default=0))))

        def joined(row: Sequence[str]) -> str:
            heading = Heading(names[: len(row)], are_named=True)
            return Joined.of([part or None for part in row], heading)

        return cls.of((row[0] if len(row) == 1 else joined(row) for row in rows), names)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[str]:
        values, offsets = self.utf8.values, self.utf8.offsets
        return (values[offsets[row] : offsets[row + 1]].tobytes().decode() for row in self.rows)

    def fields(self) -> Iterator[list[str]]:
        """Yield each text as a string for each of `field_names`, with "" for one that it lacks.

        A text that did not come in those fields is yielded whole, as a list of one string.
        """
        if self.seams is None:
            return ([text] for text in self)
        return self.seams.split(self, self.rows, self.field_names)

    def aligned_with(self, field_names: Sequence[str]) -> Self:
        """Return the same texts, to be divided into the fields of another training layout."""
        return replace(self, field_names=field_names)

    def take(self, rows: np.ndarray | slice) -> Self:
        """Return the texts at the indices `rows` of this selection, without copying any bytes."""
        return replace(self, rows=self.rows[rows])

    def whole(self) -> Self:
        """Return all the texts in the buffer, including those outside this selection."""
        return replace(self, rows=np.arange(len(self.utf8)))
