"""From a ranking to a set of labels: calibration and a threshold, both fitted on validation."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.sparse import csr_array

from xmtc.metrics.f1 import hits
from xmtc_baselines import Ranking

_MAX_DEPTH = 50  # no more than any method's shortlist, so that its top k stay the same
_BIN = 20  # calibration pools at least so many scores


@dataclass(frozen=True)
class Decision:
    """
    Attributes:
        depth: How many of a document's best labels are considered.
        threshold: The score from which on a label is given, for the best micro F1.
        raw, calibrated: The corners of a rising line from a method's scores to probabilities.
            Empty where scores are left as they are.
    """

    depth: int
    threshold: float = 0.0
    raw: tuple[float, ...] = ()
    calibrated: tuple[float, ...] = ()

    @staticmethod
    def depth_for(labels: csr_array, top_k: int) -> int:
        """Enough for all the labels of nearly every document."""
        usual = int(np.ceil(np.quantile(np.diff(labels.indptr), 0.99)))
        return max(top_k, min(usual, _MAX_DEPTH))

    @classmethod
    def fit(cls, ranking: Ranking, truth: csr_array, calibrate: bool) -> Self:
        decision, filled = cls(ranking.labels.shape[1]), ranking.labels >= 0
        is_true = hits(ranking.labels, truth)[filled]
        if not len(is_true):
            return decision
        if calibrate:
            raw, calibrated = _corners(ranking.scores[filled], is_true)
            decision = replace(decision, raw=tuple(raw), calibrated=tuple(calibrated))
        scores = decision.calibrate(ranking).scores[filled]
        return replace(decision, threshold=_best_threshold(scores, is_true, truth.nnz))

    def calibrate(self, ranking: Ranking) -> Ranking:
        if not self.raw:
            return ranking
        scores = np.interp(ranking.scores, self.raw, self.calibrated).astype(np.float32)
        return ranking._replace(scores=np.where(ranking.labels >= 0, scores, ranking.scores))


def _tally(scores: np.ndarray, is_true: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct scores, lowest first, with how often each occurs and is right."""
    values, group, counts = np.unique(scores, return_inverse=True, return_counts=True)
    return values.astype(np.float64), counts, np.bincount(group, is_true)


def _corners(scores: np.ndarray, is_true: np.ndarray) -> tuple[list[float], list[float]]:
    """Isotonic regression, with its steps joined at their centres so that few scores tie."""
    values, counts, n_true = _tally(scores, is_true)
    bins = np.flatnonzero(np.diff((counts.cumsum() - counts) // _BIN, prepend=-1))
    sums, counts, n_true = (np.add.reduceat(a, bins) for a in (values * counts, counts, n_true))
    fit = isotonic_regression(n_true / counts, weights=counts)
    steps = fit.blocks[:-1]
    return (np.add.reduceat(sums, steps) / fit.weights).tolist(), fit.x[steps].tolist()


def _best_threshold(scores: np.ndarray, is_true: np.ndarray, n_labels: int) -> float:
    """Halfway between two scores, so that rounding on another machine moves no label across."""
    values, counts, n_true = (array[::-1] for array in _tally(scores, is_true))
    best = int(np.argmax(n_true.cumsum() / (counts.cumsum() + n_labels)))
    return float(values[best : best + 2].mean())
