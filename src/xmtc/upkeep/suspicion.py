"""This module says how likely each tag is to be wrong, by comparing it with planted errors.

A low score alone says little, since models give low scores to many rare labels that are right. So
random errors are planted in a copy of the tags, and a small classifier learns what sets them apart
from the real ones. It weighs a tag's score against how well its label is predicted elsewhere, how
it fits the record's other labels, and whether the record lacks a label that it may have replaced.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from xmtc.ensemble.fusion import Fusion
from xmtc.metrics.f1 import hits
from xmtc_baselines import Ranking
from xmtc_baselines.parallel import blocks
from xmtc_baselines.selection import top_k

_ASSUMED = 0.03  # The scores assume that this share of the tags is wrong.
_EXAMPLES = 100_000  # The classifier learns from so many planted errors, and at most as many tags.
_REPLACING = 0.7  # This share of the errors takes the place of a tag, and the others are added.
_CONTEXT = 10  # A tag is compared with so many of a record's tags, and of its predicted labels.
_HIDDEN, _PENALTY = 16, 3.0
_BLOCK = 50_000
_TINY = 1e-6


def suspicion(ranking: Ranking, tags: csr_array, random: np.random.Generator) -> np.ndarray:
    """Return a score from 0 to 1 for each entry of `tags`, given a ranking that did not see it."""
    witness, (documents, labels) = _Witness(ranking, tags), tags.tocoo().coords
    # Half of the errors take any label alike, and half take the frequent ones more often.
    victims = random.integers(len(labels), size=min(_EXAMPLES, 10 * len(labels)))
    alike = random.choice(np.unique(labels), len(victims))
    planted = np.where(
        random.random(len(victims)) < 0.5, alike, random.choice(labels, len(victims))
    )
    removed = np.where(random.random(len(victims)) < _REPLACING, labels[victims], -1)
    is_error = ~hits(planted[:, None], tags[documents[victims]])[:, 0]
    if not is_error.any():  # Every record has every label.
        return np.zeros(len(labels))
    errors = witness.signals(documents[victims[is_error]], planted[is_error], removed[is_error])
    real = witness.signals(documents, labels, np.full(len(labels), -1))

    sample = real[random.permutation(len(real))[:_EXAMPLES]]
    is_planted = np.arange(len(errors) + len(sample)) < len(errors)
    weights = np.where(is_planted, len(sample) / len(errors), 1).astype(np.float32)
    inputs = np.concatenate([errors, sample])
    classifier = Fusion.fit_weighted(inputs, is_planted, weights, _HIDDEN, _PENALTY, random)
    # The odds say how much more usual such a tag is among errors than among all tags.
    return -np.expm1(-_ASSUMED * np.exp(classifier.log_odds(real).astype(np.float64).clip(max=50)))


@dataclass(frozen=True)
class _Witness:
    """A `_Witness` says what the predictions and the other records make of a record's label."""

    ranking: Ranking
    tags: csr_array

    @cached_property
    def chances(self) -> np.ndarray:
        """Return the ranking's scores as numbers above 0 and up to 1, whatever their scale."""
        labels, scores = self.ranking
        listed = scores[labels >= 0]
        is_bounded = listed.min(initial=0) >= 0 and listed.max(initial=0) <= 1
        chances = scores if is_bounded else 1 / (1 + np.exp(-(scores / listed.std()).clip(-30)))
        return np.where(labels >= 0, chances, 0).clip(_TINY)

    @cached_property
    def together(self) -> csr_array:
        """Return the number of records that have both of two labels."""
        return csr_array(self.tags.T @ self.tags).sorted_indices()

    @cached_property
    def own_tags(self) -> np.ndarray:
        return top_k(self.tags, _CONTEXT).labels

    @cached_property
    def is_tag(self) -> np.ndarray:
        """Tell which of the ranked labels are tags."""
        return hits(self.ranking.labels, self.tags)

    @cached_property
    def found(self) -> np.ndarray:
        """Return for each label the sum of its tags' reciprocal square roots of their ranks."""
        documents, ranks = np.nonzero(self.is_tag)
        return np.bincount(
            self.ranking.labels[documents, ranks], (ranks + 1.0) ** -0.5, self.tags.shape[1]
        )

    def signals(self, documents: np.ndarray, labels: np.ndarray, removed: np.ndarray) -> np.ndarray:
        """Describe each label as a tag of its document, which has lost the tag `removed`, or -1.

        No count includes the document itself, or real tags would stand out by that alone.
        """
        parts = (
            self._signals(documents[at], labels[at], removed[at])
            for at in blocks(len(labels), _BLOCK)
        )
        return np.concatenate(list(parts))

    def _signals(
        self, documents: np.ndarray, labels: np.ndarray, removed: np.ndarray
    ) -> np.ndarray:
        ranked, chances, tags = (
            self.ranking.labels[documents],
            self.chances[documents],
            self.tags[documents],
        )
        is_real, counts = hits(labels[:, None], tags)[:, 0], self.together.diagonal()
        is_it, depth = ranked == labels[:, None], (ranked >= 0).sum(axis=1)
        is_listed = is_it.any(axis=1)
        rank = np.where(is_listed, is_it.argmax(axis=1), depth)
        chance = chances[np.arange(len(labels)), np.minimum(rank, depth - 1)]
        count = counts[labels] - is_real
        found = self.found[labels] - (is_real & is_listed) * (rank + 1.0) ** -0.5

        def fit_with(others: np.ndarray, are_tags: np.ndarray) -> np.ndarray:
            """Return the share of the records with each of the other labels that have the label."""
            both = self.together[
                np.broadcast_to(labels[:, None], others.shape).ravel(), others.clip(0).ravel()
            ]
            both = both.reshape(others.shape) - (are_tags & is_real[:, None])
            is_other = (others >= 0) & (others != labels[:, None])
            return is_other * both / (counts[others] - are_tags + 1)

        was_tag, own = self.is_tag[documents], self.own_tags[documents]
        is_kept = was_tag & ~is_it & (ranked != removed[:, None])
        lacking = np.where(is_kept | is_it, 0, chances)
        with_tags = fit_with(np.where(own == removed[:, None], -1, own), own >= 0)
        with_ranked = fit_with(ranked[:, :_CONTEXT], was_tag[:, :_CONTEXT]) * chances[:, :_CONTEXT]
        n_others = np.diff(tags.indptr) - is_real - (removed >= 0)
        signals = [
            np.log(chance),
            np.log1p(rank),
            is_listed,
            np.log1p(count),
            (found + 0.3) / (count + 1),
            lacking.max(axis=1),
            np.log(lacking.max(axis=1) + 1e-3),
            lacking.sum(axis=1),
            (chances * is_kept).sum(axis=1),
            chances[:, 0],
            np.log1p(n_others),
            n_others == 0,
            np.log(with_tags.max(axis=1) + 1e-4),
            np.log(with_ranked.sum(axis=1) + 1e-4),
        ]
        return np.column_stack(signals).astype(np.float32)
