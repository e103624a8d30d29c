"""The reranker collects candidate labels from several sources, and learns to rank them."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Self, TypeVar

import numpy as np

from xmtc.data.documents import Documents
from xmtc.ensemble.committee import Committee, facts_of
from xmtc.ensemble.reranking.folds import folds_of, narrowed, newness
from xmtc.ensemble.reranking.meanings import centred
from xmtc.ensemble.reranking.pairs import Pairs
from xmtc.ensemble.reranking.ranker import Examples, Ranker
from xmtc.ensemble.reranking.sources import NameIndexes, Sources
from xmtc.ensemble.settings import RerankerSettings
from xmtc.files import write_json
from xmtc.methods.base import Task, discard
from xmtc.methods.estimator import ngram_shape
from xmtc.methods.facts import TrainingFacts
from xmtc.methods.model_files import ModelFiles
from xmtc.support.progress import progress_bar
from xmtc_baselines import Ranking, storage
from xmtc_baselines.parallel import Workers, blocks, single_threaded_blas
from xmtc_baselines.selection import to_sparse, top_k
from xmtc_baselines.shape import ENTRY, FLOAT, Shape

logger = logging.getLogger(__name__)

_MEMBER_BLOCK, _BLOCK = 8192, 512  # Members rank, and one thread scores, so many documents at once.
_SMALL_BLOCK = 16  # Fewer documents are mostly Python's work, which threads cannot share.
_CANDIDATE_BYTES = 600  # A candidate's signals take this much, with their copies.
_NAME_BYTES = 3000  # So do the indexes of a label's names.

Result = TypeVar("Result")


class Reranker(Committee[RerankerSettings]):
    """A `Reranker` ranks the candidates that its members and its sources of evidence propose.

    Its ranker learns from folds of the training set, and not from the validation set.
    A refit lets it learn from the validation set's candidates too.

    Args:
        settings: The keys of conf/model/reranker.yaml, which explains them.
    """

    settings_class = RerankerSettings
    trained: np.ndarray  # These labels have training documents, and are the members' outputs.
    centre: np.ndarray | None  # the mean sentence vector of the training set
    sources: Sources
    signals: list[str]  # These are the names of the ranker's inputs, in order.
    ranker: Ranker
    examples: list[Examples]  # They are kept for a refit, and are not saved.

    @property
    def needs_ngrams(self) -> bool:
        return True

    @property
    def ranks_unseen(self) -> bool:
        return True

    @property
    def keeps_documents(self) -> bool:
        return bool(self.options.nearest)

    def memory(self, task: Task, shape: Shape) -> int:
        members = sum(member.memory(its_task, shape) for _, member, its_task in self._each(task))
        n_labels, features = task.train.labels.shape[1], 4 * ENTRY * ngram_shape(shape).entries
        candidates = min(self.options.shortlist * (1 + len(self.members)), n_labels)
        examples = _CANDIDATE_BYTES * min(shape.documents, 3 * self.options.held_out) * candidates
        vectors = (
            FLOAT * task.vector_dim * self.needs_vectors * (4 * n_labels + 2 * shape.documents)
        )
        return members + features + examples + vectors + _NAME_BYTES * n_labels

    def fit(self, task: Task) -> TrainingFacts:
        task, options = self._begin(task), self.options
        indexes, self.examples = NameIndexes(task, options), []
        counts = task.train.labels.sum(axis=0)
        folds = folds_of(task.train, options.folds, options.held_out, task.seed)
        for number, (others, held) in enumerate(folds, 1):
            logger.info(f"Collecting the candidates of {len(held):,} documents in fold {number}")
            runtime = task.runtime.for_part(f"fold-{number}", discard)
            self._fit_sources(replace(task, runtime=runtime), others, held, indexes)
            self.examples += self._map(held, _examples_of(held, counts))
        self._fit_ranker(task)
        logger.info(f"Training on all {len(task.train):,} training documents")
        return self._fit_sources(task, task.train, task.val, indexes)

    def refit(self, task: Task, earlier: TrainingFacts) -> None:
        task = self._begin(task)
        self._fit_ranker(task)
        self.examples = []
        logger.info(f"Training again on {len(task.train):,} documents, with those of validation")
        member_task, self.trained = narrowed(task, task.train, task.val, self.centre)
        for name, member, its_task in self._each(member_task):
            member.refit(its_task, earlier.members[name])
        del self.sources  # There may be no room for the old and the new ones together.
        self.sources = Sources.fit(task.train, NameIndexes(task, self.options))

    def rank(self, documents: Documents, k: int) -> Ranking:
        def top(pairs: Pairs, inputs: np.ndarray, first: int) -> Ranking:
            return pairs.top(self.ranker(inputs), k)

        parts = self._map(documents := centred(documents, self.centre), top)
        return self._filled_up(Ranking.concatenate([Ranking.blank(0, k), *parts]), documents)

    def rank_validation(self, val: Documents, k: int) -> Ranking:
        """Rank the validation set, and keep its candidates as examples for a refit."""
        counts = self.sources.counts + val.labels[:, : len(self.sources.counts)].sum(axis=0)
        examples_of = _examples_of(val, counts)

        def top(pairs: Pairs, inputs: np.ndarray, first: int) -> tuple[Ranking, Examples]:
            is_wanted = first + pairs.rows < 2 * self.options.held_out
            examples = Examples(*(part[is_wanted] for part in examples_of(pairs, inputs, first)))
            return pairs.top(self.ranker(inputs), k), examples

        rankings, examples = zip(*self._map(val := centred(val, self.centre), top), strict=True)
        self.examples += examples
        return self._filled_up(Ranking.concatenate(rankings), val)

    def nearest(self, documents: Documents, k: int) -> Ranking:
        assert self.sources.neighbours
        return self.sources.neighbours.nearest(documents, k)

    def save(self, folder: Path) -> None:
        state = {"trained": self.trained, "sources": self.sources, "ranker": self.ranker}
        centre = {} if self.centre is None else {"centre": self.centre}
        storage.save(folder / "reranker.npz", state | centre)
        write_json(folder / "signals.json", self.signals)
        super().save(folder)

    def load(self, files: ModelFiles) -> Self:
        state = storage.restore(
            files.arrays("reranker.npz"), {"sources": Sources, "ranker": Ranker}
        )
        self.trained, self.sources, self.ranker = (
            state["trained"],
            state["sources"],
            state["ranker"],
        )
        self.centre, self.signals = state.get("centre"), files.json("signals.json")
        return super().load(files)

    def _begin(self, task: Task) -> Task:
        """Find the mean sentence vector, and return the task with that taken out of its vectors."""
        self.threads, vectors = task.runtime.threads, task.train.vectors
        self.centre = None if vectors is None else vectors.mean(axis=0)
        train, val = centred(task.train, self.centre), centred(task.val, self.centre)
        return replace(task, train=train, val=val)

    def _fit_sources(
        self, task: Task, train: Documents, val: Documents, indexes: NameIndexes
    ) -> TrainingFacts:
        """Train the members and the evidence on `train`. A member may stop early on `val`."""
        member_task, self.trained = narrowed(task, train, val, self.centre)
        self.members = self._untrained()
        facts = {}
        for name, member, its_task in self._each(member_task):
            if isinstance(member, Committee):  # It would learn from `val`, which it must then rank.
                its_task = replace(its_task, val=its_task.val.take(np.arange(0)))
            facts[name] = member.fit(its_task)
        self.sources = Sources.fit(train, indexes)
        self.signals = list(self._candidates(train.take(np.arange(1)))[1])
        return facts_of(facts)

    def _fit_ranker(self, task: Task) -> None:
        self.examples = [examples := Examples.joined(self.examples)]
        logger.info(f"Fitting the ranker on {len(examples.weights):,} candidates")
        self.ranker = Ranker.fit(examples, self.options, task.seed, task.runtime.threads)

    def _filled_up(self, ranking: Ranking, documents: Documents) -> Ranking:
        """Put the members' further labels after the candidates, if those are too few."""
        k, n_labels = ranking.labels.shape[1], len(self.sources.counts)
        if k <= self.options.shortlist:
            return ranking
        scores = to_sparse(ranking, n_labels)
        lowest = np.broadcast_to(np.float32(1e-30) / np.arange(1, k + 1), ranking.labels.shape)
        for member in self.members.values():
            further = member.rank(documents, k).renamed(self.trained)._replace(scores=lowest)
            scores = scores.maximum(to_sparse(further, n_labels))
        return top_k(scores, k)

    def _rankings(self, documents: Documents) -> dict[str, Ranking]:
        """Return each member's ranking. It is longer than its shortlist, to give more signals."""
        depth = 2 * self.options.shortlist
        return {
            name: each.rank(documents, depth).renamed(self.trained)
            for name, each in self.members.items()
        }

    def _candidates(
        self, documents: Documents, rankings: dict[str, Ranking] | None = None
    ) -> tuple[Pairs, dict[str, np.ndarray]]:
        return self.sources.candidates(
            documents, rankings or self._rankings(documents), self.options.shortlist
        )

    def _map(
        self, documents: Documents, job: Callable[[Pairs, np.ndarray, int], Result]
    ) -> Iterator[Result]:
        """Call `job` with the candidates of each block, their signals, and its first row."""

        def run(work: tuple[np.ndarray, dict[str, Ranking]]) -> Result:
            rows, rankings = work
            pairs, signals = self._candidates(documents.take(rows), rankings)
            inputs = np.column_stack([signals[name].astype(np.float32) for name in self.signals])
            return job(pairs, inputs, int(rows[0]))

        bar = progress_bar("Ranking", len(documents), leave=False, delay=2)
        with bar, Workers(self.threads) as workers:
            for block in blocks(len(documents), _MEMBER_BLOCK):
                rows = np.arange(block.start, block.stop)
                rankings = self._rankings(documents.take(rows))
                work = [
                    (
                        rows[part],
                        {n: Ranking(r.labels[part], r.scores[part]) for n, r in rankings.items()},
                    )
                    for part in workers.share(len(rows), _BLOCK, _SMALL_BLOCK)
                ]
                with single_threaded_blas():
                    results = list(workers.map(run, work))
                yield from results
                bar.update(len(rows))


def _examples_of(
    documents: Documents, counts: np.ndarray
) -> Callable[[Pairs, np.ndarray, int], Examples]:
    """Return a function that turns the candidates of a block of `documents` into examples.

    `counts` has the number of all known documents with each label. A label that has none is a
    false candidate everywhere, which counts against it only as far as it is not new.
    """
    weights = np.where(counts > 0, 1, 1 - newness(counts)).astype(np.float32)

    def examples(pairs: Pairs, inputs: np.ndarray, first: int) -> Examples:
        truth = documents.labels[first : first + len(pairs.starts)]
        return Examples(inputs, pairs.values(truth) != 0, weights[pairs.labels])

    return examples
