"""This module holds the networks' dropout."""

import torch
from torch import Tensor, nn

from xmtc.layers.cpu.dropout import fast_dropout


class Dropout(nn.Dropout):
    """This is an `nn.Dropout` that draws its mask faster on a CPU. Its rate must be below 1."""

    def forward(self, inputs: Tensor) -> Tensor:
        if self.training and self.p and inputs.is_cpu and inputs.dtype == torch.float32:
            return fast_dropout(inputs, self.p)
        return super().forward(inputs)
