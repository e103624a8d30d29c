"""This module gathers the signals by which an audit judges a tag.

They say how a model that never saw the record scores the label, how well that label is predicted
elsewhere, how it fits the record's other labels, and whether the record lacks a likely label that
this one may have replaced.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from xmtc.metrics.f1 import hits
from xmtc_baselines import Ranking
from xmtc_baselines.parallel import blocks
from xmtc_baselines.selection import top_k

NONE = -1  # in place of a label

_CONTEXT = 10  # A tag is compared with so many of a record's tags, and of its predicted labels.
_BLOCK = 50_000
_TINY = 1e-6


@dataclass(frozen=True)
class Witness:
    """A `Witness` says what the predictions and the other records make of a record's label."""

    ranking: Ranking
    tags: csr_array

    @cached_property
    def chances(self) -> np.ndarray:
        """Return the ranking's scores as numbers above 0 and up to 1, whatever their scale."""
        labels, scores = self.ranking
        listed = scores[labels >= 0]
        is_bounded = listed.min(initial=0) >= 0 and listed.max(initial=0) <= 1
        chances = scores if is_bounded else expit(scores / max(listed.std(), _TINY))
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
        """Describe each label as a tag of its document, which has lost any tag in `removed`.

        No count includes the document itself, or real tags would stand out by that alone.
        """
        parts = (
            self._signals(documents[at], labels[at], removed[at])
            for at in blocks(len(labels), _BLOCK)
        )
        return np.concatenate(list(parts) or [np.empty(0)])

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
