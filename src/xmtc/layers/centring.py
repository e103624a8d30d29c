"""This module centres a layer's inputs, which changes how it learns, not what it can compute."""

import torch
from torch import Tensor, nn

from xmtc.layers import distributed

_MOMENTUM = 0.1


class Centring(nn.Module):
    """A `Centring` layer subtracts the running mean of each input.

    After training the mean is a constant, which the next layer's bias could absorb. During training
    it matters, because a ReLU's outputs are never negative. Without centring, Adam moves all the
    weights of a unit in the same direction, hidden units die, and learning takes many times longer.
    """

    mean: Tensor
    n_batches: Tensor

    def __init__(self, n_inputs: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(n_inputs))
        self.register_buffer("n_batches", torch.zeros((), dtype=torch.int64))

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.training:
            return inputs - self.mean
        batch_mean = inputs.mean(0, dtype=self.mean.dtype)
        self.n_batches += 1
        share = (1 / self.n_batches).clamp(min=_MOMENTUM).to(self.mean.dtype)
        self.mean.lerp_(distributed.mean(batch_mean.detach()), share)
        if len(inputs) == 1:  # Centring the gradient of a single document would make it zero.
            return inputs - self.mean
        # The last term has the value zero, but it centres the gradient too, as batch
        # renormalisation does (Ioffe, 2017). Without it, the earlier layers would keep shifting a
        # mean that this layer then subtracts again.
        return inputs - self.mean - (batch_mean - batch_mean.detach())
