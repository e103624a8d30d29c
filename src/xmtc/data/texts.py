"""Documents' texts as they were written, kept as UTF-8 and decoded when asked for."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from xmtc.data.ragged import Ragged


@dataclass(frozen=True)
class Texts:
    """Some of the rows of `utf8`.

    Attributes:
        key: Stands for the whole of `utf8`, where that is worth caching things by.
    """

    utf8: Ragged
    rows: np.ndarray
    key: str | None = None

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        encoded = [text.encode(errors="replace") for text in texts]  # a lone surrogate becomes "?"
        values = np.frombuffer(b"".join(encoded), np.uint8)
        return cls(Ragged.from_lengths(values, list(map(len, encoded))), np.arange(len(encoded)))

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[str]:
        values, offsets = self.utf8.values, self.utf8.offsets
        return (values[offsets[row] : offsets[row + 1]].tobytes().decode() for row in self.rows)

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, rows=self.rows[rows])

    def whole(self) -> Self:
        return replace(self, rows=np.arange(len(self.utf8)))
