"""This module says how likely each tag is to be wrong, by comparing it with planted errors.

A low score alone says little, since models give low scores to many labels that are right. So random
errors of four kinds are planted in a copy of the tags, and for each kind a small classifier learns
what sets it apart from the real tags. The mix of kinds that can account for the largest share of
the real tags is taken to be the mix of their errors.
"""

from itertools import product

import numpy as np
from scipy.sparse import csr_array

from xmtc.ensemble.fusion import Fusion
from xmtc.metrics.f1 import hits
from xmtc.upkeep.witness import NONE, Witness
from xmtc_baselines import Ranking

_EXAMPLES = 40_000  # A classifier learns from so many planted errors, and at most as many tags.
_HIDDEN, _PENALTY = 16, 15.0
_SHARES = np.linspace(0, 1, 11)


def suspicion(ranking: Ranking, tags: csr_array, random: np.random.Generator) -> np.ndarray:
    """Return about the chance that each entry of `tags` is wrong. The ranking did not see them."""
    witness, (documents, labels) = Witness(ranking, tags), tags.tocoo().coords
    real = witness.signals(documents, labels, np.full(len(labels), NONE))
    # An error takes any label alike or the frequent ones more often, and replaces a tag or not.
    kinds = product([np.unique(labels), labels], [True, False])
    errors = [_planted(witness, pool, replaces, random) for pool, replaces in kinds]
    if not all(map(len, errors)):  # Every record has every label.
        return np.zeros(len(labels))
    sample = real[random.permutation(len(real))[:_EXAMPLES]]
    classifiers = [_classifier(each, sample, random) for each in errors]

    def odds(signals: np.ndarray) -> np.ndarray:
        """Return how much more usual each tag is among each kind of error than among all tags."""
        return np.exp([each.log_odds(signals).clip(max=50) for each in classifiers])

    of_real, of_errors = odds(real), list(map(odds, errors))
    mixes = [np.outer([a, 1 - a], [b, 1 - b]).ravel() for a, b in product(_SHARES, _SHARES)]
    rates = [_error_rate(mix @ of_real, [mix @ each for each in of_errors], mix) for mix in mixes]
    return np.tanh(max(rates) * mixes[np.argmax(rates)] @ of_real)  # The estimate may exceed 1.


def _planted(
    witness: Witness, pool: np.ndarray, replaces: bool, random: np.random.Generator
) -> np.ndarray:
    """Return the signals of random errors whose labels are drawn from `pool`."""
    documents, labels = witness.tags.tocoo().coords
    victims = random.integers(len(labels), size=min(_EXAMPLES, 10 * len(labels)))
    planted = random.choice(pool, len(victims))
    is_error = ~hits(planted[:, None], witness.tags[documents[victims]])[:, 0]
    victims, planted = victims[is_error], planted[is_error]
    return witness.signals(documents[victims], planted, np.where(replaces, labels[victims], NONE))


def _classifier(errors: np.ndarray, real: np.ndarray, random: np.random.Generator) -> Fusion:
    is_planted = np.arange(len(errors) + len(real)) < len(errors)
    weights = np.where(is_planted, len(real) / len(errors), 1).astype(np.float32)
    inputs = np.concatenate([errors, real])
    return Fusion.fit_weighted(inputs, is_planted, weights, _HIDDEN, _PENALTY, random)


def _error_rate(real: np.ndarray, kinds: list[np.ndarray], mix: np.ndarray) -> float:
    """Return the largest share of the tags that can be errors of this mix of kinds.

    If 3% of the tags are errors, and half of all errors reach some odds, then at least 1.5% of the
    tags must reach those odds. The tightest such bound is the best-bin estimate of Garg et al.
    (2021). Each count has two standard deviations added, so that chance does not choose the bin.
    """
    levels = np.sort(real)[::-1][np.unique(np.geomspace(1, len(real), 50).astype(int)) - 1]

    def reaching(odds: np.ndarray) -> np.ndarray:
        return len(odds) - np.searchsorted(np.sort(odds), levels)

    of_errors = mix @ [reaching(odds) / len(odds) for odds in kinds]
    n_real = reaching(real)
    return float(
        ((n_real + 2 * np.sqrt(n_real)) / len(real) / of_errors.clip(1e-9)).min().clip(max=1)
    )
