"""This module compares two models on the same records, by a paired t-test."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import ttest_1samp

from xmtc.metrics.scoring import rescore
from xmtc_baselines import Ranking

Outcome = tuple[Ranking, csr_array]  # a ranking, and the true labels under the same ids


class Difference(TypedDict):
    """A `Difference` compares a model with another by one metric.

    Attributes:
        score: The model's score.
        other: The other model's score.
        difference: The first less the second.
        interval: The 95% confidence interval of the difference. It is None for a single record.
        p_value: The two-sided p-value of the paired t-test over records, or None for a single one.
    """

    score: float
    other: float
    difference: float
    interval: tuple[float, float] | None
    p_value: float | None


def differences(ours: Outcome, theirs: Outcome, ks: Sequence[int]) -> dict[str, Difference]:
    """Compare two outcomes by P at each cut-off, and by nDCG and recall at the largest."""
    names = [*(f"P@{k}" for k in sorted(ks)), f"nDCG@{max(ks)}", f"R@{max(ks)}"]
    first, second = (
        rescore(names, ranking.labels, truth, np.ones(truth.shape[1]))
        for ranking, truth in (ours, theirs)
    )
    found = {}
    for name in names:
        (score, own), (other, its) = first[name], second[name]
        assert own is not None
        assert its is not None
        interval, p_value = _tested(own - its)
        found[name] = Difference(
            score=score, other=other, difference=score - other, interval=interval, p_value=p_value
        )
    return found


def _tested(gaps: np.ndarray) -> tuple[tuple[float, float] | None, float | None]:
    if len(gaps) < 2:
        return None, None
    if np.ptp(gaps) < 1e-12:  # The t statistic is undefined.
        return (float(gaps[0]), float(gaps[0])), float(abs(gaps[0]) < 1e-12)
    test = ttest_1samp(gaps, 0)
    low, high = test.confidence_interval()
    return (float(low), float(high)), float(test.pvalue)
