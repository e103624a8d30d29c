"""This module holds `train`, which both jobs and `xmtc.fit` call to turn a corpus into a tagger.

`train` checks that the model can be trained, encodes the texts if the model needs sentence vectors,
tunes, fits, and with `refit` fits again on the training and validation sets together.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from xmtc.data.corpus import Corpus
from xmtc.errors import require
from xmtc.methods.base import Log, Runtime, discard
from xmtc.methods.facts import TrainingFacts
from xmtc.methods.spec import ModelSpec
from xmtc.support import devices, machine
from xmtc.support.settings import as_config
from xmtc.tagging.base import BaseTagger
from xmtc.tagging.recipe import Recipe
from xmtc.training.fitting import Fitting
from xmtc.training.history import History, Point
from xmtc.training.settings import TrainSettings
from xmtc.training.tuning import Search, Tuning

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Workspace:
    """A `Workspace` says where training keeps its files, and where its curves go.

    Attributes:
        work_dir: The folder for checkpoints, from which an interrupted training resumes.
        trials_dir: The folder for finished tuning trials, from which a later search goes on.
        cache_dir: The cache, which keeps the sentence vectors of whole datasets.
        log: The function that takes the points of training curves.
        is_rank_zero: False in the processes of DDP's other ranks, which train but write no files.
    """

    work_dir: Path
    trials_dir: Path
    cache_dir: Path
    log: Log = discard
    is_rank_zero: bool = True


class Hardware(NamedTuple):
    """`Hardware` says what a training computes on.

    Attributes:
        devices: The devices, each with the name of its hardware.
        threads: The number of threads.
        gpu_problem: Why the machine's GPU cannot be used, if the model would have used it.
    """

    devices: list[str]
    threads: int
    gpu_problem: str | None

    @property
    def sentence(self) -> str:
        threads = f"{self.threads} thread{'s' if self.threads > 1 else ''}"
        return f"Training on {', '.join(self.devices)}, with {threads}"


@dataclass(frozen=True)
class Trained:
    """`Trained` is the outcome of `train`: a tagger, and the facts about its training.

    Attributes:
        corpus: The corpus of the last fit. After a refit, its vocabulary is the tagger's too.
        val_metrics: The scores on validation, before any refit.
        history: The scores on validation while the model trained, each with its time.
        tuning: The trials and the best settings, if the model was tuned.
        hardware: The devices and the threads that training had.
        memory: The estimate of the peak memory in bytes, which was made before training.
        seconds: The time of each stage that ran: "encode", "tune", "train", "validate" and "refit".
            The time of "train" includes that of "refit". "validate" is that of scoring the finished
            model on the validation set, and of choosing its threshold there.
    """

    tagger: BaseTagger
    corpus: Corpus
    val_metrics: dict[str, float]
    history: list[Point]
    facts: TrainingFacts
    tuning: Tuning | None
    hardware: Hardware
    memory: int
    seconds: dict[str, float]


def check(corpus: Corpus, spec: ModelSpec, settings: TrainSettings, workspace: Workspace) -> int:
    """Raise whatever `train` would raise before it begins, such as `Skipped`. This is quick.

    Return the estimate of the training's peak memory, in bytes.
    """
    return _prepare(corpus, spec, settings, workspace)[2]


def train(
    corpus: Corpus, spec: ModelSpec, settings: TrainSettings, workspace: Workspace
) -> Trained:
    """Train the model that `spec` describes. The corpus's test set has no part in it."""
    wants_gpu = settings.trainer.accelerator != "cpu" and spec.create().can_use_gpu
    gpu_problem = devices.warn_of_an_unusable_gpu() if wants_gpu else None
    fitting, search, memory = _prepare(corpus, spec, settings, workspace)
    settings = fitting.settings  # They name the encoder that was chosen.
    hardware = Hardware(fitting.devices(spec), fitting.runtime.threads, gpu_problem)
    logger.info(hardware.sentence)
    seconds: dict[str, float] = {}
    if fitting.sentence_encoder and corpus.train.texts and spec.create().encodes_dataset:
        with _timed("encode", seconds):
            fitting.sentence_encoder.encode_dataset(corpus.train.texts)
    tuning = None
    if search:
        seed = settings.seed if settings.tune.seed is None else settings.tune.seed
        with _timed("tune", seconds):
            trying = replace(fitting, settings=replace(settings, seed=seed))
            tuning = search.run(trying, workspace.is_rank_zero)
    tuned = tuning["best"] if tuning else {}

    history = History(workspace.log, workspace.work_dir, workspace.is_rank_zero)
    with _timed("train", seconds):
        watched = replace(fitting, runtime=replace(fitting.runtime, log=history))
        fitted = watched.fit(spec.changed(tuned))
    tagger, val_metrics, facts, validating = fitted
    if len(corpus.val):
        seconds["train"], seconds["validate"] = seconds["train"] - validating, validating
    if settings.refit and len(corpus.val):
        with _timed("refit", seconds):
            fitting = replace(fitting, corpus=corpus.merged())
            tagger = fitting.refit(spec.changed(tuned), fitted)
    seconds["train"] += facts.earlier_seconds + seconds.get("refit", 0)

    recipe = Recipe(
        config=_config(corpus, spec, settings),
        tuned=tuned,
        training=facts.record(),
        data=corpus.counts
        | {"source": corpus.source, "fingerprint": corpus.fingerprint, "parts": [*corpus.formats]},
    )
    tagger = replace(tagger, recipe=recipe)
    points = history.points(facts.earlier_seconds)
    outcome = val_metrics, points, facts, tuning, hardware, memory, seconds
    return Trained(tagger, fitting.corpus, *outcome)


def _prepare(
    corpus: Corpus, spec: ModelSpec, settings: TrainSettings, workspace: Workspace
) -> tuple[Fitting, Search | None, int]:
    """Check that the model can be trained, and return its fitting, any search, and its memory."""
    if _lacks_validation_by_chance(corpus):  # The corpus has a warning that says what follows.
        settings = replace(settings, calibrate=False, tune=replace(settings.tune, required=False))
    sentence_encoder = None
    if "encoder" in spec.needs:
        from xmtc.encoders.sentence import SentenceEncoder

        device = "cpu" if settings.trainer.accelerator == "cpu" else "auto"
        encoder, choice = settings.encoder.for_texts(corpus.train.texts)
        if choice:
            logger.info(choice)
        settings = replace(settings, encoder=encoder)
        sentence_encoder = SentenceEncoder.of(encoder, workspace.cache_dir, device)
        if not spec.create().needs_vectors:
            sentence_encoder = sentence_encoder.for_fine_tuning()
    runtime = Runtime(
        workspace.work_dir,
        threads=settings.threads or machine.usable_cores(),
        memory=settings.memory,
        log=workspace.log,
        checkpoint_seconds=60 * settings.checkpoint_minutes,
        is_rank_zero=workspace.is_rank_zero,
    )
    fitting = Fitting(corpus, settings, runtime, sentence_encoder)
    memory = fitting.check(spec)
    if not settings.tune.trials:
        return fitting, None, memory
    if not (settings.tune.required or (len(corpus.val) and any(spec.search.values()))):
        logger.info("The model is not tuned, since it has no validation set or nothing to search")
        return fitting, None, memory
    require(len(corpus.val), "tuning needs a validation set; raise val_fraction")
    return fitting, Search(spec, settings.tune.trials, workspace.trials_dir), memory


def _lacks_validation_by_chance(corpus: Corpus) -> bool:
    """Tell whether a split by record was to draw a validation set, but no record fell into it."""
    is_by_record = corpus.settings["dataset"]["split_by"] == "record"
    return is_by_record and corpus.settings["val_fraction"] > 0 and not len(corpus.val)


def _config(corpus: Corpus, spec: ModelSpec, settings: TrainSettings) -> dict[str, Any]:
    """Return the settings that shaped the model, under the keys of conf/config.yaml."""
    model = spec.config() | {"search": spec.search}
    uses = spec.needs | ({"custom_metrics"} if settings.metrics.custom else set())
    return {"model": model, **corpus.settings, **as_config(settings, uses)}


@contextmanager
def _timed(name: str, seconds: dict[str, float]) -> Iterator[None]:
    """Store the time that the block takes as `seconds[name]`."""
    start = perf_counter()
    yield
    seconds[name] = perf_counter() - start
