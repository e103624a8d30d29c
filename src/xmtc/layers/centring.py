"""Centres a layer's inputs, which changes how the layer learns but not what it can compute."""

import torch
from torch import Tensor, nn

from xmtc.layers import distributed

_MOMENTUM = 0.1


class Centring(nn.Module):
    """Subtracts each input's running mean, a constant that the next layer's bias could absorb.

    What comes out of a ReLU is all positive. Adam then moves every weight of a unit the same way,
    hidden units die, and learning takes many times longer.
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
        if len(inputs) == 1:  # centred by itself, its gradient would be nothing
            return inputs - self.mean
        # The last term is zero, but centres the gradient too. Without it, earlier layers would keep
        # pushing a mean that is taken away again (as in batch renormalisation: Ioffe, 2017).
        return inputs - self.mean - (batch_mean - batch_mean.detach())
