"""This module multiplies sparse matrices with dense float32 matrices whose rows are embeddings."""

from collections.abc import Callable

import numpy as np

from xmtc_baselines.jit import VECTORISE, Float, kernel
from xmtc_baselines.parallel import Workers
from xmtc_baselines.sparse import Rows, span

# An operator represents a matrix A by the function that returns A @ B for a dense matrix B.
Operator = Callable[[np.ndarray], np.ndarray]

_ROWS_PER_JOB = 2048


def times(X: Rows, dense: np.ndarray, workers: Workers) -> np.ndarray:
    """Return X @ dense, computed in parallel."""
    dense = np.ascontiguousarray(dense, np.float32)
    out = np.zeros((len(X.indptr) - 1, dense.shape[1]), np.float32)
    blocks = workers.share(len(out), _ROWS_PER_JOB)
    workers.run(lambda block: _times(X, dense, block.start, block.stop, out), blocks)
    return out


def sampled_gram(pattern: Rows, Z: np.ndarray, workers: Workers) -> np.ndarray:
    """Return the entries of Z @ Z.T at the stored positions of `pattern`, in the same order."""
    Z, out = np.ascontiguousarray(Z, np.float32), np.empty(len(pattern.data), np.float32)
    blocks = workers.share(len(Z), _ROWS_PER_JOB)
    workers.run(lambda block: _sample(pattern, Z, block.start, block.stop, out), blocks)
    return out


def unit(Z: np.ndarray) -> np.ndarray:
    """Return Z with each row divided by its Euclidean length. Rows of zeros stay zero."""
    lengths = np.sqrt(np.square(Z, dtype=np.float64).sum(axis=1, keepdims=True))
    return (Z / np.where(lengths > 0, lengths, 1)).astype(np.float32)


@kernel(fastmath=VECTORISE, inline="always")
def inner(a: np.ndarray, b: np.ndarray) -> float:
    """Return the inner product of two dense vectors."""
    total = a.dtype.type(0)
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@kernel(fastmath=VECTORISE, inline="always")
def add_scaled(total: np.ndarray, scale: Float, vector: np.ndarray) -> None:
    """Add scale * vector to `total`, in place."""
    for k in range(len(total)):
        total[k] += scale * vector[k]


@kernel(fastmath=VECTORISE)
def _times(X: Rows, dense: np.ndarray, first: int, end: int, out: np.ndarray) -> None:
    for row in range(first, end):
        for p in span(X.indptr, row):
            add_scaled(out[row], X.data[p], dense[X.indices[p]])


@kernel(fastmath=VECTORISE)
def _sample(pattern: Rows, Z: np.ndarray, first: int, end: int, out: np.ndarray) -> None:
    for row in range(first, end):
        for p in span(pattern.indptr, row):
            out[p] = inner(Z[row], Z[pattern.indices[p]])
