"""This module fits one model on a corpus, and chooses its threshold on validation."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial, reduce
from time import perf_counter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from xmtc.data.corpus import Corpus
from xmtc.data.documents import Documents
from xmtc.data.features.featuriser import FeatureSpace
from xmtc.data.features.ngrams import NgramVocabulary
from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.label_set import LabelSet
from xmtc.errors import Skipped, require
from xmtc.methods.base import InitialVectors, Method, Runtime, Task
from xmtc.methods.facts import TrainingFacts
from xmtc.methods.spec import ModelSpec
from xmtc.metrics.scoring import Scoring
from xmtc.support import devices
from xmtc.support.settings import as_config
from xmtc.tagging.base import BaseTagger
from xmtc.tagging.examples import Examples
from xmtc.tagging.exposure import Exposure
from xmtc.tagging.threshold import Decision, cross_fitted_f1
from xmtc.training import memory
from xmtc.training.copies import with_copies
from xmtc.training.evaluation import scoring_of
from xmtc.training.names import Names
from xmtc.training.settings import TrainSettings
from xmtc_baselines import Ranking
from xmtc_baselines.shape import Shape

if TYPE_CHECKING:
    from xmtc.encoders.sentence import SentenceEncoder


class Fitted(NamedTuple):
    """`Fitted` is the outcome of one fit. `val_metrics` is empty without a validation set."""

    tagger: BaseTagger
    val_metrics: dict[str, float]
    facts: TrainingFacts
    validation_seconds: float = 0.0


@dataclass(frozen=True)
class Fitting:
    """A `Fitting` holds all that a fit takes except the model, so that tuning can try several."""

    corpus: Corpus
    settings: TrainSettings
    runtime: Runtime
    sentence_encoder: "SentenceEncoder | None" = None

    @property
    def scoring(self) -> Scoring:
        return scoring_of(self.corpus, self.settings.metrics)

    def check(self, spec: ModelSpec) -> int:
        """Return the bytes that a fit will take, about.

        Raise `Skipped` if the model cannot take the corpus or would not fit in memory, and refuse
        an invalid setting.
        """
        method, corpus = spec.create(), self.corpus
        if method.needs_encoder and corpus.train.texts is None:
            raise Skipped("a pretrained encoder reads text, and the dataset has features only")
        if method.needs_ngrams and corpus.train.texts is None:
            raise Skipped("n-grams are made from text, and the dataset has features only")
        has_encoder = self.sentence_encoder or not method.needs_encoder
        require(has_encoder, "the model needs a pretrained encoder: list encoder under model.uses")
        if self.settings.calibrate:
            require(len(corpus.val), "calibrate needs a validation set; raise val_fraction")
        method.check(task := self._task(spec, is_for_training=False))
        parts = [corpus.train, corpus.val] if self.settings.refit else [corpus.train]
        parts = [part.with_features(corpus.trained_features) for part in parts]
        shape = reduce(Shape.joined, (Shape.of(part.features, part.labels) for part in parts))
        n_ranked = max(len(corpus.val), len(corpus.test))
        memory.require_ranking_room(n_ranked, task.scoring.top_k, self.runtime.memory)
        self.scoring.try_out(corpus.train.labels, corpus.val.labels, corpus.test.labels)
        return memory.require_room(spec, task, shape)

    def devices(self, spec: ModelSpec) -> list[str]:
        """Return each device that a fit will compute on, with the name of its hardware."""
        method = spec.create()
        names = method.devices(self._task(spec, is_for_training=False))
        if self.sentence_encoder and method.needs_encoder:
            names = [*names, devices.choose(self.sentence_encoder.device)]
        return list(dict.fromkeys(map(devices.describe, names)))

    def fit(self, spec: ModelSpec) -> Fitted:
        """Train on the training set. Validation then chooses the threshold and the calibration."""
        method, val, scoring = spec.create(), self.corpus.val, self.scoring
        task = self._task(spec)
        facts = method.fit(task)
        tagger = self._tagger(spec, method)
        if not len(val):
            return Fitted(tagger, {}, facts)
        k, start = Decision.depth_for(task.train.labels, scoring.top_k), perf_counter()
        ranking = method.rank_validation(task.val, k).renamed(tagger.trained_labels)
        decision = Decision.fit(ranking, val.labels, self.settings.calibrate)

        def rank_training(rows: np.ndarray) -> Ranking:
            return method.rank(task.train.take(rows), k).renamed(tagger.trained_labels)

        decision = decision.with_cuts(*with_copies(self.corpus, ranking, rank_training))
        metrics = scoring.score(ranking, val.labels)
        metrics |= cross_fitted_f1(ranking, val.labels, self.settings.calibrate)
        return Fitted(replace(tagger, decision=decision), metrics, facts, perf_counter() - start)

    def refit(self, spec: ModelSpec, earlier: Fitted) -> BaseTagger:
        """Train the `earlier` fit's method again on this corpus, keeping what validation chose."""
        method, runtime = earlier.tagger.method, self.runtime.for_part("refit", self._log_refit)
        method.refit(replace(self._task(spec), runtime=runtime), earlier.facts)
        return replace(self._tagger(spec, method), decision=earlier.tagger.decision)

    def _log_refit(self, points: dict[str, float]) -> None:
        self.runtime.log({f"refit/{key.removeprefix('train/')}": v for key, v in points.items()})

    def _task(self, spec: ModelSpec, is_for_training: bool = True) -> Task:
        """Build the method's task.

        The labels that the method may suggest are renumbered from 0. The validation set has the
        other labels in the columns after those. Only a task that is for training has the
        sentence vectors and the n-grams that the method reads, since they take time.
        """
        corpus, settings, needs = self.corpus, self.settings, spec.needs
        method, threads = spec.create(), self.runtime.threads
        outputs, kept = self._outputs(method), corpus.trained_features
        order = np.concatenate([outputs, np.setdiff1d(np.arange(len(corpus.label_names)), outputs)])
        word_vectors = None
        if "embeddings" in needs and isinstance(corpus.featuriser, Vocabulary):
            arguments = corpus.featuriser, corpus.train.features, settings.seed
            make = partial(settings.embeddings.vectors, *arguments)
            word_vectors = InitialVectors(settings.embeddings.width, make)

        encoder = self.sentence_encoder if is_for_training and method.needs_vectors else None
        ngrams, train, val = None, corpus.train, corpus.val
        if is_for_training and method.needs_ngrams:
            ngrams, train, val = self._with_ngrams

        def with_labels(documents: Documents, labels: np.ndarray) -> Documents:
            texts, documents = documents.texts, documents.with_features(kept)
            vectors = encoder.vectors(texts) if encoder and texts is not None else None
            return replace(documents, labels=documents.labels[:, labels], vectors=vectors)

        label_set, counts = corpus.label_set.take(outputs), corpus.cooccurrence
        names = None
        if isinstance(corpus.featuriser, Vocabulary):
            names = Names(label_set, corpus.featuriser, ngrams, encoder, threads)
        return Task(
            train=with_labels(train, outputs),
            val=with_labels(val, order),
            featuriser=corpus.featuriser if kept is None else FeatureSpace(len(kept), 0),
            scoring=self.scoring.take(order),
            runtime=self.runtime,
            seed=settings.seed,
            label_texts=self._label_texts(outputs, label_set),
            trainer=as_config(settings.trainer) if "trainer" in needs else None,
            cooccurrence=None if counts is None else counts[outputs][:, outputs],
            word_vectors=word_vectors,
            sentence_encoder=self.sentence_encoder,
            label_set=label_set,
            names=names,
        )

    @cached_property
    def _with_ngrams(self) -> tuple[NgramVocabulary, Documents, Documents]:
        """Return the n-gram vocabulary, and the training and validation sets with their wording."""
        train, val, threads = self.corpus.train, self.corpus.val, self.runtime.threads
        assert train.texts is not None
        assert val.texts is not None
        ngrams, wording = NgramVocabulary.fit(train.texts, asdict(self.settings.ngrams), threads)
        val = replace(val, wording=ngrams.encode(val.texts, threads))
        return ngrams, replace(train, wording=wording), val

    def _outputs(self, method: Method) -> np.ndarray:
        """Return the label id of each of the method's outputs. Trained labels come first."""
        trained, suggestible = self.corpus.trained_labels, self.corpus.suggestible
        if suggestible is None or not method.ranks_unseen:
            return trained
        return np.concatenate([trained, np.setdiff1d(suggestible, trained)])

    def _label_texts(self, outputs: np.ndarray, label_set: LabelSet) -> list[str]:
        """Return a name for each output. With a label set, the names come from it alone."""
        if self.corpus.suggestible is not None:
            return [concept.caption for concept in label_set]
        captions = self.corpus.label_captions or self.corpus.label_names
        return [captions[label] for label in outputs.tolist()]

    def _tagger(self, spec: ModelSpec, method: Method) -> BaseTagger:
        corpus, known = self.corpus, slice(self.corpus.n_known_labels)
        return BaseTagger(
            spec.target,
            method,
            corpus.featuriser,
            corpus.label_names[known],
            corpus.label_captions and corpus.label_captions[known],
            self._outputs(method),
            corpus.layout,
            sentence_encoder=self.sentence_encoder if method.needs_vectors else None,
            exposure=Exposure.of(corpus.known_digests, corpus.label_counts[known]),
            trained_features=corpus.trained_features,
            display=corpus.display.first(corpus.n_known_labels),
            ngrams=self._with_ngrams[0] if method.needs_ngrams else None,
            examples=self._examples if method.keeps_documents else None,
            label_files=corpus.label_files(),
        )

    @cached_property
    def _examples(self) -> Examples | None:
        """Describe the training documents that have a label which the method was given."""
        corpus, train = self.corpus, self.corpus.train
        if train.texts is None:
            return None
        rows = np.flatnonzero(np.diff(train.labels[:, corpus.trained_labels].indptr))
        ids, texts = corpus.ids_of(corpus.train_rows[rows]), train.texts.take(rows)
        return Examples.of(ids, texts, train.labels[rows], self.settings.excerpts)
