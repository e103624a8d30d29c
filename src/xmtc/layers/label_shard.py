"""This module computes the loss and top k of a linear layer that is split by label.

The method is that of Renee (Jain et al., 2023). Each process holds the weights of some labels, and
applies them to the documents of all processes. So the documents' features and their gradients
travel, but the weights and their gradients never do.
"""

from typing import Any

import torch
from torch import Tensor

from xmtc.layers import blockwise, distributed


class LabelShard:
    """A `LabelShard` has the `loss` and `top` of `blockwise`, for this process's share of a layer.

    Both are collective operations. Each process passes its own documents, of which it may have any
    number, and its own rows of the weights.

    Attributes:
        labels: The labels whose weights this process holds.
    """

    def __init__(self, n_labels: int) -> None:
        self.labels = distributed.share(n_labels)

    def loss(
        self, features: Tensor, weight: Tensor, bias: Tensor, target: Tensor, softmax: bool
    ) -> Tensor:
        """Return the whole layer's loss, averaged over the documents of all processes."""
        batches = distributed.gather_rows(features.detach().to(weight.dtype))
        own = _own_rows(batches)
        everyones = _Together.apply(features, torch.cat(batches), own)
        target = _stacked(target, own.start, len(everyones))
        part = blockwise.loss(everyones, weight, bias, target, softmax, self._in_layer())
        # The value is the sum over the shards, and the gradient is that of this shard's part.
        return (distributed.total(part.detach()) + (part - part.detach())) / len(everyones)

    def top(
        self, features: Tensor, weight: Tensor, bias: Tensor, k: int, softmax: bool
    ) -> tuple[Tensor, Tensor]:
        """Return the whole layer's best labels and their probabilities, for these documents."""
        batches = distributed.gather_rows(features.detach().to(weight.dtype))
        best = blockwise.top(torch.cat(batches), weight, bias, k, softmax, self._in_layer())
        return best[0][_own_rows(batches)], best[1][_own_rows(batches)]

    def _in_layer(self) -> blockwise.Shard:
        return blockwise.Shard(self.labels.start, _side_by_side)


class _Together(torch.autograd.Function):
    """This autograd function links a process's features to its rows in those of all processes."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, everyones: Tensor, own: slice) -> Tensor:
        ctx.own = own
        return everyones

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        # DDP will average the processes' gradients, whereas this loss needs their sum.
        return distributed.total(gradient)[ctx.own] * distributed.place()[1], None, None


def _own_rows(batches: list[Tensor]) -> slice:
    """Return where this process's batch lies when the batches of all processes are stacked."""
    rank = distributed.place()[0]
    start = sum(len(batch) for batch in batches[:rank])
    return slice(start, start + len(batches[rank]))


def _stacked(target: Tensor, first_row: int, n_rows: int) -> Tensor:
    """Return the sparse targets of all processes, in which this one's start at `first_row`."""
    rows, labels = target.indices()
    pairs = torch.cat(distributed.gather_rows(torch.stack([rows + first_row, labels], 1)))
    values, size = target.values().new_ones(len(pairs)), (n_rows, target.shape[1])
    return torch.sparse_coo_tensor(pairs.T, values, size, is_coalesced=True, check_invariants=False)


def _side_by_side(columns: Tensor) -> Tensor:
    return torch.cat(distributed.gather_rows(columns.T)).T
