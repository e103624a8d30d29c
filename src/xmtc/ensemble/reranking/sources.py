"""This module collects a document's candidates, and their signals, from all that has any."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.documents import Documents
from xmtc.ensemble.reranking.evidence import Evidence, wording_of
from xmtc.ensemble.reranking.meanings import Centroids, NameVectors, Searchable, vectors_of
from xmtc.ensemble.reranking.mentions import Mentions, Phrases
from xmtc.ensemble.reranking.naming import Naming
from xmtc.ensemble.reranking.neighbours import Neighbours
from xmtc.ensemble.reranking.overlap import Overlap
from xmtc.ensemble.reranking.pairs import Pairs, Signals, with_data
from xmtc.ensemble.reranking.relations import Relations
from xmtc.ensemble.settings import RerankerSettings
from xmtc.methods.base import Task
from xmtc_baselines import Ranking
from xmtc_baselines.embedding.products import unit
from xmtc_baselines.parallel import Workers
from xmtc_baselines.selection import to_sparse

_LIKELY = 20  # So many of each member's best labels count as likely.
_LOWEST_SCORE = 1e-5  # The logarithm of a lower score is mostly noise.


@dataclass(frozen=True)
class NameIndexes:
    """`NameIndexes` prepares the labels' names once, for all the folds of a training."""

    task: Task
    settings: RerankerSettings

    @cached_property
    def names(self) -> Documents | None:
        """Return the names, or None if the labels have none or they are not to be used."""
        names = self.task.names() if self.task.names and self.settings.label_names else None
        return names if names is not None and len(wording_of(names).title.hashes) else None

    @cached_property
    def phrases(self) -> Phrases:
        assert self.names is not None
        return Phrases.of(self.names)

    @cached_property
    def vectors(self) -> Searchable:
        assert self.names is not None
        vectors, task = vectors_of(self.names), self.task
        vectors = unit(vectors - vectors.mean(axis=0))
        return Searchable.of(vectors, self.settings.exact_limit, task.seed, task.runtime.threads)


class Sources(NamedTuple):
    """`Sources` holds what a training set says about the labels, apart from the members.

    A kind of evidence is None where the data or the settings do not give it. The name of its field
    starts the names of its signals.

    Attributes:
        counts: The number of each label's training documents.
        company: The mean number of labels that those documents have.
    """

    counts: np.ndarray
    company: np.ndarray
    neighbours: Neighbours | None = None
    mentions: Mentions | None = None
    overlap: Overlap | None = None
    relations: Relations | None = None
    centroids: Centroids | None = None
    name_vectors: NameVectors | None = None

    @classmethod
    def fit(cls, train: Documents, indexes: NameIndexes) -> Self:
        task, settings, names = indexes.task, indexes.settings, indexes.names
        counts, threads = train.labels.sum(axis=0), task.runtime.threads
        sources = cls(counts, train.labels.T @ np.diff(train.labels.indptr) / counts.clip(1))
        with Workers(threads) as workers:
            if settings.nearest:
                neighbours = Neighbours.fit(train, settings.nearest, workers)
                sources = sources._replace(neighbours=neighbours)
            if names is not None:
                mentions = Mentions.fit(train, indexes.phrases, workers)
                overlap = Overlap.fit(train, names, workers)
                sources = sources._replace(mentions=mentions, overlap=overlap)
        if settings.relations:
            sources = sources._replace(relations=Relations.fit(train, task.label_set))
        if train.vectors is not None:
            centroids = Centroids.fit(train, settings.exact_limit, task.seed, threads)
            sources = sources._replace(centroids=centroids)
            if names is not None:
                name_vectors = NameVectors.fit(train, Naming.of(names), indexes.vectors)
                sources = sources._replace(name_vectors=name_vectors)
        return sources

    def candidates(
        self, documents: Documents, rankings: Mapping[str, Ranking], shortlist: int
    ) -> tuple[Pairs, Signals]:
        """Return the documents' candidates and their signals, given each member's ranking."""
        n_labels, likely = len(self.counts), self._likely(rankings)
        kinds: dict[str, Evidence] = {
            kind: part for kind, part in self._asdict().items() if hasattr(part, "examine")
        }
        findings = {kind: evidence.examine(documents, likely) for kind, evidence in kinds.items()}
        # The most frequent label is always a candidate, so that every document has one.
        tables = [np.full((len(documents), 1), self.counts.argmax())]
        tables += [ranking.labels[:, :shortlist] for ranking in rankings.values()]
        tables += [table for finding in findings.values() for table in finding.proposals]
        pairs, wording = Pairs.of(tables, n_labels), wording_of(documents)
        groups = {
            "label": {
                "log_count": np.log1p(self.counts[pairs.labels]),
                "is_unseen": self.counts[pairs.labels] == 0,
                "company": np.log1p(self.company[pairs.labels]),
            },
            "text": {
                "log_words": np.log1p(wording.text.tokens.lengths)[pairs.rows],
                "log_title_words": np.log1p(wording.title.tokens.lengths)[pairs.rows],
            },
            **{
                f"member.{name}": _member_signals(each, pairs, n_labels)
                for name, each in rankings.items()
            },
            **{kind: finding.signals(pairs) for kind, finding in findings.items()},
        }
        return pairs, {f"{g}.{name}": v for g, group in groups.items() for name, v in group.items()}

    def _likely(self, rankings: Mapping[str, Ranking]) -> csr_array:
        """Return the members' mean score for their best labels, each clipped to lie in 0 to 1."""
        scores = [to_sparse(each.top(_LIKELY), len(self.counts)) for each in rankings.values()]
        shares = [with_data(s, s.data.clip(0, 1) / len(scores)).sorted_indices() for s in scores]
        return sum(shares[1:], shares[0])


def _member_signals(ranking: Ranking, pairs: Pairs, n_labels: int) -> Signals:
    """Return what a member's ranking says of each pair. An unlisted label counts as its last."""
    is_listed, depth = ranking.labels >= 0, ranking.labels.shape[1]
    places = np.broadcast_to(np.arange(depth, 0, -1, dtype=np.float32), is_listed.shape)
    ranks = depth - pairs.values(to_sparse(ranking._replace(scores=places), n_labels)).astype(int)
    listed = np.where(is_listed, ranking.scores, 0)
    scores = listed[pairs.rows, ranks.clip(max=depth - 1)]
    return {
        "score": scores,
        "log_score": np.log(scores.clip(_LOWEST_SCORE)),
        "relative": pairs.relative(scores.clip(0)),
        "log_rank": np.log1p(ranks),
        "best": listed[pairs.rows, 0],
        "total": np.log1p(listed.clip(0).sum(axis=1))[pairs.rows],
    }
