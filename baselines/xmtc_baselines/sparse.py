"""Sparse matrices as kernels see them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines.jit import VECTORISE, Float, Int, kernel

UNSEEN = -1


class Rows(NamedTuple):
    """A CSR matrix in one fixed set of types, so that each kernel is compiled once.

    Indices are unsigned because numba tests every signed index for Python's negative wrap-around.
    """

    indptr: np.ndarray  # int64
    indices: np.ndarray  # uint32
    data: np.ndarray  # float32
    width: int

    @classmethod
    def of(cls, matrix: csr_array) -> Self:
        """Shares the matrix's memory where it can. Read-only arrays are another type to numba."""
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
    return np.require(array, dtype, ["C_CONTIGUOUS", "WRITEABLE", "ENSUREARRAY"])


def offsets(lengths: np.ndarray) -> np.ndarray:
    """The `indptr` of rows that have these lengths."""
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def stack(parts: Sequence[Rows]) -> Rows:
    """The parts' rows, one part below the other."""
    indptrs, indices, data, widths = zip(*parts, strict=True)
    lengths = np.concatenate([indptr[1:] - indptr[:-1] for indptr in indptrs])
    return Rows(offsets(lengths), np.concatenate(indices), np.concatenate(data), widths[0])


def indicator(indptr: np.ndarray, indices: np.ndarray, width: int) -> csr_array:
    """The matrix that holds 1 at the given places."""
    ones = np.ones(len(indices), np.float32)
    return Rows(indptr, indices.astype(np.uint32), ones, width).to_scipy()


@kernel()
def span(indptr: np.ndarray, row: Int) -> range:
    """The positions of a row's entries."""
    return range(np.uint64(indptr[row]), np.uint64(indptr[row + 1]))


@kernel()
def submatrix(X: Rows, rows: np.ndarray, renumbered: np.ndarray) -> tuple[Rows, np.ndarray]:
    """Some rows of X without their empty columns, and the ids in X of the columns that are left.

    FeatureSpace come in order of first appearance. `renumbered` is scratch space: an int32 for each
    column of X, all UNSEEN before and after, so that the cost does not grow with X's width.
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
            new = renumbered[column] == UNSEEN  # too erratic to branch on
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
    """The given columns of X, as rows."""
    cursor = np.zeros(X.width, np.int64)
    for column in X.indices:
        cursor[column] += 1
    indptr = np.zeros(len(columns) + 1, np.int64)
    for j, column in enumerate(columns):
        indptr[j + 1] = indptr[j] + cursor[column]

    # Unwanted columns all write to one spare place at the end, which saves a branch.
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
    """X[row] . vector"""
    total = vector.dtype.type(0)
    for p in span(X.indptr, row):
        total += X.data[p] * vector[X.indices[p]]
    return total


@kernel()
def add_row(X: Rows, row: Int, scale: Float, vector: np.ndarray) -> None:
    """vector += scale * X[row]"""
    scale = vector.dtype.type(scale)
    for p in span(X.indptr, row):
        vector[X.indices[p]] += scale * X.data[p]


@kernel()
def product_row(A: Rows, row: Int, B: Rows, sums: np.ndarray, columns: np.ndarray) -> int:
    """Add A[row] @ B to `sums`, list its non-zero places in `columns`, and count them.

    No entry of A or B may be negative. `sums` must be all zero, and `columns` one longer.
    """
    size = 0
    for p in span(A.indptr, row):
        for q in span(B.indptr, np.int64(A.indices[p])):
            column, term = B.indices[q], A.data[p] * B.data[q]
            columns[size] = column
            size += (sums[column] == 0) & (term > 0)  # too erratic to branch on
            sums[column] += term
    return size


@kernel()
def paired_dots(A: Rows, a_rows: np.ndarray, B: Rows, b_rows: np.ndarray) -> np.ndarray:
    """A[a] . B[b] for each pair of rows. A[a] is unpacked once for each run of equal `a_rows`."""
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
