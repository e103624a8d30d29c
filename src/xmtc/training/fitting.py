"""From a corpus and a model to a tagger: train, choose on validation, and perhaps train again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.corpus import Corpus
from xmtc.data.documents import Documents
from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.features.word_vectors import Embeddings
from xmtc.errors import Skipped, require
from xmtc.methods.base import InitialVectors, Log, Method, Task
from xmtc.methods.spec import ModelSpec
from xmtc.metrics.f1 import f1_scores
from xmtc.metrics.scoring import Scoring
from xmtc.tagging.tagger import Tagger
from xmtc.tagging.threshold import Decision
from xmtc_baselines import Ranking

if TYPE_CHECKING:
    from xmtc.encoders.sentence import SentenceEncoder


class Fitted(NamedTuple):
    tagger: Tagger
    val_metrics: dict[str, float]
    facts: dict[str, Any]


@dataclass(frozen=True)
class Fitting:
    """All that training takes, but for the model. `Task` explains what is passed on.

    Args:
        cooccurrence: Over the corpus's known labels.
        calibrate: Whether scores are turned into probabilities.
    """

    corpus: Corpus
    scoring: Scoring
    work_dir: Path
    seed: int = 0
    threads: int | None = None
    memory: int | None = None
    log: Log = lambda points: None
    trainer: Mapping[str, Any] | None = None
    embeddings: Embeddings | None = None
    cooccurrence: csr_array | None = None
    sentence_encoder: "SentenceEncoder | None" = None
    calibrate: bool = False

    def check(self, model: ModelSpec) -> None:
        """Raise `Skipped`, quickly, if the model cannot take the corpus."""
        method = model.create()
        if method.needs_encoder and self.corpus.train.texts is None:
            raise Skipped("a pretrained encoder reads text, and the dataset has features only")
        has_encoder = self.sentence_encoder or not method.needs_encoder
        require(has_encoder, "the model needs a pretrained encoder: list encoder under model.uses")
        require(len(self.corpus.val) or not self.calibrate, "calibrate needs a validation set")
        method.check(self._task(self.corpus, with_vectors=False))

    def fit(self, model: ModelSpec) -> Fitted:
        method, val = model.create(), self.corpus.val
        task = self._task(self.corpus, method.needs_vectors)
        facts = method.fit(task)
        tagger = self._tagger(model.target, method, self.corpus)
        if not len(val):
            return Fitted(tagger, {}, facts)
        k = Decision.depth_for(task.train.labels, self.scoring.top_k)
        ranking = method.rank_validation(task.val, k).renamed(tagger.trained_labels)
        decision = Decision.fit(ranking, val.labels, self.calibrate)
        tagger = replace(tagger, decision=decision)
        return Fitted(tagger, score(tagger, decision.calibrate(ranking), val, self.scoring), facts)

    def refit(self, tagger: Tagger) -> Tagger:
        """On training and validation together, with all that validation chose."""
        if not len(self.corpus.val):
            return tagger
        corpus, method = self.corpus.merged(), tagger.method
        task = self._task(corpus, method.needs_vectors)
        method.refit(replace(task, work_dir=self.work_dir / "refit", log=self._log_refit))
        return replace(self._tagger(tagger.target, method, corpus), decision=tagger.decision)

    def _log_refit(self, points: dict[str, float]) -> None:
        self.log({f"refit/{name.removeprefix('train/')}": value for name, value in points.items()})

    def _task(self, corpus: Corpus, with_vectors: bool) -> Task:
        """The method sees the trained labels as 0, 1, ...; validation has the others after them."""
        trained = corpus.trained_labels
        order = np.concatenate([trained, np.setdiff1d(np.arange(len(corpus.label_names)), trained)])
        word_vectors = None
        if self.embeddings and isinstance(corpus.featuriser, Vocabulary):
            make = partial(
                self.embeddings.vectors, corpus.featuriser, corpus.train.features, self.seed
            )
            word_vectors = InitialVectors(self.embeddings.width, make)

        def part(documents: Documents, labels: np.ndarray) -> Documents:
            vectors = None
            if with_vectors and self.sentence_encoder and documents.texts is not None:
                vectors = self.sentence_encoder.vectors(documents.texts)
            return replace(documents, labels=documents.labels[:, labels], vectors=vectors)

        captions, known = corpus.label_captions or corpus.label_names, self.cooccurrence
        return Task(
            train=part(corpus.train, trained),
            val=part(corpus.val, order),
            featuriser=corpus.featuriser,
            scoring=replace(self.scoring, weights=self.scoring.weights[order]),
            work_dir=self.work_dir,
            label_texts=[captions[label] for label in trained.tolist()],
            seed=self.seed,
            threads=self.threads,
            memory=self.memory,
            log=self.log,
            trainer=self.trainer,
            cooccurrence=None if known is None else known[trained][:, trained],
            word_vectors=word_vectors,
            sentence_encoder=self.sentence_encoder,
        )

    def _tagger(self, target: str, method: Method, corpus: Corpus) -> Tagger:
        known = slice(corpus.n_known_labels)
        return Tagger(
            target,
            method,
            corpus.featuriser,
            corpus.label_names[known],
            corpus.label_captions and corpus.label_captions[known],
            corpus.trained_labels,
            corpus.layout,
            sentence_encoder=self.sentence_encoder if method.needs_vectors else None,
        )


def depth(tagger: Tagger, scoring: Scoring) -> int:
    """How many labels `score` needs."""
    return max(scoring.top_k, tagger.decision.depth if tagger.decision else 0)


def score(
    tagger: Tagger, ranking: Ranking, documents: Documents, scoring: Scoring
) -> dict[str, float]:
    """The ranking metrics, and F1 if the tagger has a threshold."""
    metrics = scoring.score(ranking, documents.labels)
    if decision := tagger.decision:
        metrics |= f1_scores(ranking.top(decision.depth), documents.labels, decision.threshold)
    return metrics
