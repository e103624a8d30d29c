"""These are the stages of one job: it prepares the data, trains, evaluates and saves.

A run's identity hashes this module and all that it imports. So it must not import what only
launches or displays a job.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any

import numpy as np

from xmtc.data.corpus import Corpus
from xmtc.data.hidden_labels import hide_labels
from xmtc.errors import XmtcError
from xmtc.methods.base import discard
from xmtc.runs.baseline import baseline_config, is_same_training
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.runs.record import describe_data, note_custom_metrics, write_predictions
from xmtc.runs.result import BaselineScores, Findings
from xmtc.tagging import contents
from xmtc.training.evaluation import Evaluation, evaluate
from xmtc.training.memory import require_keeping_room
from xmtc.training.train import Trained, Workspace, check, train
from xmtc_baselines import Ranking

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """A `Job` does the work of one run, in its own process.

    Args:
        threads: The share of the cores that the launcher gave it.
        findings: The facts for result.json. Each stage adds to them, so that a failed job still
            records how far it came.
    """

    config: Config
    folder: RunFolder
    workspace: Workspace
    threads: int | None = None
    findings: Findings = field(default_factory=Findings)

    def check(self) -> int:
        """Prepare the data, and return the job's estimated memory or raise `Skipped`."""
        _, seen = self._prepare()
        return check(seen, self.config.model, self.config.training(self.threads), self.workspace)

    def run(self, on_prepared: Callable[[Corpus], None] = lambda corpus: None) -> None:
        """Run all the stages. Under DDP every rank runs them, but only rank 0 writes files."""
        self._run_model(on_prepared)
        if (plain := baseline_config(self.config)) and self.workspace.is_rank_zero:
            self._run_baseline(plain)

    def _run_model(self, on_prepared: Callable[[Corpus], None]) -> None:
        """Train the job's own model, score it and save it."""
        config, findings, settings = self.config, self.findings, self.config.training(self.threads)
        complete, seen = self._prepare()
        on_prepared(complete)
        trained = train(seen, config.model, settings, self.workspace)
        self._note(trained, complete)

        evaluation = Evaluation(Ranking.blank(0, max(settings.metrics.k)), {}, 0, {})
        if len(complete.test):
            keep = config.settings.keep_top
            evaluation = evaluate(trained.tagger, trained.corpus, settings.metrics, keep)
            findings["seconds"]["test"] = evaluation.seconds
        if self.workspace.is_rank_zero:
            contents.write(trained.tagger, self.folder.model)
            files = (path for path in self.folder.model.rglob("*") if path.is_file())
            findings["model_bytes"] = sum(path.stat().st_size for path in files)
            write_predictions(
                self.folder, config, complete, evaluation.ranking, evaluation.by_document
            )
            findings["metrics"] = evaluation.metrics
            note_custom_metrics(findings, settings.metrics.built)

    def _run_baseline(self, plain: Config) -> None:
        """Add the baseline's scores to the findings, or a warning if it cannot be trained."""
        findings, name = self.findings, plain.names.model
        if not (metrics := findings["metrics"] or findings["val_metrics"]):
            return
        if not is_same_training(plain, self.config):
            logger.info(f"Training a plain {name} to compare with")
            folder, start = self.workspace.work_dir / "baseline", perf_counter()
            workspace = replace(self.workspace, work_dir=folder, log=discard)
            try:
                metrics = Job(plain, self.folder, workspace, self.threads)._held_out_scores()
            except XmtcError as error:
                findings["warnings"].append(warning := f"the baseline {name} is left out: {error}")
                logger.warning(warning)
                return
            findings["seconds"]["baseline"] = perf_counter() - start
        findings["baseline"] = BaselineScores(model=name, metrics=metrics)

    def _held_out_scores(self) -> dict[str, float]:
        """Train the model, and only return its scores on the test set, or else on validation."""
        (_, seen), settings = self._prepare(), self.config.training(self.threads)
        if not len(seen.test):  # A refit would change no score.
            settings = replace(settings, refit=False)
            return train(seen, self.config.model, settings, self.workspace).val_metrics
        trained = train(seen, self.config.model, settings, self.workspace)
        return evaluate(trained.tagger, trained.corpus, settings.metrics).metrics

    def _prepare(self) -> tuple[Corpus, Corpus]:
        """Return the corpus with all its labels, and the corpus as the model may see it."""
        config, findings, start = self.config, self.findings, perf_counter()
        complete = seen = config.load_corpus()
        findings["seconds"] = {"prepare": perf_counter() - start}
        findings["data"] = describe_data(config, complete)
        findings["warnings"] = list(complete.warnings)
        require_keeping_room(len(complete.test), config.settings.keep_top, config.settings.memory)
        if share := config.settings.missing_labels:
            seed = [config.dataset.splitting.split, config.settings.seed]
            seen = hide_labels(complete, share, seed)
            findings["data"]["train_pairs"] = seen.train.labels.nnz
        if config.cooccurrence:
            counts, warnings = config.cooccurrence.counts(complete)
            settings = seen.settings | {"cooccurrence": config.settings.cooccurrence}
            seen = replace(seen, cooccurrence=counts, settings=settings)
            findings["outside_knowledge"] = str(config.cooccurrence)
            findings["warnings"] += warnings
        return complete, seen

    def _note(self, trained: Trained, corpus: Corpus) -> None:
        """Add the outcome of training to the findings."""
        findings, tagger = self.findings, trained.tagger
        findings["seconds"] |= trained.seconds
        findings["val_metrics"] = trained.val_metrics
        findings["history"] = trained.history
        if trained.tuning:
            findings["tuning"] = trained.tuning
        findings["estimated_memory_bytes"] = trained.memory
        findings["world_size"] = trained.facts.world_size
        devices, threads, gpu_problem = trained.hardware
        findings["training"] = trained.facts.record() | {"threads": threads}
        findings.setdefault("hardware", {}).update(devices=devices, gpu_problem=gpu_problem)
        findings["threshold"] = tagger.decision.threshold if tagger.decision else None
        findings["truncation"] = _truncation(corpus, tagger.method.max_tokens)
        if tagger.method.needs_encoder and tagger.recipe:
            asked, frozen = tagger.recipe["config"]["encoder"], tagger.sentence_encoder
            precision, passages = (frozen.precision, frozen.passages) if frozen else (None, 1)
            findings["encoder"] = {"name": asked["name"], "precision": precision}
            findings["truncation"] |= {"max_word_pieces": asked["max_tokens"], "passages": passages}


def _truncation(corpus: Corpus, max_tokens: int | None) -> dict[str, Any]:
    """Return each part's shares of documents that were cut short, and of words that were lost."""
    shares: dict[str, Any] = {"max_tokens": max_tokens}
    for name, part in {"train": corpus.train, "val": corpus.val, "test": corpus.test}.items():
        if max_tokens and part.tokens:
            excess = np.maximum(part.tokens.lengths - max_tokens, 0)
            words = excess.sum() / max(len(part.tokens.values), 1)
            shares[name] = {"documents": float(np.mean(excess > 0)), "words": float(words)}
    return shares
