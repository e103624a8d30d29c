"""This module multiplies matrices with oneDNN, which ships with PyTorch, where that is faster.

PyTorch's default library, MKL, does not use the widest vector units of AMD's CPUs, and is two to
five times slower on them. On Intel's it is the faster one. Inputs that do not suit oneDNN, such as
those on a GPU or under autocast, go to `F.linear`. oneDNN also multiplies 8-bit integers.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from xmtc.support.machine import hardware

_IS_AVAILABLE = torch.backends.cpu.get_cpu_capability().startswith("AVX") and hasattr(
    torch.ops.mkldnn, "_linear_pointwise"
)
_IS_FASTER = _IS_AVAILABLE and "Intel" not in hardware()["cpu"]
# A backward pass must transpose its operands for oneDNN, which does not pay without AVX-512.
_TRAINS_FASTER = torch.backends.cpu.get_cpu_capability() == "AVX512"


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `F.linear(inputs, weight, bias)` for two-dimensional inputs, with its gradient."""
    return (_Linear.apply if _suits_linear(inputs, weight) else F.linear)(inputs, weight, bias)


def product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return the same values as `linear`, for callers that need no gradient."""
    if _suits(inputs, weight):
        return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return F.linear(inputs, weight, bias)


def product_into(room: Tensor, inputs: Tensor, weight: Tensor) -> Tensor:
    """Return `product(inputs, weight)`, in `room` if the library can write to a given tensor."""
    if _suits(inputs, weight) or torch.is_autocast_enabled("cpu"):
        return product(inputs, weight)
    return torch.mm(inputs, weight.T, out=room)


def with_round_rows(matrix: Tensor, at_least: int = 0) -> Tensor:
    """Append `at_least` rows of zeros, and for oneDNN more, until their number is one of a few.

    oneDNN compiles a product for each shape and keeps it, which takes a megabyte or more.
    """
    n_rows = len(matrix) + at_least
    step = 1 << max(n_rows.bit_length() - 5, 4) if _suits_linear(matrix, matrix) else 1
    n_added = at_least + -n_rows % step
    return F.pad(matrix, (0, 0, 0, n_added)) if n_added else matrix


class Linear(nn.Linear):
    """This is an `nn.Linear` that multiplies with oneDNN where it can."""

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = linear(inputs.reshape(-1, self.in_features), self.weight, self.bias)
        return outputs.view(*inputs.shape[:-1], self.out_features)


class Int8Matrix:
    """An `Int8Matrix` is a linear layer's weight in 8-bit integers, with a scale for each output.

    A CPU without VNNI adds each two neighbouring products in 16 bits. The scales leave room for
    that, so every CPU gets the same results.

    Args:
        weight: The weight in float32, (outputs, inputs). The number of inputs must be even.

    Attributes:
        sums: The sum of each output's weights, as they were rounded.
    """

    def __init__(self, weight: Tensor) -> None:
        with_pairs = torch.cat([weight, weight[:, ::2] + weight[:, 1::2]], dim=1)
        self._scales = with_pairs.abs().amax(1).clamp(min=1e-12) / 127
        integers = (weight / self._scales[:, None]).round()
        self.sums = integers.sum(1) * self._scales
        self._zeros = torch.zeros(len(weight), dtype=torch.int64)
        self._packed = torch.ops.onednn.qlinear_prepack(integers.to(torch.int8), None)

    def product(self, inputs: Tensor) -> Tensor:
        """Return `inputs @ weight.T` in float32, for inputs that are unsigned bytes."""
        weight, as_float = (self._packed, self._scales, self._zeros), (1.0, 0, torch.float32)
        return torch.ops.onednn.qlinear_pointwise(
            inputs, 1.0, 0, *weight, None, *as_float, "none", [], ""
        )


@cache
def has_int8() -> bool:
    """Tell whether an `Int8Matrix` is fast on this CPU, and its products exact."""
    if not (_IS_AVAILABLE and hasattr(torch.ops.onednn, "qlinear_pointwise")):
        return False
    # One weight of each pair is the largest, so adding other pairs in 16 bits would overflow.
    places = torch.randint(2, (64, 32), generator=torch.Generator().manual_seed(0))
    matrix = Int8Matrix(F.one_hot(places).flatten(1).float())
    found = matrix.product(torch.full((64, 64), 255, dtype=torch.uint8))
    return torch.allclose(found, torch.tensor(32 * 255.0))


class _Linear(torch.autograd.Function):
    """This autograd function computes a linear layer and its gradients with `product`."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(inputs, weight)
        return product(inputs, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        inputs, weight = ctx.saved_tensors
        d_bias = gradient.sum(0) if ctx.needs_input_grad[2] else None
        return product(gradient, weight.T), product(gradient.T, inputs.T), d_bias


def _suits(inputs: Tensor, weight: Tensor) -> bool:
    """Tell whether oneDNN is the faster library and can multiply these two tensors."""
    is_plain = inputs.is_cpu and inputs.dtype == weight.dtype == torch.float32
    is_filled = inputs.numel() > 0 and weight.numel() > 0
    return _IS_FASTER and is_plain and is_filled and not torch.is_autocast_enabled("cpu")


def _suits_linear(inputs: Tensor, weight: Tensor) -> bool:
    """Tell whether oneDNN is the faster library for `linear`, with any backward pass."""
    return (_TRAINS_FASTER or not torch.is_grad_enabled()) and _suits(inputs, weight)
