"""This module holds an Adam that takes gradients as a table's rows, or as two factors."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from xmtc.layers import distributed, factored
from xmtc.layers.cpu import adam
from xmtc.layers.cpu.panels import to_panels


class LazyAdam(torch.optim.Adam):
    """`LazyAdam` is Adam for dense gradients, and `torch.optim.SparseAdam` for row-sparse ones.

    Both rules are in one optimiser, so that Lightning's automatic optimisation and gradient
    accumulation apply. `fused` chooses PyTorch's fused implementation for the dense gradients.

    With `takes_factors`, the output layer may hand over its gradient as two factors while a step
    runs its closure. Its weights then get Adam's usual step, but no `grad`.
    """

    def __init__(
        self, parameters: Iterable[Any], lr: float, fused: bool = True, takes_factors: bool = True
    ) -> None:
        super().__init__(parameters, lr=lr, fused=fused)
        self.takes_factors = takes_factors

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with factored.collecting(self._factorable() if self.takes_factors else ()) as factors:
            loss = closure() if closure else None
        set_aside = []  # PyTorch's Adam refuses sparse gradients, so they are hidden from it.
        for group in self.param_groups:
            for parameter in group["params"]:
                if pair := factors.get(parameter):
                    self._step_factors(parameter, group, pair)
                elif parameter.grad is not None and parameter.grad.is_sparse:
                    self._step_rows(parameter, group)
                    set_aside.append((parameter, parameter.grad))
                    parameter.grad = None
        super().step()
        for parameter, gradient in set_aside:
            parameter.grad = gradient
        return loss

    def _factorable(self) -> Iterator[Tensor]:
        """Yield the parameters that follow plain Adam, unless DDP must average their gradients."""
        for group in self.param_groups if distributed.place()[1] == 1 else ():
            if not (group["weight_decay"] or group["amsgrad"] or group["maximize"]):
                yield from group["params"]

    def _step_factors(
        self, parameter: Tensor, group: dict[str, Any], factors: factored.Factors
    ) -> None:
        arguments = self._advance(parameter, group, is_sparse=False)
        adam.step_product(*arguments, factors.errors.numpy(), to_panels(factors.inputs))

    def _step_rows(self, parameter: Tensor, group: dict[str, Any]) -> None:
        rows, values = _distinct_rows(parameter.grad)  # type: ignore[arg-type]
        adam.step_rows(
            *self._advance(parameter, group, is_sparse=True), rows.numpy(), values.numpy()
        )

    def _advance(
        self, parameter: Tensor, group: dict[str, Any], is_sparse: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, adam.Rule]:
        """Count a step, and return the weights, their two moments and the rule of that step."""
        state = self.state[parameter]
        if not state:
            moments = {name: torch.zeros_like(parameter) for name in ("exp_avg", "exp_avg_sq")}
            state.update(moments, step=torch.zeros(()))
        state["step"] += 1
        (beta1, beta2), step = group["betas"], int(state["step"])
        correction = math.sqrt(1 - beta2**step)
        rate = group["lr"] * correction / (1 - beta1**step)
        # PyTorch's Adam adds eps after the correction, and its SparseAdam before.
        eps = group["eps"] if is_sparse else group["eps"] * correction
        rule = adam.Rule(*np.array([rate, beta1, beta2, eps], np.float32))
        return (
            parameter.detach().numpy(),
            state["exp_avg"].numpy(),
            state["exp_avg_sq"].numpy(),
            rule,
        )


def clip_gradients(
    parameters: Iterable[Tensor], limit: float, by_value: bool, shards: Iterable[Tensor] = ()
) -> None:
    """Clip the gradients in place, either each value to `limit` or their total norm to `limit`.

    This does what PyTorch's `clip_grad_value_` and `clip_grad_norm_` do, but also accepts sparse
    gradients. `shards` are further parameters, with dense gradients, of which each process holds a
    different part. The norm counts the parts of all processes.
    """
    parameters, shards, values = list(parameters), list(shards), []
    factored.settle(parameters + shards)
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
