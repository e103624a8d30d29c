"""This module lets a large layer hand its weights' gradient to the optimiser as two factors.

A linear layer's gradient is the product of two thin matrices. An optimiser that multiplies them a
few rows at a time never writes the gradient to memory, and never reads it back.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from torch import Tensor

from xmtc.layers.onednn import product


class Factors(NamedTuple):
    """These are the factors of a gradient, (outputs, documents) and (documents, inputs)."""

    errors: Tensor
    inputs: Tensor

    def multiplied(self) -> Tensor:
        return product(self.errors, self.inputs.T)


# It holds the weights whose factors are wanted, each with those that have been handed over.
_WANTED: ContextVar[dict[Tensor, Factors | None]] = ContextVar("wanted")


@contextmanager
def collecting(weights: Iterable[Tensor]) -> Iterator[dict[Tensor, Factors | None]]:
    """Collect the factors that backward passes in this block offer for these weights.

    After the block, a weight with factors has no other gradient: if it got one too, they have been
    multiplied and added to that.
    """
    collected: dict[Tensor, Factors | None] = dict.fromkeys(weights)
    token = _WANTED.set(collected)
    try:
        yield collected
        settle(weight for weight in collected if weight.grad is not None)
    finally:
        _WANTED.reset(token)


def offer(weight: Tensor, factors: Factors) -> Tensor | None:
    """Return the gradient for a backward pass to return, which is None if its factors are taken."""
    wanted = _WANTED.get({})
    if weight not in wanted or wanted[weight]:
        return factors.multiplied()
    wanted[weight] = factors
    return None


def settle(weights: Iterable[Tensor]) -> None:
    """Turn the factors that have been collected for these weights into ordinary gradients."""
    wanted = _WANTED.get({})
    for weight in weights:
        if factors := wanted.get(weight):
            gradient, wanted[weight] = factors.multiplied(), None
            weight.grad = gradient if weight.grad is None else gradient.add_(weight.grad)
