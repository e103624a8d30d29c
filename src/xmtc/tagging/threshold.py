"""This module fits a calibration and a threshold, which turn a ranking into a set of labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc.errors import require
from xmtc.metrics.f1 import f1_of_sets, hits
from xmtc_baselines import Ranking

# No method's shortlist is shorter than this, so asking for this many labels changes no top k.
_MAX_DEPTH = 50
_BIN = 20  # Calibration pools at least this many scores into each bin.
_FOLDS = 5
_PRECISIONS = 1000  # A cut is kept for each of so many steps of precision.


class Cut(NamedTuple):
    """A `Cut` is a threshold, with the micro precision and recall that it had on validation."""

    threshold: float
    precision: float
    recall: float


@dataclass(frozen=True)
class Decision:
    """A `Decision` holds the calibration and the threshold that were fitted on validation.

    Attributes:
        depth: The number of a document's best labels that are considered.
        threshold: The lowest score at which a label is given. It gave the best micro F1.
        raw: The knots of a monotone, piecewise linear map from scores to probabilities. It is
            empty if the scores are not calibrated.
        calibrated: The probability at each of those knots.
        cuts: The fields of the `Cut` that gives the most labels at each precision, from the highest
            precision down. Older models have none.
    """

    depth: int
    threshold: float = 0.0
    raw: tuple[float, ...] = ()
    calibrated: tuple[float, ...] = ()
    cuts: Sequence[Sequence[float]] = ()

    @staticmethod
    def depth_for(labels: csr_array, top_k: int) -> int:
        """Return a depth that covers all the labels of 99% of the documents.

        That depth is capped at `_MAX_DEPTH`, and then raised to `top_k` if it is less.
        """
        usual = int(np.ceil(np.quantile(np.diff(labels.indptr), 0.99)))
        return max(top_k, min(usual, _MAX_DEPTH))

    @classmethod
    def fit(cls, ranking: Ranking, truth: csr_array, calibrate: bool) -> Self:
        """Choose the threshold, and the calibration if asked, from a ranking and its truth."""
        decision, filled = cls(ranking.labels.shape[1]), ranking.labels >= 0
        is_true = hits(ranking.labels, truth)[filled]
        if not len(is_true):
            return decision
        if calibrate:
            raw, calibrated = _knots(ranking.scores[filled], is_true)
            decision = replace(decision, raw=tuple(raw), calibrated=tuple(calibrated))
        scores = decision.calibrate(ranking).scores[filled]
        thresholds, n_given, n_right = _thresholds(scores, is_true)
        best = thresholds[np.argmax(n_right / (n_given + truth.nnz))]
        return replace(decision, threshold=float(best))

    def with_cuts(self, ranking: Ranking, truth: csr_array) -> Self:
        """Return the decision with the cuts of this ranking, which is not calibrated yet."""
        if not (filled := ranking.labels >= 0).any():
            return self
        scores, is_true = (
            self.calibrate(ranking).scores[filled],
            hits(ranking.labels, truth)[filled],
        )
        thresholds, n_given, n_right = _thresholds(scores, is_true)
        cuts = np.column_stack([thresholds, n_right / n_given, n_right / max(truth.nnz, 1)])
        # The precision of a few labels is mostly luck.
        return replace(self, cuts=_useful(cuts[n_given >= min(_BIN, n_given[-1])]))

    def cut_at(self, precision: float) -> Cut:
        """Return the cut that gave the most labels on validation, with this precision or more."""
        require(
            self.cuts,
            "the model was saved by an older version of xmtc, which did not keep the precision of "
            "its thresholds; train it again, or give a threshold",
        )
        cuts = [Cut(*cut) for cut in self.cuts]
        enough = [cut for cut in cuts if cut.precision >= precision]
        best = math.floor(_PRECISIONS * cuts[0].precision) / _PRECISIONS
        require(
            enough,
            f"no threshold had a precision of {precision} on validation; the highest was {best}",
        )
        return enough[-1]

    def calibrate(self, ranking: Ranking) -> Ranking:
        """Return the ranking with probabilities as its scores, or unchanged if not calibrated."""
        if not self.raw:
            return ranking
        scores = np.interp(ranking.scores, self.raw, self.calibrated).astype(np.float32)
        return ranking._replace(scores=np.where(ranking.labels >= 0, scores, ranking.scores))


def cross_fitted_f1(ranking: Ranking, truth: csr_array, calibrate: bool) -> dict[str, float]:
    """Return the F1 that a `Decision` fitted on these documents can expect on new ones.

    Each fold of the documents is cut by a decision that was fitted on the other folds. A single
    document leaves no other fold, and so has no F1.
    """
    if (n_documents := truth.shape[0]) < 2:
        return {}
    folds, given = np.arange(n_documents) % _FOLDS, np.empty_like(ranking.labels)
    for fold in np.unique(folds):
        own, others = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        decision = Decision.fit(_rows(ranking, others), truth[others], calibrate)
        labels, scores = decision.calibrate(_rows(ranking, own))
        given[own] = np.where(scores >= decision.threshold, labels, -1)
    return f1_of_sets(given, truth)


def _rows(ranking: Ranking, rows: np.ndarray) -> Ranking:
    return Ranking(ranking.labels[rows], ranking.scores[rows])


def _tally(scores: np.ndarray, is_true: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct scores, lowest first, with how often each occurs and is right."""
    values, group, counts = np.unique(scores, return_inverse=True, return_counts=True)
    return values.astype(np.float64), counts, np.bincount(group, is_true)


def _knots(scores: np.ndarray, is_true: np.ndarray) -> tuple[list[float], list[float]]:
    """Fit an isotonic regression, and return the centres of its steps as the knots.

    Interpolating between the centres leaves far fewer tied scores than the steps would.
    """
    from scipy.optimize import isotonic_regression  # It is slow to import, and seldom needed.

    values, counts, n_true = _tally(scores, is_true)
    bins = np.flatnonzero(np.diff((counts.cumsum() - counts) // _BIN, prepend=-1))
    sums, counts, n_true = (np.add.reduceat(a, bins) for a in (values * counts, counts, n_true))
    fit = isotonic_regression(n_true / counts, weights=counts)
    steps = fit.blocks[:-1]
    return (np.add.reduceat(sums, steps) / fit.weights).tolist(), fit.x[steps].tolist()


def _thresholds(scores: np.ndarray, is_true: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each threshold, highest first, with the numbers of labels given and right at it.

    It lies halfway between two scores, so that rounding on another machine moves no label across.
    """
    values, counts, n_true = (array[::-1] for array in _tally(scores, is_true))
    return (values + np.append(values[1:], values[-1])) / 2, counts.cumsum(), n_true.cumsum()


def _useful(cuts: np.ndarray) -> list[list[float]]:
    """Keep the cuts whose step of precision no lower threshold reaches."""
    steps = np.floor(cuts[:, 1] * _PRECISIONS + 1e-9)
    later = np.append(np.maximum.accumulate(steps[::-1])[-2::-1], -1)
    return cuts[steps > later].tolist()
