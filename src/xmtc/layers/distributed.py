"""These are the collective operations of a job that trains in several processes.

Every rank must call them in the same order. In a single process they communicate nothing.
"""

from collections.abc import Iterable
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor


def place() -> tuple[int, int]:
    """Return this process's rank and the number of processes (the world size)."""
    is_distributed = dist.is_available() and dist.is_initialized()
    return (dist.get_rank(), dist.get_world_size()) if is_distributed else (0, 1)


def total(tensor: Tensor) -> Tensor:
    """Return the element-wise sum of `tensor` over all ranks."""
    if place()[1] > 1:
        tensor = tensor.clone(memory_format=torch.contiguous_format)
        dist.all_reduce(tensor)
    return tensor


def mean(tensor: Tensor) -> Tensor:
    """Return the element-wise mean of `tensor` over all ranks."""
    return total(tensor / place()[1])


def gather(value: Any) -> list[Any]:
    """Return the `value` of every process, in the order of their ranks."""
    values = [value] * place()[1]
    if len(values) > 1:
        dist.all_gather_object(values, value)
    return values


def follow_first(tensors: Iterable[Tensor]) -> None:
    """Overwrite the tensors in place with those of rank 0."""
    if place()[1] > 1:
        for tensor in tensors:
            dist.broadcast(tensor, src=0)
