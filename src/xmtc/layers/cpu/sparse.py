"""This module multiplies a sparse matrix with a dense one.

It takes one panel of the dense matrix at a time. A panel fits in a core's cache, so its rows can be
read in any order at little cost.
"""

from typing import NamedTuple

import numpy as np
import torch
from numba import prange
from torch import Tensor

from xmtc.layers.cpu.panels import empty, to_panels
from xmtc.layers.cpu.strips import WIDTH, filled, load, store
from xmtc.layers.cpu.tasks import queue, share, take
from xmtc_baselines.jit import kernel


class Sparse(NamedTuple):
    """These are the arrays of a matrix in compressed sparse rows. A column may repeat in a row."""

    indptr: np.ndarray  # uint64
    indices: np.ndarray  # uint32
    values: np.ndarray  # float32


@kernel()
def transposed(sparse: Sparse, n_columns: int) -> Sparse:
    """Return the transpose of a matrix, by a counting sort of its entries."""
    places = np.zeros(n_columns + 2, np.uint64)
    for column in sparse.indices:
        places[column + 2] += 1
    for column in range(2, len(places)):
        places[column] += places[column - 1]
    rows, values = np.empty_like(sparse.indices), np.empty_like(sparse.values)
    for row in range(len(sparse.indptr) - 1):
        for entry in range(sparse.indptr[row], sparse.indptr[row + 1]):
            slot = sparse.indices[entry] + 1  # This place moves on to the start of the next column.
            place = places[slot]
            rows[place], values[place], places[slot] = (
                row,
                sparse.values[entry],
                place + np.uint64(1),
            )
    return Sparse(places[:-1], rows, values)


def sparse_product(sparse: Sparse, dense: Tensor) -> Tensor:
    """Return `sparse @ dense`."""
    panels = to_panels(dense)
    out = empty(len(sparse.indptr) - 1, dense.shape[1])
    _product(*sparse, panels, torch.get_num_threads(), out)
    return torch.from_numpy(out)


@kernel(parallel=True)
def _product(
    indptr: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    panels: np.ndarray,
    n_shares: int,
    out: np.ndarray,
) -> None:
    tasks = queue(len(panels) * n_shares)
    for _ in prange(len(panels) * n_shares):
        for task in take(tasks):
            panel, part = divmod(task, n_shares)
            table, (first, end) = panels[panel], share(part, n_shares, len(out))
            column, rest = panel * WIDTH, np.empty((1, WIDTH), np.float32)
            for row in range(first, end):
                total = filled(0)
                for entry in range(indptr[row], indptr[row + 1]):
                    total = total + values[entry] * load(table, indices[entry], 0)
                if column + WIDTH <= out.shape[1]:
                    store(out, row, column, total)
                else:
                    store(rest, 0, 0, total)
                    for at in range(out.shape[1] - column):
                        out[row, np.uint64(column + at)] = rest[0, at]
