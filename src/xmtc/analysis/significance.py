"""This module compares each method with the best, by a paired t-test over test documents."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import ttest_1samp

from xmtc.analysis.entries import Entry
from xmtc.analysis.runs import scale_of

# For each split, this holds the test documents' row indices in the dataset, and their scores.
_ScoresBySplit = dict[str, tuple[np.ndarray, np.ndarray]]


class Standing(NamedTuple):
    """A `Standing` says how an entry compares with the best one, by one metric.

    Attributes:
        is_best: True if no entry has a better mean score.
        p_value: The p-value of the t-test. It is None for the best, and where no test is possible.
    """

    is_best: bool
    p_value: float | None


def standings(entries: Sequence[Entry], metric: str, holm: bool) -> dict[Entry, Standing]:
    """Test each entry against the best one. Entries that lack the metric are left out."""
    sign = scale_of(metric, (run for entry in entries for run in entry.runs)).sign
    scores = {entry: sign * s for entry in entries if (s := entry.score(metric)) is not None}
    if not scores:
        return {}
    best = max(scores, key=scores.__getitem__)
    rivals = [entry for entry in scores if scores[entry] < scores[best] - 1e-12]
    best_scores = _by_split(best, metric) if rivals else {}
    tests = {entry: _paired(best_scores, _by_split(entry, metric)) for entry in rivals}
    p_values = {entry: p for entry, p in tests.items() if p is not None}
    if holm:
        p_values = dict(zip(p_values, holm_corrected(list(p_values.values())), strict=True))
    return {entry: Standing(entry not in rivals, p_values.get(entry)) for entry in scores}


def holm_corrected(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values for multiple comparisons, by Holm's step-down method."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return corrected.clip(max=1).tolist()


def _by_split(entry: Entry, metric: str) -> _ScoresBySplit:
    """Return each test document's score in each split, averaged over the seeds."""
    found = {}
    for split, runs in entry.splits.items():
        if seeds := [values for run in runs if (values := run.by_document(metric)) is not None]:
            found[split] = runs[0].truth.rows, np.mean(seeds, axis=0)
    return found


def _paired(first: _ScoresBySplit, second: _ScoresBySplit) -> float | None:
    """Return the p-value of a paired t-test on the splits that both methods have.

    A document that several splits test is one observation, with the mean of its differences.
    """
    if not (shared := sorted(first.keys() & second.keys())):
        return None
    rows = np.concatenate([first[split][0] for split in shared])
    gaps = np.concatenate([first[split][1] - second[split][1] for split in shared])
    _, document, counts = np.unique(rows, return_inverse=True, return_counts=True)
    gaps = np.bincount(document, gaps) / counts
    if len(gaps) < 2:
        return None
    if np.ptp(gaps) < 1e-12:  # The t statistic is undefined when the variance is 0.
        return float(abs(gaps[0]) < 1e-12)
    return float(ttest_1samp(gaps, 0).pvalue)
