"""This module collects the candidate labels of each document, and the signals that score them.

A signal is one input of the fusion, such as a member's score for the label. A saved fusion takes
its inputs by name. So a signal may be added, but an existing one must keep its name and meaning.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from xmtc.data.documents import Documents
from xmtc.ensemble.label_evidence import LabelEvidence
from xmtc_baselines import Ranking

_LOWEST_SCORE = 1e-4  # The logarithm of a lower score is mostly noise.


class Candidates(NamedTuple):
    """`Candidates` are the pairs of document and label that a member or the evidence proposed.

    They are sorted by document, and then by label. Each array has one value for each pair.
    """

    rows: np.ndarray
    labels: np.ndarray
    signals: dict[str, np.ndarray]

    @classmethod
    def of(
        cls,
        documents: Documents,
        shortlists: Mapping[str, Ranking],
        k: int,
        evidence: LabelEvidence,
        threads: int | None = None,
    ) -> Self:
        """Collect the candidates from each member's shortlist and from the label evidence.

        Only a shortlist's first k labels give signals, as they did when the fusion was fitted.
        """
        n_labels, proposals = len(evidence.counts), evidence.proposals(documents, threads)
        # The most frequent label is always a candidate, so that every document has one.
        commonest = np.full((len(documents), 1), evidence.counts.argmax())
        rankings = [*shortlists.values(), *proposals.values()]
        tables = [commonest, *(ranking.labels for ranking in rankings)]
        keys = np.unique(np.concatenate([_keys(table, n_labels) for table in tables]))
        rows, labels = np.divmod(keys, n_labels)

        signals = {"label.log_count": np.log1p(evidence.counts[labels])}
        for member, ranking in shortlists.items():
            for name, values in _member_signals(ranking.top(k), keys, rows, n_labels).items():
                signals[f"member.{member}.{name}"] = values
        for kind, values in evidence.similarities(documents, rows, labels).items():
            signals[f"{kind}.similarity"] = values
            signals[f"{kind}.best"] = _best_scores(proposals[kind])[rows]
        return cls(rows, labels, signals)

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        """Return the named signals as a matrix of shape (pairs, signals)."""
        return np.column_stack([self.signals[name] for name in names]).astype(np.float32)

    def top(self, scores: np.ndarray, n_documents: int, k: int) -> Ranking:
        """Rank each document's candidates by `scores`, and keep the best k."""
        order = np.lexsort((-scores, self.rows))
        positions = np.arange(len(order)) - np.searchsorted(self.rows, self.rows)
        ranking, kept = Ranking.blank(n_documents, k), positions < k
        ranking.labels[self.rows[kept], positions[kept]] = self.labels[order[kept]]
        ranking.scores[self.rows[kept], positions[kept]] = scores[order[kept]]
        return ranking


def _member_signals(
    ranking: Ranking, keys: np.ndarray, rows: np.ndarray, n_labels: int
) -> dict[str, np.ndarray]:
    """Return the signals that one member's ranking gives for each pair.

    A label that is not on the member's shortlist gets the shortlist's lowest score, or 0 if the
    shortlist is not full.
    """
    filled, k = ranking.labels >= 0, ranking.labels.shape[1]
    lowest = np.where(filled.all(axis=1), ranking.scores[:, -1], 0)
    at = np.searchsorted(keys, _keys(ranking.labels, n_labels))
    scores, listed = lowest[rows], np.zeros(len(keys))
    scores[at], listed[at] = ranking.scores[filled], 1
    # A rounding error could change a label's exact rank. So this is a smooth rank, in which a label
    # with nearly the same score counts as only partly ahead.
    others = np.where(filled, ranking.scores, -np.inf)
    width = 0.1 * np.abs(scores) + _LOWEST_SCORE
    ahead = sum(np.clip(0.5 + (others[rows, at] - scores) / width, 0, 1) for at in range(k))
    return {
        "score": scores,
        "log_score": np.log(scores.clip(_LOWEST_SCORE)),
        "log_rank": np.log1p(ahead),
        "listed": listed,
        "best": _best_scores(ranking)[rows],
    }


def _keys(labels: np.ndarray, n_labels: int) -> np.ndarray:
    """Number each pair of document and label, so that the numbers sort as the pairs do."""
    return (np.arange(len(labels))[:, None] * n_labels + labels)[labels >= 0]


def _best_scores(ranking: Ranking) -> np.ndarray:
    return np.where(ranking.labels[:, 0] >= 0, ranking.scores[:, 0], 0)
