"""The work of one job: prepare, fit, rank and score."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from xmtc.data.corpus import Corpus
from xmtc.data.missing import hide_labels
from xmtc.data.vocabulary import Vocabulary
from xmtc.errors import require
from xmtc.method import FirstVectors, Log, Task
from xmtc.metrics.scoring import Scoring
from xmtc.runs import machine
from xmtc.runs.callbacks import callbacks_for
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.tagger import Tagger
from xmtc.targets import create_method
from xmtc_baselines import inverse_propensity


@dataclass
class Experiment:
    """Making one prepares the data, and raises `Skipped` if the method cannot take it.

    Args:
        facts: Added to at each stage, so that a failed job still records how far it came.
    """

    config: Config
    folder: RunFolder
    threads: int | None = None
    log: Log = lambda points: None
    facts: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        config = self.config
        self.method = create_method(config["model"]["_target_"], config.model_settings)
        with self._timed("prepare"):
            self.corpus = complete = config.load_corpus()
        if share := config["missing_labels"]:
            seed = [config.dataset.splitting.split, config["seed"]]
            self.corpus = hide_labels(complete, share, seed)
        self.facts |= {"data": self._describe_data(), "warnings": list(complete.warnings)}
        remedy = "give dataset.test, or a dataset.test_fraction"
        require(len(complete.test), f"there is no test set; {remedy}")
        weights = inverse_propensity(complete.known_labels, **config["dataset"]["propensity"])
        self.scoring = Scoring(weights, config["metrics"]["k"], config["metrics"]["monitor"])
        self.trained_labels = np.unique(self.corpus.train.labels.indices)
        self.task = self._task(complete)
        self.method.check(self.task)

    def run(self) -> None:
        corpus, facts = self.corpus, self.facts
        counts = (f"{corpus.counts[name]:,} {name}" for name in ("train", "val", "test", "labels"))
        print(f"{self.config.dataset.name}: {', '.join(counts)}", file=sys.stderr)
        for warning in facts["warnings"]:
            print(f"warning: {warning}", file=sys.stderr)

        with self._timed("train"):
            training = facts["training"] = self.method.fit(self.task)
        facts["seconds"]["train"] += training.pop("earlier_seconds", 0)
        facts["world_size"] = training.pop("world_size", 1)
        training["threads"] = self.task.threads
        facts["truncation"] = _truncation(corpus, self.method.max_tokens)
        tagger = self._tagger()
        if len(corpus.val):
            ranking = tagger.rank(corpus.val, self.scoring.top_k)
            facts["val_metrics"] = self.scoring.score(ranking, corpus.val.labels)
        with self._timed("test"):
            ranking = tagger.rank(corpus.test, self.scoring.top_k)

        tagger.save(self.folder.model)
        facts["model_bytes"] = sum(path.stat().st_size for path in self.folder.model.rglob("*"))
        self.folder.write_predictions(ranking)
        facts["metrics"] = self.scoring.score(ranking, corpus.test.labels)

    def assist(self) -> None:
        """A further process's part in `run`."""
        self.method.fit(self.task)
        for documents in filter(len, (self.corpus.val, self.corpus.test)):
            self.method.rank(documents, self.scoring.top_k)

    def _task(self, complete: Corpus) -> Task:
        """The method sees the trained labels as 0, 1, ...; validation has the others after them."""
        config, corpus, trained = self.config, self.corpus, self.trained_labels
        order = np.concatenate([trained, np.setdiff1d(np.arange(len(corpus.label_names)), trained)])
        word_vectors = cooccurrence = None
        if config.embeddings and isinstance(corpus.encoder, Vocabulary):
            arguments = corpus.encoder, corpus.train.features, config["seed"]
            make = partial(config.embeddings.vectors, *arguments)
            word_vectors = FirstVectors(config.embeddings.width, make)
        if config.cooccurrence:
            counts, warnings = config.cooccurrence.counts(complete)
            cooccurrence = counts[trained][:, trained]
            self.facts["outside_knowledge"] = str(config.cooccurrence)
            self.facts["warnings"] += warnings
        task = Task(
            train=replace(corpus.train, labels=corpus.train.labels[:, trained]),
            val=replace(corpus.val, labels=corpus.val.labels[:, order]),
            encoder=corpus.encoder,
            scoring=replace(self.scoring, weights=self.scoring.weights[order]),
            work_dir=self.folder.checkpoints,
            seed=config["seed"],
            threads=self.threads or config["threads"] or machine.usable_cores(),
            memory=config.memory or machine.usable_memory(),
            log=self.log,
            trainer=config.trainer,
            cooccurrence=cooccurrence,
            word_vectors=word_vectors,
        )
        return replace(task, callbacks=callbacks_for(task))

    def _tagger(self) -> Tagger:
        return Tagger(
            self.config["model"]["_target_"],
            self.method,
            self.corpus.encoder,
            self.corpus.label_names[: self.corpus.n_known_labels],
            self.trained_labels,
            self.config.dataset.reading.text_fields,
        )

    def _describe_data(self) -> dict[str, Any]:
        return {
            **self.corpus.counts,
            "train_pairs": self.corpus.train.labels.nnz,
            "fingerprint": self.corpus.fingerprint,
            "form": self.config.dataset.form,
            "formats": self.corpus.formats,
            "files": dict(self.config.dataset.files),
        }

    @contextmanager
    def _timed(self, name: str) -> Iterator[None]:
        start = perf_counter()
        yield
        self.facts.setdefault("seconds", {})[name] = perf_counter() - start


def _truncation(corpus: Corpus, max_tokens: int | None) -> dict[str, Any]:
    """The shares of documents that were cut, and of words that were cut off."""
    shares: dict[str, Any] = {"max_tokens": max_tokens}
    for name, part in {"train": corpus.train, "val": corpus.val, "test": corpus.test}.items():
        if max_tokens and part.tokens:
            excess = np.maximum(part.tokens.lengths - max_tokens, 0)
            words = excess.sum() / max(len(part.tokens.values), 1)
            shares[name] = {"documents": float(np.mean(excess > 0)), "words": float(words)}
    return shares
