"""The work of one job: prepare, fit, rank and score."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np

from xmtc.data.corpus import Corpus
from xmtc.data.hidden_labels import hide_labels
from xmtc.errors import require
from xmtc.methods.base import Log
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.runs.identity import study_folder
from xmtc.runs.record import describe_data, scoring_of, write_outcome
from xmtc.support import machine
from xmtc.tagging.tagger import Tagger
from xmtc.training.fitting import Fitting, depth, score
from xmtc.training.tuning import Search
from xmtc_baselines import Ranking


@dataclass
class Experiment:
    """Making one prepares the data, and raises `Skipped` if the method cannot take it.

    Args:
        facts: Added to at each stage, so that a failed job still records how far it came.
        is_first: Further processes of a job compute along, and write nothing.
    """

    config: Config
    folder: RunFolder
    threads: int | None = None
    log: Log = lambda points: None
    facts: dict[str, Any] = field(default_factory=dict)
    is_first: bool = True

    def __post_init__(self) -> None:
        config = self.config
        with self._timed("prepare"):
            self.corpus = corpus = config.load_corpus()
        self.facts |= {"data": describe_data(config, corpus), "warnings": list(corpus.warnings)}
        if share := config["missing_labels"]:
            corpus = hide_labels(corpus, share, [config.dataset.splitting.split, config["seed"]])
            self.facts["data"]["train_pairs"] = corpus.train.labels.nnz
        self.fitting = self._fitting(corpus)
        self.fitting.check(config.model)
        self.search = None
        if trials := config["tune"]["trials"]:
            require(len(corpus.val), "tuning needs a validation set; raise val_fraction")
            space = config["model"]["search"]
            self.search = Search(config.model, space, trials, study_folder(config))

    def run(self) -> None:
        corpus, facts, scoring = self.corpus, self.facts, self.fitting.scoring
        self._introduce()
        tagger = self._train()
        ranking = Ranking.blank(0, scoring.top_k)
        if len(corpus.test):
            # A refit has a vocabulary of its own.
            test = corpus.test if tagger.featuriser is corpus.featuriser else corpus.merged().test
            with self._timed("test"):
                ranking = tagger.rank(test, depth(tagger, scoring))
        if not self.is_first:
            return
        tagger.write(self.folder.model)
        files = (path for path in self.folder.model.rglob("*") if path.is_file())
        facts["model_bytes"] = sum(path.stat().st_size for path in files)
        write_outcome(self.folder, corpus, scoring, ranking, self.config["examples"])
        if len(corpus.test):
            facts["metrics"] = score(tagger, ranking, corpus.test, scoring)

    def _train(self) -> Tagger:
        model, fitting, facts = self.config.model, self.fitting, self.facts
        if (encoder := fitting.sentence_encoder) and model.create().needs_encoder:
            assert fitting.corpus.train.texts is not None
            with self._timed("encode"):  # all of the dataset's texts, unless they are cached
                encoder.vectors(fitting.corpus.train.texts.take(slice(1)))
        if self.search:
            with self._timed("tune"):
                facts["tuning"] = self.search.run(fitting, self.is_first)
            model = model.changed(facts["tuning"]["best"])

        with self._timed("train"):
            tagger, facts["val_metrics"], training = fitting.fit(model)
        facts["seconds"]["train"] += training.pop("earlier_seconds", 0)
        facts["world_size"] = training.pop("world_size", 1)
        facts["training"] = training | {"threads": fitting.threads}
        facts["threshold"] = tagger.decision and tagger.decision.threshold
        facts["truncation"] = _truncation(self.corpus, tagger.method.max_tokens)
        if tagger.method.needs_encoder and encoder:
            facts["truncation"]["max_word_pieces"] = encoder.max_tokens
        if self.config["refit"] and len(self.corpus.val):
            with self._timed("refit"):
                tagger = fitting.refit(tagger)
            facts["seconds"]["train"] += facts["seconds"]["refit"]
        return tagger

    def _fitting(self, corpus: Corpus) -> Fitting:
        config, cooccurrence, sentence_encoder = self.config, None, None
        if config.cooccurrence:
            cooccurrence, warnings = config.cooccurrence.counts(self.corpus)
            self.facts["outside_knowledge"] = str(config.cooccurrence)
            self.facts["warnings"] += warnings
        if config.pretrained:
            from xmtc.encoders.sentence import SentenceEncoder

            sentence_encoder = SentenceEncoder.of(
                config.pretrained, config.cache_dir, config["trainer"]["accelerator"] != "cpu"
            )
        return Fitting(
            corpus,
            scoring_of(config, self.corpus),
            self.folder.checkpoints,
            seed=config["seed"],
            threads=self.threads or config["threads"] or machine.usable_cores(),
            memory=config.memory or machine.usable_memory(),
            log=self.log,
            trainer=config.trainer,
            embeddings=config.embeddings,
            cooccurrence=cooccurrence,
            sentence_encoder=sentence_encoder,
            calibrate=config["calibrate"],
        )

    def _introduce(self) -> None:
        if not self.is_first:
            return
        counts = self.corpus.counts
        sizes = ", ".join(f"{counts[name]:,} {name}" for name in ("train", "val", "test", "labels"))
        print(f"{self.config.dataset.name}: {sizes}", file=sys.stderr)
        if layout := str(self.corpus.layout):
            print(f"Read as {self.corpus.formats['train']}: {layout}", file=sys.stderr)
        for warning in self.facts["warnings"]:
            print(f"warning: {warning}", file=sys.stderr)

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
