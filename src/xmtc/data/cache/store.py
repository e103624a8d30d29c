"""Arrays on disk that are written a block at a time and read back memory-mapped."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.sparse import csr_array

from xmtc.data.ragged import Ragged

_BLOCK_VALUES = 1 << 21


@dataclass(frozen=True)
class Store:
    """A folder of flat arrays. One that was never appended to is empty."""

    folder: Path

    def append(self, name: str, values: ArrayLike, dtype: DTypeLike) -> None:
        with (self.folder / name).open("ab") as file:
            file.write(np.ascontiguousarray(values, dtype).data)

    def read(self, name: str, dtype: DTypeLike) -> np.ndarray:
        path = self.folder / name
        if not path.exists() or not path.stat().st_size:
            return np.empty(0, dtype)
        # Copy-on-write: torch and numba get writable arrays, and the cache stays as it is.
        return np.asarray(np.memmap(path, dtype, mode="c"))

    def append_rows(self, name: str, rows: Ragged, dtype: DTypeLike = np.int32) -> None:
        self.append(f"{name}.values", rows.values, dtype)
        self.append(f"{name}.lengths", rows.lengths, np.int32)

    def read_rows(self, name: str, dtype: DTypeLike = np.int32) -> Ragged:
        lengths = self.read(f"{name}.lengths", np.int32)
        return Ragged.from_lengths(self.read(f"{name}.values", dtype), lengths)

    def append_matrix(self, name: str, matrix: csr_array) -> None:
        self.append_rows(name, Ragged(matrix.indices, matrix.indptr))
        self.append(f"{name}.data", matrix.data, np.float32)

    def read_matrix(self, name: str, width: int) -> csr_array:
        return self.read_rows(name).with_data(self.read(f"{name}.data", np.float32), width)


def in_blocks(rows: np.ndarray, lengths: np.ndarray) -> Iterator[np.ndarray]:
    """`rows` in consecutive runs whose `lengths` add up to a bounded size."""
    blocks = np.cumsum(lengths[rows]) // _BLOCK_VALUES
    yield from np.split(rows, np.flatnonzero(np.diff(blocks)) + 1)
