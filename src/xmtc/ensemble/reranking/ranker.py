"""The ranker turns a candidate's signals into the probability that it is a true label."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from xmtc.ensemble.fusion import Fusion
from xmtc.ensemble.reranking.boosting import Forest
from xmtc.ensemble.settings import RerankerSettings

_MIN_TRUE = 1000  # With fewer true candidates, trees would learn little but noise.
# The fusion learns from at most about so many candidates, and so does the rough one that finds the
# hard ones.
_FUSED, _ROUGH = 150_000, 50_000
_CHANCE = 0.03  # A false candidate that seems less likely than this may be left out.
_LEAST_KEPT = 0.05
_HOPELESS = -6.0  # The forest saves its time where the fusion gives lower log-odds than these.


class Examples(NamedTuple):
    """`Examples` are candidates whose truth is known, with a row of signals and a weight each."""

    inputs: np.ndarray
    is_true: np.ndarray
    weights: np.ndarray

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def sample(self, chances: np.ndarray | float, random: np.random.Generator) -> Self:
        """Keep each example with its chance, and weigh it up to make up for the others."""
        kept = (random.random(len(self.weights)) < chances) & (self.weights > 0)
        weights = (self.weights / chances).astype(np.float32)
        return type(self)(self.inputs[kept], self.is_true[kept], weights[kept])


class Ranker(NamedTuple):
    """A `Ranker` averages the log-odds of a fusion and of a forest, if it has both."""

    fusion: Fusion
    forest: Forest | None = None

    @classmethod
    def fit(cls, examples: Examples, settings: RerankerSettings, seed: int, threads: int) -> Self:
        """Fit both on the true candidates, and on a sample of the false that favours hard ones."""
        random = np.random.default_rng(seed)

        def fuse(examples: Examples, hidden: int, at_most: int) -> Fusion:
            some = examples.sample(min(1, at_most / len(examples.weights)), random)
            return Fusion.fit_weighted(*some, hidden, settings.penalty, random)

        rough, parts = fuse(examples, 0, _ROUGH), np.array_split(examples.inputs, 64)
        likely = np.concatenate([rough(part) for part in parts])
        chances = np.where(examples.is_true, 1, (likely / _CHANCE).clip(_LEAST_KEPT, 1))
        examples = examples.sample(chances if examples.is_true.any() else 1, random)
        fusion = fuse(examples, settings.hidden, _FUSED)
        if not settings.rounds or examples.is_true.sum() < _MIN_TRUE:
            return cls(fusion)
        return cls(fusion, Forest.fit(*examples, settings.rounds, seed, threads))

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        log_odds = self.fusion.log_odds(inputs)
        if self.forest:
            is_open = log_odds > _HOPELESS
            log_odds[is_open] = (log_odds[is_open] + self.forest.log_odds(inputs[is_open])) / 2
        return expit(log_odds)
