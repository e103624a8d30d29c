"""The fusion turns a candidate label's signals (its input features) into a probability."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

_STEPS = 200
# The fit with the hidden layer keeps only this share of the false candidates to which plain
# logistic regression gives less than 1%. It weights them up to make up for the rest.
_UNLIKELY_KEPT = 0.1
# A signal counts as varying by at least this share of its mean. One that is nearly constant may
# still shift with the number of training documents, and would then outweigh all the others.
_LEAST_SPREAD = 0.05


class Fusion(NamedTuple):
    """A `Fusion` is a logistic regression on standardised signals, plus one small hidden layer."""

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
        """Learn which candidates are true from their signals, of shape (candidates, signals).

        `hidden` is the number of hidden units. `penalty` is the factor of the L2 penalty. The loss
        is a sum over the candidates, so the penalty matters less the more of them there are.
        """
        random, weights = np.random.default_rng(seed), np.ones(len(signals), np.float32)
        fusion = cls.fit_weighted(signals, is_true, weights, 0, penalty, random)
        if not hidden:
            return fusion
        is_unlikely = ~is_true & (fusion(signals) < 0.01)
        kept = ~is_unlikely | (random.random(len(signals)) < _UNLIKELY_KEPT)
        weights[is_unlikely] = 1 / _UNLIKELY_KEPT
        mean, spread = fusion.mean, fusion.spread
        examples = (signals[kept] - mean) / spread, is_true[kept], weights[kept]
        return cls(mean, spread, *_learn(*examples, hidden, penalty, random))

    @classmethod
    def fit_weighted(
        cls,
        signals: np.ndarray,
        is_true: np.ndarray,
        weights: np.ndarray,
        hidden: int,
        penalty: float,
        random: np.random.Generator,
    ) -> Self:
        """Learn from all the given candidates, each of which counts with its weight."""
        mean = signals.mean(axis=0)
        spread = signals.std(axis=0).clip(np.maximum(_LEAST_SPREAD * np.abs(mean), 1e-3))
        inputs = (signals - mean) / spread
        return cls(mean, spread, *_learn(inputs, is_true, weights, hidden, penalty, random))

    def __call__(self, signals: np.ndarray) -> np.ndarray:
        """Return the probability that each candidate is a true label."""
        return expit(self.log_odds(signals))

    def log_odds(self, signals: np.ndarray) -> np.ndarray:
        inputs = ((signals - self.mean) / self.spread).astype(np.float64)
        hidden = np.tanh(inputs @ self.inner + self.inner_bias) @ self.outer
        return inputs @ self.direct + self.bias + hidden


def _learn(
    inputs: np.ndarray,
    is_true: np.ndarray,
    weights: np.ndarray,
    hidden: int,
    penalty: float,
    random: np.random.Generator,
) -> list[np.ndarray]:
    """Minimise the weighted log loss by L-BFGS, and return the weights in `Fusion`'s order."""
    import torch  # Only fitting needs it, so an ensemble of CPU models predicts without it.
    from torch.nn import functional as F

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
