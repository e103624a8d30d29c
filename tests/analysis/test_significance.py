"""The test and the interval, on simulated methods whose truth is known."""

import numpy as np
import pytest
from scipy.stats import bootstrap, ttest_ind, ttest_rel

from xmtc.analysis.significance import Gap, Sample

ROWS = np.arange(300)


def gap_of(first, second):
    return Gap.between(*({"test": Sample.of(np.arange(x.shape[1]), x)} for x in (first, second)))


def equal_methods(rng, seeds, spread):
    """Return the hits of two equal methods. Each seed moves its run's rate by about `spread`."""
    ease = rng.uniform(0.3, 0.7, len(ROWS))
    shared = rng.random((2, len(ROWS)))  # On half of the documents, a method's seeds draw alike.
    for n_seeds, own in zip(seeds, shared, strict=True):
        if not n_seeds:  # It has no noise.
            yield (own < ease)[None].astype(float)
            continue
        draws = np.where(ROWS % 2, own, rng.random((n_seeds, len(ROWS))))
        yield (draws < ease + rng.normal(0, spread, (n_seeds, 1))).astype(float)


@pytest.mark.parametrize(
    ("seeds", "spread"),
    [
        ((3, 3), 0),
        ((3, 3), 0.027),
        ((3, 3), 0.1),
        ((2, 2), 0.05),
        ((5, 5), 0.05),
        ((3, 5), 0.05),
        ((3, 0), 0.06),
    ],
)
def test_two_equal_methods_differ_in_2_to_7_percent_of_trials(seeds, spread):
    rng = np.random.default_rng(0)
    trials = [list(equal_methods(rng, seeds, spread)) for _ in range(2000)]
    rate = np.mean([gap_of(*trial).p_value() < 0.05 for trial in trials])
    first, second = (np.array([trial[side].mean(axis=0) for trial in trials]) for side in (0, 1))
    paired = np.mean(ttest_rel(first, second, axis=1).pvalue < 0.05)
    print(f"seeds {seeds}, spread {spread}: {rate:.2%}, and the paired test alone {paired:.2%}")
    assert 0.02 <= rate <= 0.07
    assert paired > 0.09 or not spread


def test_a_method_whose_seeds_hardly_differ_is_tested_like_one_without_noise():
    noisy, steady = equal_methods(np.random.default_rng(0), (3, 0), 0.2)
    nearly = steady.repeat(3, axis=0)
    nearly[:2, :2] += [[0.01, 0], [0, -0.01]]
    exactly, close = (gap_of(noisy + 0.5, each).p_value() for each in (steady, nearly))
    assert close == pytest.approx(exactly, rel=1e-3)


def test_the_interval_covers_the_truth_and_a_real_gap_is_found():
    rng, covered, found = np.random.default_rng(1), [], []
    for _ in range(300):
        first, second = equal_methods(rng, (3, 3), 0.05)
        gap = gap_of(first + 0.25, second)
        low, high = gap.interval(0.05)
        covered.append(low < 0.25 < high)
        found.append(gap.p_value() < 0.05)
    assert 0.92 < np.mean(covered) < 0.99
    assert np.mean(found) > 0.9


def test_at_its_two_ends_the_test_is_the_paired_one_or_welchs():
    rng = np.random.default_rng(0)
    first, second = rng.random((2, 1, 300))
    paired = ttest_rel(first[0], second[0]).pvalue
    assert gap_of(first, second).p_value() == pytest.approx(paired, rel=1e-9)
    assert gap_of(first.repeat(3, 0), second).p_value() == pytest.approx(paired, rel=1e-9)
    ours, theirs = rng.random(3), rng.random(4)
    welch = ttest_ind(ours, theirs, equal_var=False).pvalue
    assert gap_of(first + ours[:, None], first + theirs[:, None]).p_value() == pytest.approx(welch)


def test_with_one_seed_the_interval_is_the_percentile_bootstrap():
    gaps = np.random.default_rng(0).exponential(size=(1, 60)) ** 2
    expected = bootstrap([gaps[0]], np.mean, method="percentile", rng=0).confidence_interval
    assert gap_of(gaps, 0 * gaps).interval(0.05) == pytest.approx(expected, rel=0.04)


def test_a_constant_gap_is_certain():
    scores = np.random.default_rng(0).integers(2, size=(1, 50)) / 2
    assert (gap_of(scores, scores).p_value(), gap_of(scores + 1, scores).p_value()) == (1, 0)
    assert gap_of(scores + 1, scores).interval(0.05) == pytest.approx((1, 1))


def test_the_difference_is_that_of_the_splits_means_even_if_they_overlap():
    rng = np.random.default_rng(0)
    splits = {"a": ROWS[:200], "b": ROWS[150:]}
    scores = [{key: rng.random((2, len(rows))) for key, rows in splits.items()} for _ in range(2)]
    gap = Gap.between(*({k: Sample.of(splits[k], x) for k, x in each.items()} for each in scores))
    first, second = (np.mean([x.mean() for x in each.values()]) for each in scores)
    assert (gap.mean, len(gap.by_document)) == (pytest.approx(first - second), 300)
