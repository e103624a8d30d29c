"""This module holds an Adam that updates only the rows of a table that a batch used."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor

from xmtc.layers import distributed
from xmtc_baselines.jit import VECTORISE, kernel


class LazyAdam(torch.optim.Adam):
    """`LazyAdam` is Adam for dense gradients, and `torch.optim.SparseAdam` for row-sparse ones.

    Both rules are in one optimiser, so that Lightning's automatic optimisation and gradient
    accumulation apply. `fused` chooses PyTorch's fused implementation for the dense gradients.
    """

    def __init__(self, parameters: Iterable[Any], lr: float, fused: bool = True) -> None:
        super().__init__(parameters, lr=lr, fused=fused)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        set_aside = []  # PyTorch's Adam refuses sparse gradients, so they are hidden from it.
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None and parameter.grad.is_sparse:
                    self._step_rows(parameter, group)
                    set_aside.append((parameter, parameter.grad))
                    parameter.grad = None
        super().step()
        for parameter, gradient in set_aside:
            parameter.grad = gradient
        return loss

    def _step_rows(self, parameter: Tensor, group: dict[str, Any]) -> None:
        state = self.state[parameter]
        if not state:
            moments = {name: torch.zeros_like(parameter) for name in ("exp_avg", "exp_avg_sq")}
            state.update(moments, step=torch.zeros(()))
        state["step"] += 1
        (beta1, beta2), step = group["betas"], int(state["step"])
        rate = group["lr"] * math.sqrt(1 - beta2**step) / (1 - beta1**step)
        rows, values = _distinct_rows(parameter.grad)  # type: ignore[arg-type]
        tensors: tuple = (parameter.detach(), state["exp_avg"], state["exp_avg_sq"], rows, values)
        numbers = np.array([rate, beta1, beta2, group["eps"]], np.float32)
        _update_rows(*(tensor.numpy() for tensor in tensors), *numbers)


def clip_gradients(
    parameters: Iterable[Tensor], limit: float, by_value: bool, shards: Iterable[Tensor] = ()
) -> None:
    """Clip the gradients in place, either each value to `limit` or their total norm to `limit`.

    This does what PyTorch's `clip_grad_value_` and `clip_grad_norm_` do, but also accepts sparse
    gradients. `shards` are further parameters, with dense gradients, of which each process holds a
    different part. The norm counts the parts of all processes.
    """
    values = []
    for parameter in parameters:
        if parameter.grad is not None:
            if parameter.grad.is_sparse:
                parameter.grad = parameter.grad.coalesce()
            values.append(parameter.grad.values() if parameter.grad.is_sparse else parameter.grad)
    norm = torch.nn.utils.get_total_norm(values)
    if parts := [shard.grad for shard in shards if shard.grad is not None]:
        norm = (norm**2 + distributed.total(torch.nn.utils.get_total_norm(parts) ** 2)).sqrt()
    for value in values + parts:
        if by_value:
            value.clamp_(-limit, limit)
        else:
            value.mul_((limit / (norm + 1e-6)).clamp(max=1))


def _distinct_rows(gradient: Tensor) -> tuple[Tensor, Tensor]:
    """Return the row indices and the values of a sparse gradient, with repeated rows added up."""
    if not (gradient._indices()[0].diff() > 0).all():  # Accumulated batches can repeat a row.
        gradient = gradient.coalesce()
    return gradient._indices()[0], gradient._values().contiguous()


@kernel(parallel=True, fastmath=VECTORISE)
def _update_rows(
    weight: np.ndarray,
    mean: np.ndarray,
    square: np.ndarray,
    rows: np.ndarray,
    gradient: np.ndarray,
    rate: np.float32,
    beta1: np.float32,
    beta2: np.float32,
    eps: np.float32,
) -> None:
    """Take one Adam step in place on the given rows. `rate` includes the bias correction."""
    for i in prange(len(rows)):
        w, m, v, g = weight[rows[i]], mean[rows[i]], square[rows[i]], gradient[i]
        for d in range(len(w)):
            m[d] = g[d] + beta1 * (m[d] - g[d])
            v[d] = g[d] * g[d] + beta2 * (v[d] - g[d] * g[d])
            w[d] -= rate * m[d] / (np.sqrt(v[d]) + eps)
