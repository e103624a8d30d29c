"""Matrix products through oneDNN, which ships with PyTorch.

PyTorch's default library, MKL, leaves the widest vector units of AMD's CPUs unused and is then two
to five times slower. These products are most of a network's time on a CPU.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_IS_AVAILABLE = torch.backends.cpu.get_cpu_capability().startswith("AVX") and hasattr(
    torch.ops.mkldnn, "_linear_pointwise"
)


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear` for two-dimensional inputs."""
    is_plain = inputs.is_cpu and inputs.dtype == weight.dtype == torch.float32
    if _IS_AVAILABLE and is_plain and inputs.numel() and not torch.is_autocast_enabled("cpu"):
        return _Linear.apply(inputs, weight, bias)
    return F.linear(inputs, weight, bias)


class Linear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight, self.bias)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(inputs, weight)
        return _product(inputs, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        inputs, weight = ctx.saved_tensors
        d_bias = gradient.sum(0) if ctx.needs_input_grad[2] else None
        return _product(gradient, weight.T), _product(gradient.T, inputs.T), d_bias


def _product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
