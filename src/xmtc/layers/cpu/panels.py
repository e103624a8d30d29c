"""This module multiplies small matrices inside a kernel, which can then use the result at once.

The right-hand matrix is cut into *panels* of one strip's width, each of which is contiguous. The
left-hand one is read where it lies, so a large matrix of weights is never copied. That copy is what
makes a library's product slow when the other side is only a batch of documents.
"""

import numpy as np
import torch
from torch import Tensor

from xmtc.layers.cpu.strips import WIDTH, filled, load, prefetch, store
from xmtc.layers.cpu.tasks import share
from xmtc_baselines.jit import subroutine

TILE = 6  # `multiply` computes this many rows at once, so multiples of it waste no work.
_LINE = 16  # the number of floats in a cache line


def padded(n: int) -> int:
    """Round `n` up to a whole number of strips."""
    return -(-n // WIDTH) * WIDTH


def empty(*shape: int) -> np.ndarray:
    """Return an uninitialised array of floats. Unlike NumPy's, it starts on a cache line."""
    return torch.empty(shape, dtype=torch.float32).numpy()


def to_panels(matrix: Tensor) -> np.ndarray:
    """Return a matrix's panels, (panels, rows, WIDTH). Zeros fill up the last one."""
    matrix, (n_whole, rest) = matrix.detach(), divmod(matrix.shape[1], WIDTH)
    panels = matrix.new_empty(n_whole + bool(rest), len(matrix), WIDTH)
    panels[:n_whole] = matrix[:, : n_whole * WIDTH].unflatten(1, (n_whole, WIDTH)).transpose(0, 1)
    if rest:
        panels[-1, :, :rest], panels[-1, :, rest:] = matrix[:, -rest:], 0
    return panels.numpy()


def from_panels(panels: np.ndarray, n_columns: int) -> Tensor:
    """Return the matrix that has these panels. Its rows may have gaps between them."""
    return torch.from_numpy(panels).transpose(0, 1).flatten(1)[:, :n_columns]


@subroutine()
def multiply(
    left: np.ndarray,
    panel: np.ndarray,
    out: np.ndarray,
    adds: bool,
    later: tuple[np.ndarray, ...],
    turn: int,
    n_turns: int,
) -> None:
    """Write `left @ panel` to the first strip of each row of `out`, or add it if `adds` is true.

    Meanwhile the processor fetches `later`, which are equally large contiguous matrices that the
    caller will need next. That is spread over `n_turns` calls, of which this is number `turn`.
    """
    ahead, end = share(turn, n_turns, later[0].size)
    pace = min((end - ahead) * TILE // (len(left) * len(panel)) + 1, _LINE)
    last = len(left) - 1
    for r0 in range(0, len(left), TILE):
        # A tile that overhangs the end computes the last row several times.
        r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
        r4, r5 = min(r0 + 4, last), min(r0 + 5, last)
        s0 = s1 = s2 = s3 = s4 = s5 = filled(0)
        if adds:
            s0, s1, s2 = load(out, r0, 0), load(out, r1, 0), load(out, r2, 0)
            s3, s4, s5 = load(out, r3, 0), load(out, r4, 0), load(out, r5, 0)
        for k in range(len(panel)):
            for matrix in later:
                prefetch(matrix, 0, ahead)
            ahead += pace
            strip = load(panel, k, 0)
            s0, s1, s2 = (
                s0 + left[r0, k] * strip,
                s1 + left[r1, k] * strip,
                s2 + left[r2, k] * strip,
            )
            s3, s4, s5 = (
                s3 + left[r3, k] * strip,
                s4 + left[r4, k] * strip,
                s5 + left[r5, k] * strip,
            )
        store(out, r0, 0, s0)
        store(out, r1, 0, s1)
        store(out, r2, 0, s2)
        store(out, r3, 0, s3)
        store(out, r4, 0, s4)
        store(out, r5, 0, s5)
