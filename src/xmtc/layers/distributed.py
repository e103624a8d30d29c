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


def gather_rows(tensor: Tensor) -> list[Tensor]:
    """Return the `tensor` of every process, in the order of their ranks.

    The tensors may differ in their number of rows, which may be 0.
    """
    sizes = _gather_equal(torch.tensor([len(tensor)], device=tensor.device))
    lengths = torch.cat(sizes).tolist()
    padded = tensor.new_zeros(max(lengths), *tensor.shape[1:])
    padded[: len(tensor)] = tensor
    return [part[:length] for part, length in zip(_gather_equal(padded), lengths, strict=True)]


def share(n_rows: int, rank: int | None = None) -> slice:
    """Return the rows that `rank`, or else this process, holds of `n_rows` split evenly."""
    own, count = place()
    rank = own if rank is None else rank
    return slice(n_rows * rank // count, n_rows * (rank + 1) // count)


def collect_shares(rows: Tensor) -> Tensor | None:
    """Join the ranks' shares of a tensor in rank 0's main memory. The other ranks get None.

    The shares arrive one at a time, so no device needs room for the whole tensor.
    """
    n_rows = int(total(torch.tensor(len(rows), device=rows.device)))
    rank, count = place()
    if rank > 0:
        dist.send(rows, dst=0)
        return None
    whole = rows.new_empty(n_rows, *rows.shape[1:], device="cpu")
    whole[share(n_rows)] = rows
    for sender in range(1, count):
        arriving = whole[share(n_rows, sender)].to(rows.device)
        dist.recv(arriving, src=sender)
        whole[share(n_rows, sender)] = arriving
    return whole


def deal_shares(whole: Tensor | None, rows: Tensor) -> None:
    """Overwrite each rank's `rows` with its share of `whole`, which rank 0 alone must give."""
    if whole is None:
        dist.recv(rows, src=0)
        return
    rows.copy_(whole[share(len(whole))])
    for receiver in range(1, place()[1]):
        dist.send(whole[share(len(whole), receiver)].to(rows), dst=receiver)


def _gather_equal(tensor: Tensor) -> list[Tensor]:
    if (count := place()[1]) == 1:
        return [tensor]
    tensors = [torch.empty_like(tensor) for _ in range(count)]
    dist.all_gather(tensors, tensor)
    return tensors
