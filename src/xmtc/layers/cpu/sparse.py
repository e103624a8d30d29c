"""This module multiplies a sparse matrix with a dense one.

It takes one panel of the dense matrix at a time. A panel fits in a core's cache, so its rows can be
read in any order at little cost.
"""

import numpy as np
import torch
from numba import prange
from scipy.sparse import csr_array
from torch import Tensor

from xmtc.layers.cpu.panels import empty, to_panels
from xmtc.layers.cpu.strips import WIDTH, filled, load, store
from xmtc.layers.cpu.tasks import queue, share, take
from xmtc_baselines.jit import kernel


def sparse_product(sparse: csr_array, dense: Tensor) -> Tensor:
    """Return `sparse @ dense`. The rows of the result may have gaps between them."""
    panels = to_panels(dense)
    out = empty(sparse.shape[0], len(panels) * WIDTH)
    indptr, indices = sparse.indptr.astype(np.int64), sparse.indices.astype(np.int32, copy=False)
    _product(indptr, indices, sparse.data, panels, torch.get_num_threads(), out)
    return torch.from_numpy(out)[:, : dense.shape[1]]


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
            for row in range(first, end):
                total = filled(0)
                for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                    total = total + values[entry] * load(table, indices[entry], 0)
                store(out, row, panel * WIDTH, total)
