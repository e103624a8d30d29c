"""This module writes arrays to disk a block at a time, and reads them back memory-mapped."""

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
    """A `Store` is a folder of flat arrays, each in a raw binary file with the array's name.

    The files do not record their type, so an array must be read with the `dtype` that it was
    written with. An array that was never appended to is empty.
    """

    folder: Path

    def append(self, name: str, values: ArrayLike, dtype: DTypeLike) -> None:
        """Add `values` to the end of the array `name`."""
        with (self.folder / name).open("ab") as file:
            file.write(np.ascontiguousarray(values, dtype).data)

    def read(self, name: str, dtype: DTypeLike) -> np.ndarray:
        """Return the array `name`, memory-mapped."""
        path = self.folder / name
        if not path.exists() or not path.stat().st_size:
            return np.empty(0, dtype)
        # The map is copy-on-write, so torch and numba get writable arrays but no file can change.
        return np.asarray(np.memmap(path, dtype, mode="c"))

    def append_rows(self, name: str, rows: Ragged, dtype: DTypeLike = np.int32) -> None:
        """Add `rows` to the end of the ragged array `name`."""
        self.append(f"{name}.values", rows.values, dtype)
        self.append(f"{name}.lengths", rows.lengths, np.int32)

    def replace_rows(self, name: str, rows: Ragged) -> None:
        """Replace the ragged array `name` with `rows`, which must not be a view of its files."""
        for part in ("values", "lengths"):
            (self.folder / f"{name}.{part}").unlink()
        self.append_rows(name, rows)

    def read_rows(self, name: str, dtype: DTypeLike = np.int32) -> Ragged:
        """Return the ragged array `name`, with its values memory-mapped."""
        lengths = self.read(f"{name}.lengths", np.int32)
        return Ragged.from_lengths(self.read(f"{name}.values", dtype), lengths)

    def append_matrix(self, name: str, matrix: csr_array) -> None:
        """Add the rows of `matrix` to the end of the sparse matrix `name`."""
        self.append_rows(name, Ragged(matrix.indices, matrix.indptr))
        self.append(f"{name}.data", matrix.data, np.float32)

    def read_matrix(self, name: str, width: int) -> csr_array:
        """Return the sparse matrix `name` with `width` columns, with its entries memory-mapped."""
        return self.read_rows(name).with_data(self.read(f"{name}.data", np.float32), width)


def in_blocks(rows: np.ndarray, lengths: np.ndarray) -> Iterator[np.ndarray]:
    """Yield `rows` in consecutive blocks that are small enough to hold in memory.

    `lengths[row]` is the number of values in a row. A block has about `_BLOCK_VALUES` values.
    """
    blocks = np.cumsum(lengths[rows]) // _BLOCK_VALUES
    yield from np.split(rows, np.flatnonzero(np.diff(blocks)) + 1)
