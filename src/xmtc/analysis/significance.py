"""This module says how sure a difference between two methods is, given documents and seeds.

A difference of mean scores has two sources of chance: which documents are tested, and how each
training happened to go. The paired t-test over documents sees only the first. Where a method has
several seeds, the variance between its runs is added, as in Welch's test. The part of it that
comes from noise on single documents is taken off, since the paired test counts that already.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.stats import t as student

_RESAMPLES = 2000
_BINS_IN_A_DEVIATION = 5  # Bins this narrow lose at most about 0.3% of the variance.
_NOISE = 1e-12  # A difference below this comes from rounding.


class Sample(NamedTuple):
    """A `Sample` holds what the tests need of one method's runs on one test set.

    Attributes:
        rows: Each test document's row index in the dataset.
        scores: Each document's score, averaged over the seeds.
        n_seeds: The number of runs.
        between: The variance of the mean score, judged by the spread of the runs' means.
        within: The part of `between` that noise on single documents explains.
    """

    rows: np.ndarray
    scores: np.ndarray
    n_seeds: int
    between: float
    within: float

    @classmethod
    def of(cls, rows: np.ndarray, by_seed: np.ndarray) -> Self:
        """Summarise the scores of some runs, which are given as (seeds, documents)."""
        (n_seeds, n), scores = by_seed.shape, by_seed.mean(axis=0)
        if n_seeds < 2 or n < 2:
            return cls(rows, scores, 1, 0.0, 0.0)
        between = by_seed.mean(axis=1).var(ddof=1) / n_seeds
        within = (by_seed - scores).var(axis=1, ddof=1).sum() / ((n_seeds - 1) * n_seeds * n)
        return cls(rows, scores, n_seeds, between, within)


Samples = Mapping[str, Sample]  # The keys are the hashes of the test sets.


@dataclass(frozen=True)
class Gap:
    """A `Gap` is one method's scores less another's, on the test sets that both have.

    Attributes:
        by_document: The difference on each document. One that several splits test is one
            observation, with the mean of its differences.
        parts: A value for each document, whose mean is the mean of the splits' differences.
        samples: The samples of both methods, each with its split's share of all the documents.
    """

    by_document: np.ndarray
    parts: np.ndarray
    samples: list[tuple[Sample, float]]

    @classmethod
    def between(cls, first: Samples, second: Samples) -> Self | None:
        """Return the first less the second, or None unless they share two test documents."""
        if not (pairs := [(first[key], second[key]) for key in sorted(first.keys() & second)]):
            return None
        rows = np.concatenate([a.rows for a, _ in pairs])
        _, document, counts = np.unique(rows, return_inverse=True, return_counts=True)
        if len(counts) < 2:
            return None
        gaps = [a.scores - b.scores for a, b in pairs]
        by_document = np.bincount(document, np.concatenate(gaps)) / counts
        parts = np.bincount(document, np.concatenate([each / len(each) for each in gaps]))
        samples = [(sample, len(sample.rows) / len(rows)) for pair in pairs for sample in pair]
        return cls(by_document, parts * len(counts) / len(pairs), samples)

    @property
    def mean(self) -> float:
        return float(self.parts.mean())

    def p_value(self) -> float:
        """Return the two-sided p-value. With one seed it is that of the paired t-test."""
        mean, (variance, freedom) = self.by_document.mean(), self._with_seeds(self.by_document)
        if variance < _NOISE**2:  # The t statistic is undefined.
            return float(abs(mean) < _NOISE)
        return float(2 * student.sf(abs(mean) / np.sqrt(variance), freedom))

    def interval(self, alpha: float) -> tuple[float, float]:
        """Return a confidence interval of `mean`, at the level 1 - alpha.

        It is the percentile bootstrap over documents, widened by what seeds add to the test.
        Resampling a few seeds themselves would give an interval that is far too narrow.
        """
        ends = np.quantile(_resampled_means(self.parts), [alpha / 2, 1 - alpha / 2]) - self.mean
        variance, freedom = self._with_seeds(self.parts)
        plain = student.isf(alpha / 2, len(self.parts) - 1) ** 2 * _variance_of_mean(self.parts)
        added = max(student.isf(alpha / 2, freedom) ** 2 * variance - plain, 0)
        below, above = np.sqrt(ends**2 + added).tolist()
        return self.mean - below, self.mean + above

    def _with_seeds(self, values: np.ndarray) -> tuple[float, float]:
        """Return the variance of the values' mean, and Satterthwaite's degrees of freedom."""
        of_documents = _variance_of_mean(values)
        excess = sum(share**2 * (s.between - s.within) for s, share in self.samples)
        variance = of_documents + max(excess, 0)
        noisy = [(s, share) for s, share in self.samples if s.between > _NOISE**2]
        terms = sorted((share**2 * s.between, s.n_seeds - 1) for s, share in noisy)
        total = variance
        if terms and sum(part for part, _ in terms[:-1]) <= of_documents:
            # Only one sample's seeds matter much. If their variance is too small by chance, it also
            # raises the degrees of freedom, and the test would reject too often. So for those it
            # is taken to be larger, by a factor that keeps the level in simulations.
            part, n = terms[-1]
            total, terms[-1] = variance + 2 * part / n, (part * (1 + 2 / n), n)
        doubt = sum(part**2 / n for part, n in [(of_documents, len(values) - 1), *terms])
        return variance, max(total**2 / doubt, 1) if doubt else 1


def holm_corrected(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values for multiple comparisons, by Holm's step-down method."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return corrected.clip(max=1).tolist()


def _variance_of_mean(values: np.ndarray) -> float:
    return float(values.var(ddof=1) / len(values))


def _resampled_means(values: np.ndarray) -> np.ndarray:
    """Return the means of bootstrap samples of the values. The same values give the same means.

    Nearly equal values are put into one bin, and it is drawn how often each bin occurs. That takes
    as long for a million documents as for a thousand.
    """
    bins = np.round(values / max(values.std() / _BINS_IN_A_DEVIATION, _NOISE))
    _, members, sizes = np.unique(bins, return_inverse=True, return_counts=True)
    counts = np.random.default_rng(0).multinomial(len(values), sizes / len(values), _RESAMPLES)
    return counts @ (np.bincount(members, values) / sizes) / len(values)
