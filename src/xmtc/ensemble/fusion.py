"""From the evidence for a label to its probability."""

from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.special import expit
from torch.nn import functional as F

from xmtc.errors import require

_STEPS = 200
_UNLIKELY_KEPT = 0.1  # the share of the plainly false candidates that the hidden layer learns from


class Fusion(NamedTuple):
    """A logistic regression on standardised signals, plus one small hidden layer."""

    mean: np.ndarray
    spread: np.ndarray
    direct: np.ndarray  # (signals,)
    bias: np.ndarray  # (1,)
    inner: np.ndarray  # (signals, hidden)
    inner_bias: np.ndarray  # (hidden,)
    outer: np.ndarray  # (hidden,)

    @classmethod
    def fit(
        cls, signals: np.ndarray, is_true: np.ndarray, hidden: int, penalty: float, seed: int
    ) -> Self:
        """`penalty` weighs the squared weights against the summed loss: it fades as data grows."""
        is_valid = isinstance(penalty, int | float) and penalty > 0
        require(is_valid, f"model.penalty must be a number above 0, got {penalty!r}")
        mean, spread = signals.mean(axis=0), signals.std(axis=0).clip(1e-3)
        inputs, random = (signals - mean) / spread, np.random.default_rng(seed)
        weights = np.ones(len(inputs), np.float32)
        fusion = cls(mean, spread, *_learn(inputs, is_true, weights, 0, penalty, random))
        if not hidden:
            return fusion
        is_plain = ~is_true & (fusion(signals) < 0.01)
        kept = ~is_plain | (random.random(len(inputs)) < _UNLIKELY_KEPT)
        weights[is_plain] = 1 / _UNLIKELY_KEPT
        examples = inputs[kept], is_true[kept], weights[kept]
        return cls(mean, spread, *_learn(*examples, hidden, penalty, random))

    def __call__(self, signals: np.ndarray) -> np.ndarray:
        inputs = ((signals - self.mean) / self.spread).astype(np.float64)
        bent = np.tanh(inputs @ self.inner + self.inner_bias) @ self.outer
        return expit(inputs @ self.direct + self.bias + bent)


def _learn(
    inputs: np.ndarray,
    is_true: np.ndarray,
    weights: np.ndarray,
    hidden: int,
    penalty: float,
    random: np.random.Generator,
) -> list[np.ndarray]:
    """`Fusion`'s weights, by L-BFGS."""
    x, y, w = (torch.from_numpy(array).float() for array in (inputs, is_true, weights))
    n = x.shape[1]
    starts = [np.zeros(n), np.zeros(1), random.normal(0, n**-0.5, (n, hidden))]
    starts += [np.zeros(hidden), random.normal(0, 0.1, hidden)]
    parameters = [torch.tensor(start, dtype=torch.float32, requires_grad=True) for start in starts]
    direct, bias, inner, inner_bias, outer = parameters
    optimiser = torch.optim.LBFGS(
        parameters, max_iter=_STEPS, history_size=20, line_search_fn="strong_wolfe"
    )

    def objective() -> torch.Tensor:
        optimiser.zero_grad()
        logits = x @ direct + bias + torch.addmm(inner_bias, x, inner).tanh() @ outer
        loss = F.binary_cross_entropy_with_logits(logits, y, w, reduction="sum")
        loss = loss + penalty * sum(part.square().sum() for part in (direct, inner, outer))
        loss = loss / y.sum().clamp(min=1)
        loss.backward()
        return loss

    optimiser.step(objective)
    return [parameter.detach().numpy() for parameter in parameters]
