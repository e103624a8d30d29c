"""These are the collective operations of a job that trains in several processes.

Every rank must call them in the same order. In a single process they communicate nothing.
"""

from collections.abc import Iterable
from typing import Any

import torch.distributed as dist
from torch import Tensor


def place() -> tuple[int, int]:
    """Return this process's rank and the number of processes (the world size)."""
    is_distributed = dist.is_available() and dist.is_initialized()
    return (dist.get_rank(), dist.get_world_size()) if is_distributed else (0, 1)


def mean(tensor: Tensor) -> Tensor:
    """Return the element-wise mean of `tensor` over all ranks."""
    if (count := place()[1]) > 1:
        tensor = tensor / count
        dist.all_reduce(tensor)
    return tensor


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
