"""What the processes of one job do together. For a single process, each of these is a no-op."""

from collections.abc import Iterable
from typing import Any

import torch.distributed as dist
from torch import Tensor


def place() -> tuple[int, int]:
    """This process's rank, and the number of processes."""
    is_shared = dist.is_available() and dist.is_initialized()
    return (dist.get_rank(), dist.get_world_size()) if is_shared else (0, 1)


def mean(tensor: Tensor) -> Tensor:
    if (count := place()[1]) > 1:
        tensor = tensor / count
        dist.all_reduce(tensor)
    return tensor


def gather(value: Any) -> list[Any]:
    """Every process's value, by rank."""
    values = [value] * place()[1]
    if len(values) > 1:
        dist.all_gather_object(values, value)
    return values


def follow_first(tensors: Iterable[Tensor]) -> None:
    """Overwrite the tensors with those of rank 0."""
    if place()[1] > 1:
        for tensor in tensors:
            dist.broadcast(tensor, src=0)
