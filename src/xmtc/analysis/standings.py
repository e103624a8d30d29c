"""This module compares a problem's rows with the best of them, and with a reference."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from xmtc.analysis.entries import Entry
from xmtc.analysis.runs import scale_of
from xmtc.analysis.significance import Gap, Sample, Samples, holm_corrected


class Level(NamedTuple):
    """A `Level` gives the tests' significance level, and whether Holm's correction applies."""

    alpha: float
    holm: bool


class Standing(NamedTuple):
    """A `Standing` says how an entry compares with the best one, by one metric.

    Attributes:
        is_best: True if no entry has a better mean score.
        p_value: The p-value of the test. It is None for the best, and where no test is possible.
    """

    is_best: bool
    p_value: float | None


class Difference(NamedTuple):
    """A `Difference` is an entry's score less the reference's, with its interval and p-value.

    Those are None where no test is possible.
    """

    mean: float
    low: float | None = None
    high: float | None = None
    p_value: float | None = None


# The outer keys of these are the metrics' names. An entry that lacks a metric is left out.
Standings = Mapping[str, Mapping[Entry, Standing]]
Differences = Mapping[str, Mapping[Entry, Difference]]


class Judge:
    """A `Judge` holds the score of each test document for one problem's entries, and tests them."""

    def __init__(self, entries: Sequence[Entry], metrics: Collection[str], level: Level) -> None:
        self._metrics, self._level = metrics, level
        self._samples = {e: _samples(e, metrics if len(entries) > 1 else ()) for e in entries}

    def standings(self, entries: Sequence[Entry]) -> Standings:
        """Test each of these entries against the best of them."""
        return {metric: self._standings(entries, metric) for metric in self._metrics}

    def differences(self, reference: Entry) -> Differences:
        """Test each other entry against the reference."""
        return {metric: self._differences(reference, metric) for metric in self._metrics}

    def _standings(self, entries: Sequence[Entry], metric: str) -> dict[Entry, Standing]:
        sign = scale_of(metric, (run for entry in entries for run in entry.runs)).sign
        scores = {entry: sign * s for entry in entries if (s := entry.score(metric)) is not None}
        if not scores:
            return {}
        best = max(scores, key=scores.__getitem__)
        rivals = [entry for entry in scores if scores[entry] < scores[best] - 1e-12]
        p_values = self._p_values(self._gaps(rivals, best, metric))
        return {entry: Standing(entry not in rivals, p_values.get(entry)) for entry in scores}

    def _differences(self, reference: Entry, metric: str) -> dict[Entry, Difference]:
        if (base := reference.score(metric)) is None:
            return {}
        scores = {entry: entry.score(metric) for entry in self._samples if entry is not reference}
        found = {entry: Difference(s - base) for entry, s in scores.items() if s is not None}
        gaps = self._gaps(list(found), reference, metric)
        for entry, p_value in self._p_values(gaps).items():
            gap = gaps[entry]
            found[entry] = Difference(gap.mean, *gap.interval(self._level.alpha), p_value)
        return found

    def _gaps(self, entries: Sequence[Entry], other: Entry, metric: str) -> dict[Entry, Gap]:
        theirs = self._samples[other].get(metric, {})
        gaps = {e: Gap.between(self._samples[e].get(metric, {}), theirs) for e in entries}
        return {entry: gap for entry, gap in gaps.items() if gap}

    def _p_values(self, gaps: Mapping[Entry, Gap]) -> dict[Entry, float]:
        values = [gap.p_value() for gap in gaps.values()]
        return dict(zip(gaps, holm_corrected(values) if self._level.holm else values, strict=True))


def _samples(entry: Entry, metrics: Collection[str]) -> Mapping[str, Samples]:
    """Return an entry's samples by metric. Each run's predictions are read once."""
    found: dict[str, dict[str, Sample]] = {}
    for split, runs in entry.splits.items() if metrics else ():
        rows, by_run = runs[0].truth.rows, [run.by_documents(metrics) for run in runs]
        for metric in metrics:
            if seeds := [scores[metric] for scores in by_run if metric in scores]:
                found.setdefault(metric, {})[split] = Sample.of(rows, np.array(seeds))
    return found
