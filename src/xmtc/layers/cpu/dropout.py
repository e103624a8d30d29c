"""This module applies dropout without storing a mask, which it derives from a random key.

PyTorch draws one random number after another, and that is the slowest part of its dropout. Hashing
each value's position with the key takes a few vector instructions.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor

from xmtc_baselines.jit import kernel, subroutine


def fast_dropout(inputs: Tensor, rate: float) -> Tensor:
    """Apply dropout to float32 values on a CPU. The key comes from PyTorch's generator."""
    return _Dropout.apply(inputs, rate, torch.randint(2**32, (2,)).numpy().astype(np.uint32))


class _Dropout(torch.autograd.Function):
    """This autograd function gives the values and their gradient the same mask."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, rate: float, key: np.ndarray) -> Tensor:
        ctx.mask = np.uint32(rate * 2**32), np.float32(1 / (1 - rate)), *key
        return _masked(inputs, ctx.mask)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _masked(gradient, ctx.mask), None, None


def _masked(values: Tensor, mask: tuple) -> Tensor:
    out = values.new_empty(values.shape)
    _mask(values.detach().contiguous().view(-1).numpy(), out.view(-1).numpy(), *mask)
    return out


@kernel(parallel=True)
def _mask(
    values: np.ndarray,
    out: np.ndarray,
    limit: np.uint32,
    scale: np.float32,
    first_key: np.uint32,
    second_key: np.uint32,
) -> None:
    for i in prange(len(values)):
        draw = _mixed(np.uint32(_mixed(np.uint32(np.uint32(i) ^ first_key)) ^ second_key))
        out[i] = values[i] * (scale if draw >= limit else np.float32(0))


@subroutine()
def _mixed(bits: np.uint32) -> np.uint32:
    """Scramble 32 bits. The multiplier is a prime near 2 ** 32 divided by the golden ratio."""
    bits = np.uint32(bits * np.uint32(0x9E3779B1))
    return np.uint32(np.uint32(bits ^ (bits >> np.uint32(15))) * np.uint32(0x9E3779B1))
