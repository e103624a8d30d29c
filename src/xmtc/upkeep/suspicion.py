"""This module says how likely each tag is to be wrong, by comparing it with planted errors.

A low score alone says little, since models give low scores to many labels that are right. So random
errors of four kinds are planted in a copy of the tags, and for each kind a small classifier learns
what sets it apart from the real tags. The mix of kinds that can account for the largest share of
the real tags is taken to be the mix of their errors.
"""

import logging
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from xmtc.ensemble.fusion import Fusion
from xmtc.metrics.f1 import hits
from xmtc.upkeep.witness import NONE, Witness
from xmtc_baselines import Ranking

logger = logging.getLogger(__name__)

_EXAMPLES = 60_000  # the most planted errors of each kind, and the most tags to learn from
_HIDDEN, _PENALTY = 16, 15.0
_SHARES = np.linspace(0, 1, 11)
# The rate of errors is only bounded from above, and the weaker the models, the looser that is. So
# the scores take it to be no higher than the first of these, and a warning comes past the second.
_HIGHEST_RATE, _LOOSE = 0.04, 0.1


class _Tags(NamedTuple):
    """`_Tags` are real or planted tags, each with its document and a row of signals."""

    documents: np.ndarray
    signals: np.ndarray


def suspicion(ranking: Ranking, tags: csr_array, random: np.random.Generator) -> np.ndarray:
    """Return about the chance that each entry of `tags` is wrong. The ranking did not see them."""
    witness, (documents, labels) = Witness(ranking, tags), tags.tocoo().coords
    real = _Tags(documents, witness.signals(documents, labels, np.full(len(labels), NONE)))
    # An error takes any label alike or the frequent ones more often, and replaces a tag or not.
    kinds = product([np.unique(labels), labels], [True, False])
    errors = [_planted(witness, pool, replaces, random) for pool, replaces in kinds]
    halves = random.permutation(tags.shape[0]) % 2
    if any(np.unique(halves[each.documents]).size < 2 for each in errors):  # There are too few.
        return np.zeros(len(labels))

    # The odds say how much more usual a tag is among each kind of error than among all tags.
    # A classifier would excuse the real errors that it learned from, so it judges the other half.
    of_real, *of_errors = odds = [
        np.empty((len(errors), len(x.documents))) for x in (real, *errors)
    ]
    for (kind, planted), half in product(enumerate(errors), (0, 1)):
        wrong, usual = (each.signals[halves[each.documents] != half] for each in (planted, real))
        classifier = _classifier(wrong, usual, random)
        for each, its_odds in zip((real, *errors), odds, strict=True):
            is_judged = halves[each.documents] == half
            its_odds[kind, is_judged] = np.exp(
                classifier.log_odds(each.signals[is_judged]).clip(max=50)
            )

    mixes = [np.outer([a, 1 - a], [b, 1 - b]).ravel() for a, b in product(_SHARES, _SHARES)]
    rates = [_error_rate(mix @ of_real, [mix @ each for each in of_errors], mix) for mix in mixes]
    if max(rates) > _LOOSE:
        logger.warning(
            "the models can hardly tell these tags from random ones, so few of those listed may "
            "really be wrong; an audit needs some thousands of records, and a model that suits them"
        )
    chances = min(max(rates), _HIGHEST_RATE) * mixes[np.argmax(rates)] @ of_real
    return np.tanh(chances)  # The estimate may exceed 1.


def _planted(
    witness: Witness, pool: np.ndarray, replaces: bool, random: np.random.Generator
) -> _Tags:
    """Return random errors whose labels are drawn from `pool`."""
    documents, labels = witness.tags.tocoo().coords
    victims = random.integers(len(labels), size=min(_EXAMPLES, 10 * len(labels)))
    planted = random.choice(pool, len(victims))
    is_error = ~hits(planted[:, None], witness.tags[documents[victims]])[:, 0]
    victims, planted = victims[is_error], planted[is_error]
    removed = np.where(replaces, labels[victims], NONE)
    return _Tags(documents[victims], witness.signals(documents[victims], planted, removed))


def _classifier(errors: np.ndarray, real: np.ndarray, random: np.random.Generator) -> Fusion:
    real = real[random.permutation(len(real))[:_EXAMPLES]]
    is_planted = np.arange(len(errors) + len(real)) < len(errors)
    weights = np.where(is_planted, len(real) / len(errors), 1).astype(np.float32)
    inputs = np.concatenate([errors, real])
    return Fusion.fit_weighted(inputs, is_planted, weights, _HIDDEN, _PENALTY, random)


def _error_rate(real: np.ndarray, kinds: list[np.ndarray], mix: np.ndarray) -> float:
    """Return the largest share of the tags that can be errors of this mix of kinds.

    If 3% of the tags are errors, and half of all errors reach some odds, then at least 1.5% of the
    tags must reach those odds. This takes the tightest such bound. Each count has two standard
    deviations added, so that chance does not choose which that is.
    """
    levels = np.sort(real)[::-1][np.unique(np.geomspace(1, len(real), 50).astype(int)) - 1]

    def reaching(odds: np.ndarray) -> np.ndarray:
        return len(odds) - np.searchsorted(np.sort(odds), levels)

    of_errors = mix @ [reaching(odds) / len(odds) for odds in kinds]
    n_real = reaching(real)
    return float(
        ((n_real + 2 * np.sqrt(n_real)) / len(real) / of_errors.clip(1e-9)).min().clip(max=1)
    )
