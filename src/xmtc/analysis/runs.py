"""Finished, failed and skipped runs, read from a folder or from W&B."""

import logging
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np

from xmtc.analysis import titles as names
from xmtc.errors import InputError
from xmtc.files import fingerprint, make_once, read_json, user_folder
from xmtc.methods.spec import ModelSpec
from xmtc.metrics.scoring import Scoring
from xmtc.metrics.truth import Truth
from xmtc.runs.folder import RunFolder
from xmtc.runs.result import FORMAT_VERSION, DataFacts, RunResult
from xmtc.runs.settings import JobSettings, uses_of
from xmtc.support.settings import Entry, Role, entries, flatten, with_defaults

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A run's folder, and the content of its result.json."""

    path: Path
    result: RunResult

    def __repr__(self) -> str:
        return f"Run({self.path.name}, {self.result['status']})"

    @property
    def model(self) -> str:
        return self.result["model"]

    @property
    def dataset(self) -> str:
        return self.result["dataset"]

    @cached_property
    def config(self) -> dict[str, Any]:
        """Return the run's config. A setting that is newer than the run has its default."""
        return with_defaults(JobSettings, self.result["config"])

    @property
    def data(self) -> DataFacts:
        """Return the facts about the data, which are empty if the job never read it."""
        return self.result.get("data", cast(DataFacts, {}))

    @property
    def is_scored(self) -> bool:
        return self.result["status"] == "finished" and bool(self.result["metrics"])

    @property
    def is_external(self) -> bool:
        return bool(self.result.get("external"))

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Return the settings that shaped the model, by dotted key. Seed and split are not such."""
        return {entry.key: entry.value for entry in self._entries if entry.role is Role.METHOD}

    def values_of(self, role: Role) -> dict[str, Any]:
        """Return the settings of one role, by dotted key, except those that only lead to files."""
        return {e.key: e.value for e in self._entries if e.role is role and not e.by_content}

    @cached_property
    def _entries(self) -> list[Entry]:
        return list(entries(JobSettings, self.config, uses_of(self.config)))

    @property
    def changed_defaults(self) -> dict[str, Any]:
        """The settings of one of our models that differ from conf/model, after any tuning."""
        if self.is_external or self.model not in names.MODELS:
            return {}
        defaults = dict(flatten({"model": ModelSpec.named(self.model).settings}))
        own = {k: v for k, v in self.settings.items() if re.match(r"model\.(?!_target_|search)", k)}
        if tuning := self.result.get("tuning"):
            own |= flatten(tuning["best"], "model.")
        return {k: v for k, v in own.items() if defaults.get(k) != v}

    @property
    def files(self) -> str:
        """The same for jobs that were given the same data, even if they never read it."""
        dataset = self.config["dataset"]
        return str([dataset.get(key) for key in ("folder", "train", "test", "test_fraction")])

    def setting(self, key: str) -> Any:
        """Any value of the config, such as "model.lr"; None if it has none."""
        return dict(flatten(self.config)).get(key)

    @property
    def predictions(self) -> np.ndarray:
        """(test documents, k) label ids, best first."""
        with np.load(RunFolder(self.path).predictions) as file:
            return file["labels"]

    @property
    def truth(self) -> Truth:
        return Truth.load(RunFolder(self.path).truth)

    @property
    def examples(self) -> list[dict[str, Any]]:
        return read_json(RunFolder(self.path).examples)

    def by_document(self, metric: str) -> np.ndarray | None:
        """A value for each test document, whose mean is the metric; None if it is no such mean."""
        if "@" not in metric or metric not in self.result["metrics"]:
            return None
        truth, k = self.truth, int(metric.partition("@")[2])
        return Scoring(truth.weights, [k]).by_document(metric, self.predictions, truth.labels)


def load_runs(source: str | os.PathLike[str]) -> list[Run]:
    """All runs at any depth below a folder, or those of "wandb://ENTITY/PROJECT"."""
    if str(source).startswith("wandb://"):
        folders = list(_download(str(source).removeprefix("wandb://")))
    elif Path(source).is_dir():
        folders = list(_find(Path(source)))
    else:
        raise InputError(f"{source}: no such folder")
    runs = [run for folder in folders if (run := _read(folder))]
    if not runs:
        raise InputError(f"{source}: holds no runs; give the `out` folder of `xmtc run`")
    return runs


def _find(root: Path) -> Iterator[Path]:
    for folder, subfolders, files in os.walk(root, followlinks=True):
        is_run = "result.json" in files or "config.json" in files
        skips_all = is_run and ("result.json" in files or Path(folder) != root)
        subfolders[:] = [] if skips_all else sorted(n for n in subfolders if n[0] != ".")
        if "result.json" in files:
            yield Path(folder)


def _read(path: Path) -> Run | None:
    try:
        result = RunFolder(path).result
        version = result["format_version"]
        if version <= FORMAT_VERSION and (run := Run(path, result)).is_scored:
            _ = run.predictions, run.truth, run.examples
    except Exception as error:  # whatever the parsers raise
        logger.warning(f"{path} is left out: it is damaged ({error})")
        return None
    if version > FORMAT_VERSION:
        raise InputError(f"{path}: has format version {version}; upgrade xmtc to read it")
    return run


def _download(project: str) -> Iterator[Path]:
    import wandb

    from xmtc.runs.tracking.wandb_run import choose_mode

    choose_mode("online")
    file_names = [path.name for path in RunFolder(Path()).report_files]
    try:
        for run in wandb.Api().runs(project):
            if "status" not in run.summary:  # still running, or not one of ours
                continue
            files = [file for file in run.files(file_names) if file.size]

            def fetch(folder: Path, files: list = files) -> None:
                for file in files:
                    file.download(str(folder), replace=True).close()

            if files:
                key = fingerprint(project, run.id, [file.md5 for file in files])
                yield make_once(user_folder("cache") / "wandb" / key, fetch)
    except (wandb.Error, ValueError) as error:
        raise InputError(f"cannot read the W&B project {project}: {error}") from error
