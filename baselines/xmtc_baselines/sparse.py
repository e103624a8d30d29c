"""This module defines `Rows`, the sparse matrix type that kernels take, and operations on it."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines.jit import VECTORISE, Float, Int, kernel

UNSEEN = -1  # in a table that renumbers columns, the value of a column that has no number yet


class Rows(NamedTuple):
    """`Rows` is a CSR matrix with fixed array types, so that each kernel is compiled only once.

    The indices are unsigned because numba checks every signed index for a negative value, in order
    to wrap it around as Python does.
    """

    indptr: np.ndarray  # int64
    indices: np.ndarray  # uint32
    data: np.ndarray  # float32
    width: int  # the number of columns

    @classmethod
    def of(cls, matrix: csr_array) -> Self:
        """Convert a SciPy matrix, sharing its memory where the types allow.

        Read-only arrays are copied, because numba treats them as a different type and would compile
        each kernel again.
        """
        return cls(
            _plain(matrix.indptr, np.int64),
            _plain(matrix.indices, np.int32).view(np.uint32),
            _plain(matrix.data, np.float32),
            int(matrix.shape[1]),
        )

    def to_scipy(self) -> csr_array:
        # SciPy widens the indices to 64 bits unless both index arrays have 32.
        indptr = self.indptr.astype(np.int32) if self.indptr[-1] < 2**31 else self.indptr
        shape = (len(indptr) - 1, self.width)
        return csr_array((self.data, self.indices.view(np.int32), indptr), shape=shape)


def _plain(array: np.ndarray, dtype: type) -> np.ndarray:
    """Return the array as kernels take it: contiguous, writable and of this type."""
    return np.require(array, dtype, ["C_CONTIGUOUS", "WRITEABLE", "ENSUREARRAY"])


def offsets(lengths: np.ndarray) -> np.ndarray:
    """Return the CSR `indptr` for rows of the given lengths."""
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def stack(parts: Sequence[Rows]) -> Rows:
    """Stack the matrices vertically. They must have the same width."""
    indptrs, indices, data, widths = zip(*parts, strict=True)
    lengths = np.concatenate([indptr[1:] - indptr[:-1] for indptr in indptrs])
    return Rows(offsets(lengths), np.concatenate(indices), np.concatenate(data), widths[0])


def indicator(indptr: np.ndarray, indices: np.ndarray, width: int) -> csr_array:
    """Return the CSR matrix that has the given `indptr` and `indices`, and 1 in every entry."""
    ones = np.ones(len(indices), np.float32)
    return Rows(indptr, indices.astype(np.uint32), ones, width).to_scipy()


@kernel()
def span(indptr: np.ndarray, row: Int) -> range:
    """Return the range of positions that a row's entries take in `indices` and `data`."""
    return range(np.uint64(indptr[row]), np.uint64(indptr[row + 1]))


@kernel()
def submatrix(X: Rows, rows: np.ndarray, renumbered: np.ndarray) -> tuple[Rows, np.ndarray]:
    """Return the given rows of X without their empty columns, and the remaining columns' ids in X.

    The columns are renumbered in order of first appearance. `renumbered` is scratch space with one
    int32 for each column of X. It must be all UNSEEN on entry, and is all UNSEEN again on return. A
    caller can thus reuse it, so that the cost of a call does not grow with the width of X.
    """
    indptr = np.zeros(len(rows) + 1, np.int64)
    for i, row in enumerate(rows):
        indptr[i + 1] = indptr[i] + X.indptr[row + 1] - X.indptr[row]
    indices = np.empty(indptr[-1], np.uint32)
    data = np.empty(indptr[-1], np.float32)
    columns = np.empty(min(indptr[-1], X.width) + 1, np.uint32)
    width = filled = 0
    for row in rows:
        for p in span(X.indptr, row):
            column = X.indices[p]
            new = renumbered[column] == UNSEEN  # a branch would often be mispredicted
            indices[filled] = renumbered[column] = renumbered[column] + new * (width - UNSEEN)
            data[filled] = X.data[p]
            columns[width] = column
            width += new
            filled += 1
    for column in columns[:width]:
        renumbered[column] = UNSEEN
    return Rows(indptr, indices, data, width), columns[:width]


@kernel()
def transpose(X: Rows, columns: np.ndarray) -> Rows:
    """Return the transpose of X[:, columns]."""
    cursor = np.zeros(X.width, np.int64)
    for column in X.indices:
        cursor[column] += 1
    indptr = np.zeros(len(columns) + 1, np.int64)
    for j, column in enumerate(columns):
        indptr[j + 1] = indptr[j] + cursor[column]

    # Entries of the other columns are all written to one spare slot at the end, to avoid a branch.
    size = indptr[-1]
    cursor[:] = size
    for j, column in enumerate(columns):
        cursor[column] = indptr[j]
    indices = np.empty(size + 1, np.uint32)
    data = np.empty(size + 1, np.float32)
    for row in range(len(X.indptr) - 1):
        for p in span(X.indptr, row):
            place = cursor[X.indices[p]]
            indices[place], data[place] = row, X.data[p]
            cursor[X.indices[p]] += place < size
    return Rows(indptr, indices[:size], data[:size], len(X.indptr) - 1)


@kernel(fastmath=VECTORISE)
def dot(X: Rows, row: Int, vector: np.ndarray) -> float:
    """Return the inner product of X[row] and a dense vector."""
    total = vector.dtype.type(0)
    for p in span(X.indptr, row):
        total += X.data[p] * vector[X.indices[p]]
    return total


@kernel()
def add_row(X: Rows, row: Int, scale: Float, vector: np.ndarray) -> None:
    """Add scale * X[row] to a dense vector, in place."""
    scale = vector.dtype.type(scale)
    for p in span(X.indptr, row):
        vector[X.indices[p]] += scale * X.data[p]


@kernel()
def product_row(A: Rows, row: Int, B: Rows, sums: np.ndarray, columns: np.ndarray) -> int:
    """Compute A[row] @ B into `sums`, and return the number of its non-zero entries.

    The indices of those entries are written to the start of `columns`. No entry of A or B may be
    negative. `sums` must be all zero on entry, and `columns` must be one element longer than
    `sums`.
    """
    size = 0
    for p in span(A.indptr, row):
        for q in span(B.indptr, np.int64(A.indices[p])):
            column, term = B.indices[q], A.data[p] * B.data[q]
            columns[size] = column
            size += (sums[column] == 0) & (term > 0)  # a branch would often be mispredicted
            sums[column] += term
    return size


@kernel()
def paired_dots(A: Rows, a_rows: np.ndarray, B: Rows, b_rows: np.ndarray) -> np.ndarray:
    """Return the inner product of A[a] and B[b] for each pair (a, b) of `a_rows` and `b_rows`.

    A[a] is expanded to a dense vector once for each run of equal values in `a_rows`, so the
    function is fastest when `a_rows` is sorted.
    """
    products = np.empty(len(a_rows), np.float32)
    unpacked = np.zeros(A.width, np.float32)
    for pair, a in enumerate(a_rows):
        if pair == 0 or a != a_rows[pair - 1]:
            add_row(A, a, 1.0, unpacked)
        products[pair] = dot(B, b_rows[pair], unpacked)
        if pair + 1 < len(a_rows) and a != a_rows[pair + 1]:
            for p in span(A.indptr, a):
                unpacked[A.indices[p]] = 0
    return products
