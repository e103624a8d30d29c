"""The leading eigenpairs of a symmetric matrix that is known only by its products."""

from collections.abc import Callable

import numpy as np

from xmtc_baselines.embedding.products import Operator

_NOISE = 1e-4  # a direction this much shorter than its block is rounding error


def eigenpairs(
    matrix: Operator, start: np.ndarray, count: int, passes: int, by: Callable = np.positive
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` values that are largest `by` some function, and their vectors as columns.

    They are the best within the block Krylov space of `start`, after `passes` products with the
    matrix (Musco and Musco, 2015). Memory is rows x columns of `start` x passes.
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
    """Orthonormal columns for what `block` adds to the span of the orthonormal `basis`."""
    for _ in range(2):  # the second round removes the rounding errors of the first
        floor = _NOISE**2 * np.square(block).sum(axis=0).max(initial=0)
        block = (block - basis @ (basis.T @ block)).astype(np.float64)
        squares, axes = np.linalg.eigh(block.T @ block)
        kept = squares > floor
        block = (block @ (axes[:, kept] / np.sqrt(squares[kept]))).astype(np.float32)
    return block
