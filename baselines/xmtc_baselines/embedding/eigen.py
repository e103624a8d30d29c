"""This module finds the leading eigenpairs of a symmetric matrix from matrix products alone."""

from collections.abc import Callable

import numpy as np

from xmtc_baselines.embedding.products import Operator

# A direction shorter than this fraction of its block's longest column is dropped as rounding error.
_NOISE = 1e-4


def eigenpairs(
    matrix: Operator, start: np.ndarray, count: int, passes: int, by: Callable = np.positive
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `count` leading eigenvalues, and their eigenvectors as columns.

    The result is the best approximation within the block Krylov space that `passes` products with
    the matrix generate from the columns of `start` (Musco and Musco, 2015). The memory needed is
    proportional to the size of `start` times `passes`.

    The leading eigenvalues are those for which `by(value)` is largest. Pass `np.abs` to rank them
    by magnitude.
    """
    basis = images = start[:, :0]
    block = start
    for _ in range(passes):
        block = _new_directions(block, basis)
        if not block.shape[1]:
            break
        basis, block = np.hstack([basis, block]), matrix(block)
        images = np.hstack([images, block])
    values, vectors = np.linalg.eigh((basis.T @ images).astype(np.float64))
    leading = np.argsort(-by(values), kind="stable")[:count]
    return values[leading].astype(np.float32), basis @ vectors[:, leading].astype(np.float32)


def _new_directions(block: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Return an orthonormal basis of the part of `block` that is orthogonal to `basis`.

    The columns of `basis` must be orthonormal.
    """
    for _ in range(2):  # the second round removes the rounding errors of the first
        floor = _NOISE**2 * np.square(block).sum(axis=0).max(initial=0)
        block = (block - basis @ (basis.T @ block)).astype(np.float64)
        squares, axes = np.linalg.eigh(block.T @ block)
        kept = squares > floor
        block = (block @ (axes[:, kept] / np.sqrt(squares[kept]))).astype(np.float32)
    return block
