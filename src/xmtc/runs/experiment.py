"""The work of one job: prepare, fit, rank and score."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from xmtc.data.corpus import Corpus
from xmtc.data.missing import hide_labels
from xmtc.data.vocabulary import Vocabulary
from xmtc.errors import require
from xmtc.method import Log, Task
from xmtc.metrics.scoring import Scoring
from xmtc.runs import machine
from xmtc.runs.callbacks import callbacks_for
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.tagger import Tagger
from xmtc.targets import create_method
from xmtc_baselines import inverse_propensity


def run_experiment(config: Config, folder: RunFolder, log: Log, facts: dict[str, Any]) -> None:
    """Adds to `facts` as it goes, so that a failed job still records how far it came."""
    seconds = facts["seconds"] = {}
    method = create_method(config["model"]["_target_"], config.model_settings)
    with _timed(seconds, "prepare"):
        corpus = complete = config.load_corpus()
    if share := config["missing_labels"]:
        corpus = hide_labels(complete, share, [config.dataset.splitting.split, config["seed"]])
    facts["data"] = _describe(config, corpus)
    _warn(facts, corpus.warnings)
    require(len(corpus.test), "there is no test set; give dataset.test, or a dataset.test_fraction")
    weights = inverse_propensity(complete.known_labels, **config["dataset"]["propensity"])
    scoring = Scoring(weights, config["metrics"]["k"], config["metrics"]["monitor"])
    trained_labels = np.unique(corpus.train.labels.indices)

    task = _task(config, corpus, scoring, trained_labels, folder.checkpoints, log)
    if config.cooccurrence:
        counts, warnings = config.cooccurrence.counts(complete)
        task = replace(task, cooccurrence=counts[trained_labels][:, trained_labels])
        facts["outside_knowledge"] = str(config.cooccurrence)
        _warn(facts, warnings)
    with _timed(seconds, "train"):
        facts["training"] = method.fit(task) | {"threads": task.threads}
    facts["truncation"] = _truncation(corpus, method.max_tokens)
    tagger = Tagger(
        config["model"]["_target_"],
        method,
        corpus.encoder,
        corpus.label_names[: corpus.n_known_labels],
        trained_labels,
        config.dataset.reading.text_fields,
    )
    tagger.save(folder.model)
    facts["model_bytes"] = sum(path.stat().st_size for path in folder.model.rglob("*"))

    if len(corpus.val):
        ranking = tagger.rank(corpus.val, scoring.top_k)
        facts["val_metrics"] = scoring.score(ranking, corpus.val.labels)
    with _timed(seconds, "test"):
        ranking = tagger.rank(corpus.test, scoring.top_k)
    folder.write_predictions(ranking)
    facts["metrics"] = scoring.score(ranking, corpus.test.labels)


def _task(
    config: Config, corpus: Corpus, scoring: Scoring, trained: np.ndarray, work_dir: Path, log: Log
) -> Task:
    """The method sees the `trained` labels as 0, 1, ...; validation has the others after them."""
    order = np.concatenate([trained, np.setdiff1d(np.arange(len(corpus.label_names)), trained)])
    word_vectors = None
    if config.embeddings and isinstance(corpus.encoder, Vocabulary):
        arguments = corpus.encoder, corpus.train.features, config["seed"]
        word_vectors = partial(config.embeddings.vectors, *arguments)
    task = Task(
        train=replace(corpus.train, labels=corpus.train.labels[:, trained]),
        val=replace(corpus.val, labels=corpus.val.labels[:, order]),
        encoder=corpus.encoder,
        scoring=replace(scoring, weights=scoring.weights[order]),
        work_dir=work_dir,
        seed=config["seed"],
        threads=config["threads"] or machine.usable_cores(),
        log=log,
        trainer=config.trainer,
        word_vectors=word_vectors,
    )
    return replace(task, callbacks=callbacks_for(task))


def _describe(config: Config, corpus: Corpus) -> dict[str, Any]:
    counts = ", ".join(
        f"{corpus.counts[name]:,} {name}" for name in ("train", "val", "test", "labels")
    )
    print(f"{config.dataset.name}: {counts}", file=sys.stderr)
    return {
        **corpus.counts,
        "train_pairs": corpus.train.labels.nnz,
        "fingerprint": corpus.fingerprint,
        "form": config.dataset.form,
        "formats": corpus.formats,
        "files": dict(config.dataset.files),
    }


def _warn(facts: dict[str, Any], warnings: list[str]) -> None:
    facts.setdefault("warnings", []).extend(warnings)
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)


def _truncation(corpus: Corpus, max_tokens: int | None) -> dict[str, Any]:
    """The shares of documents that were cut, and of words that were cut off."""
    shares: dict[str, Any] = {"max_tokens": max_tokens}
    for name, part in {"train": corpus.train, "val": corpus.val, "test": corpus.test}.items():
        if max_tokens and part.tokens:
            excess = np.maximum(part.tokens.lengths - max_tokens, 0)
            words = excess.sum() / max(len(part.tokens.values), 1)
            shares[name] = {"documents": float(np.mean(excess > 0)), "words": float(words)}
    return shares


@contextmanager
def _timed(seconds: dict[str, float], name: str) -> Iterator[None]:
    start = perf_counter()
    yield
    seconds[name] = perf_counter() - start
