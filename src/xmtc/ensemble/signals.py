"""The labels that anything proposes for a document, and the evidence for each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from xmtc.data.documents import Documents
from xmtc.ensemble.label_evidence import LabelKnowledge
from xmtc_baselines import Ranking

_LOWEST = 1e-4  # score whose logarithm still tells something


class Candidates(NamedTuple):
    """Pairs of document and label, sorted."""

    rows: np.ndarray
    labels: np.ndarray
    signals: np.ndarray  # (pairs, signals)

    @classmethod
    def of(
        cls, documents: Documents, shortlists: Sequence[Ranking], k: int, known: LabelKnowledge
    ) -> Self:
        """Only a shortlist's first k labels are evidence, as when the fusion was fitted."""
        n_labels, proposals = len(known.counts), known.proposals(documents)
        commonest = np.full((len(documents), 1), known.counts.argmax())  # so that none has none
        tables = [commonest, *(ranking.labels for ranking in (*shortlists, *proposals))]
        keys = np.unique(np.concatenate([_keys(table, n_labels) for table in tables]))
        rows, labels = np.divmod(keys, n_labels)

        signals = [np.log1p(known.counts[labels])]
        for ranking in shortlists:
            signals += _from_member(ranking.top(k), keys, rows, n_labels)
        similarities = known.similarities(documents, rows, labels)
        for ranking, values in zip(proposals, similarities, strict=True):
            signals += [values, _best(ranking)[rows]]
        return cls(rows, labels, np.column_stack(signals).astype(np.float32))

    def top(self, scores: np.ndarray, n_documents: int, k: int) -> Ranking:
        order = np.lexsort((-scores, self.rows))
        places = np.arange(len(order)) - np.searchsorted(self.rows, self.rows)
        ranking, kept = Ranking.blank(n_documents, k), places < k
        ranking.labels[self.rows[kept], places[kept]] = self.labels[order[kept]]
        ranking.scores[self.rows[kept], places[kept]] = scores[order[kept]]
        return ranking


def _from_member(
    ranking: Ranking, keys: np.ndarray, rows: np.ndarray, n_labels: int
) -> Iterator[np.ndarray]:
    """A label that the member left out gets the lowest score that it gave the document."""
    filled, k = ranking.labels >= 0, ranking.labels.shape[1]
    lowest = np.where(filled.all(axis=1), ranking.scores[:, -1], 0)
    at = np.searchsorted(keys, _keys(ranking.labels, n_labels))
    scores, listed = lowest[rows], np.zeros(len(keys))
    scores[at], listed[at] = ranking.scores[filled], 1
    # Not the place itself, which a rounding error could change: a soft count of those ahead.
    others = np.where(filled, ranking.scores, -np.inf)
    width = 0.1 * np.abs(scores) + _LOWEST
    ahead = sum(np.clip(0.5 + (others[rows, place] - scores) / width, 0, 1) for place in range(k))
    yield from (scores, np.log(scores.clip(_LOWEST)), np.log1p(ahead), listed, _best(ranking)[rows])


def _keys(labels: np.ndarray, n_labels: int) -> np.ndarray:
    return (np.arange(len(labels))[:, None] * n_labels + labels)[labels >= 0]


def _best(ranking: Ranking) -> np.ndarray:
    return np.where(ranking.labels[:, 0] >= 0, ranking.scores[:, 0], 0)
