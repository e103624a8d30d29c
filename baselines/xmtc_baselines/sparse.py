"""This module defines `Rows`, the sparse matrix type that kernels take, and operations on it.

The operations on one row are compiled with `_nrt=False`, as are such helpers elsewhere. numba then
does not count the references to their arrays, which would take longer than a short row does.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines.jit import Float, Int, kernel

UNSEEN = -1  # in a table that renumbers columns, the value of a column that has no number yet
_REACHED = np.float32(1e-37)  # stands for a sum that came to zero, as opposed to one without terms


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


@kernel(_nrt=False)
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
    width = filled = np.uint64(0)
    for row in rows:
        for p in span(X.indptr, row):
            column = X.indices[p]
            new = renumbered[column] == UNSEEN
            number = np.int32(width) if new else renumbered[column]
            indices[filled] = renumbered[column] = number
            data[filled], columns[width] = X.data[p], column
            width += np.uint64(new)  # a branch would often be mispredicted
            filled += np.uint64(1)
    for column in columns[:width]:
        renumbered[column] = UNSEEN
    return Rows(indptr, indices, data, len(columns[:width])), columns[:width]


@kernel(fastmath={"contract"}, _nrt=False)
def dot(X: Rows, row: Int, vector: np.ndarray) -> float:
    """Return the inner product of X[row] and a dense vector.

    Two sums run side by side. Left to vectorise one sum, LLVM would use the processor's gather
    instructions, which are slower.
    """
    even = odd = vector.dtype.type(0)
    p, end, one = np.uint64(X.indptr[row]), np.uint64(X.indptr[row + 1]), np.uint64(1)
    while p + one < end:
        even += X.data[p] * vector[X.indices[p]]
        odd += X.data[p + one] * vector[X.indices[p + one]]
        p += one + one
    if p < end:
        even += X.data[p] * vector[X.indices[p]]
    return even + odd


@kernel(_nrt=False)
def add_row(X: Rows, row: Int, scale: Float, vector: np.ndarray) -> None:
    """Add scale * X[row] to a dense vector, in place."""
    scale = vector.dtype.type(scale)
    for p in span(X.indptr, row):
        vector[X.indices[p]] += scale * X.data[p]


@kernel(_nrt=False)
def product_row(A: Rows, row: Int, B: Rows, sums: np.ndarray, columns: np.ndarray) -> Int:
    """Compute A[row] @ B into `sums`, and return the number of entries that it reached.

    The indices of those entries are written to the start of `columns`. `sums` must be all zero on
    entry, and `columns` must be one element longer than `sums`.
    """
    size = np.uint64(0)
    for p in span(A.indptr, row):
        factor = A.data[p]
        for q in span(B.indptr, np.int64(A.indices[p])):
            column = B.indices[q]
            old = sums[column]
            new = old + factor * B.data[q]
            columns[size], sums[column] = column, new if new != 0 else _REACHED
            size += np.uint64(old == 0)  # a branch would often be mispredicted
    return np.int64(size)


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
