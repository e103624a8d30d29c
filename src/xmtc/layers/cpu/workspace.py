"""This module lends out the same memory in every step, for a large matrix that lives briefly.

The C library gives a large block back to the system when it is freed, and the system must then
clear new pages for the next step.
"""

import threading

import torch
from torch import Tensor

from xmtc.layers.cpu.panels import empty

_MOST_KEPT = 1 << 25  # in floats

_kept = threading.local()


def workspace(n_rows: int, n_columns: int) -> Tensor:
    """Return an uninitialised matrix of floats, which lasts until this thread's next call."""
    size = n_rows * n_columns
    if size > _MOST_KEPT:
        return torch.from_numpy(empty(n_rows, n_columns))
    if not hasattr(_kept, "memory"):
        _kept.memory = empty(_MOST_KEPT)  # Only the pages that are used take up memory.
    return torch.from_numpy(_kept.memory[:size].reshape(n_rows, n_columns))
