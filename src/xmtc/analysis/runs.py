"""This module reads finished, failed and skipped runs from a folder or from W&B."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from xmtc.analysis.titles import MODEL_TITLES
from xmtc.errors import InputError
from xmtc.files import cached, fingerprint, read_json, user_folder
from xmtc.methods.facts import MANY_LABELS
from xmtc.methods.spec import ModelSpec
from xmtc.metrics.definition import Definition, Scale
from xmtc.metrics.scoring import Scoring
from xmtc.metrics.truth import Truth
from xmtc.runs.folder import RunFolder
from xmtc.runs.result import FORMAT_VERSION, DataFacts, RunResult, definition_of
from xmtc.runs.settings import JobSettings, uses_of
from xmtc.support.settings import Role, UsedValue, flatten, used_values, with_defaults

logger = logging.getLogger(__name__)

_OF_A_JOB = (Role.METHOD, Role.DATA, Role.REPEAT)
_SAMPLED = "model.sampled_labels"
# This matches the config keys that are passed to the model's class.
_MODEL_KEYWORD = re.compile(r"model\.(?!_target_|search)")


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A `Run` gives access to what one job left in its folder. `load_runs` creates them.

    Attributes:
        path: The run's folder.
        result: The content of its result.json, whose keys docs/runs.md explains.
        outdated: The custom metrics that a study has taken out of `result`, by name.
    """

    path: Path
    result: RunResult
    outdated: Mapping[str, Definition] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Run({self.path.name}, {self.result['status']})"

    @property
    def model(self) -> str:
        """Return the name of the model's config, or the name that another tool was scored under."""
        return self.result["model"]

    @property
    def dataset(self) -> str:
        """Return the name of the dataset's config."""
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
        """Tell whether the job finished and has test scores."""
        return self.result["status"] == "finished" and bool(self.result["metrics"])

    @property
    def is_external(self) -> bool:
        """Tell whether the run holds another tool's predictions, which `xmtc score` added."""
        return bool(self.result.get("external"))

    @property
    def definitions(self) -> dict[str, Definition]:
        """Return what the run recorded of each custom metric, by its name without a cut-off."""
        return self.result.get("custom_metrics", {})

    def keeping(self, definitions: Mapping[str, Definition]) -> "Run":
        """Return the run without the custom metrics that it defines in another way.

        Args:
            definitions: The definition that counts, by the metric's name.
        """
        outdated = {name: d for name, d in self.definitions.items() if definitions.get(name) != d}
        if not outdated:
            return self

        def kept(values: dict[str, Any]) -> dict[str, Any]:
            return {k: v for k, v in values.items() if k.partition("@")[0] not in outdated}

        result = self.result.copy()
        for key in ("metrics", "val_metrics", "custom_metrics"):
            result[key] = kept(result[key])
        return Run(self.path, result, outdated)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Return the settings that shaped the model, by dotted key, without seed and split."""
        return {used.key: used.value for used in self._used_values if used.role is Role.METHOD}

    def values_of(self, role: Role) -> dict[str, Any]:
        """Return the settings of one role by dotted key, except those that only name files.

        Args:
            role: What the settings change. `Role.REPEAT`, for example, gives seed and split.
        """
        return {e.key: e.value for e in self._used_values if e.role is role and not e.by_content}

    @cached_property
    def _used_values(self) -> list[UsedValue]:
        return list(used_values(JobSettings, self.config, uses_of(self.config)))

    @property
    def changed_defaults(self) -> dict[str, Any]:
        """Return the model's settings, after any tuning, that differ from those in conf/model.

        The defaults are those of the installed version. A model from outside xmtc has no changes.
        """
        if self.is_external or self.model not in MODEL_TITLES:
            return {}
        defaults = dict(
            flatten({"label_rows": False, **ModelSpec.named(self.model).settings}, "model.")
        )
        used = {key: value for key, value in self.settings.items() if _MODEL_KEYWORD.match(key)}
        if tuning := self.result.get("tuning"):
            used |= flatten(tuning["best"], "model.")
        if self.data.get("train_labels", 0) < MANY_LABELS and used.get(_SAMPLED, 0) is None:
            del used[_SAMPLED]  # With so few labels, the default takes the full loss too.
        return {key: value for key, value in used.items() if defaults.get(key) != value}

    @property
    def files(self) -> str:
        """Return a key that runs share if their configs name the same data files."""
        dataset = self.config["dataset"]
        return str([dataset.get(key) for key in ("folder", "train", "test", "test_fraction")])

    def setting(self, key: str) -> Any:
        """Return one value of the config, or None if the config lacks it.

        Args:
            key: The dotted key, such as "model.lr".
        """
        return dict(flatten(self.config)).get(key)

    @property
    def predictions(self) -> np.ndarray:
        """Read the predicted label ids, of shape (test documents, k) and best first.

        A row with fewer than k labels is padded with -1.
        """
        with np.load(RunFolder(self.path).predictions) as file:
            return file["labels"]

    @property
    def truth(self) -> Truth:
        """Read the test set's true labels, with each label's frequency and weight."""
        return Truth.load(RunFolder(self.path).truth)

    @property
    def examples(self) -> list[dict[str, Any]]:
        """Read the example test documents, which are the same for every method.

        Each has its "row" in the test set, an excerpt as "text", its true "labels", the
        "predicted" labels, and "hits", which says of each predicted label whether it is true.
        """
        return read_json(RunFolder(self.path).examples)

    def by_document(self, metric: str) -> np.ndarray | None:
        """Return a score for each test document, such that their mean is the run's score.

        It returns None if the run lacks the metric, and for coverage and F1, which are not means.

        Args:
            metric: The metric's name, such as "P@1".
        """
        if "@" not in metric or metric not in self.result["metrics"]:
            return None
        if definition_of(metric, self.result):  # Its class is never imported.
            with np.load(RunFolder(self.path).predictions) as file:
                return file[metric]
        truth, k = self.truth, int(metric.partition("@")[2])
        return Scoring(truth.weights, [k]).by_document(metric, self.predictions, truth.labels)


def scale_of(metric: str, runs: Iterable[Run]) -> Scale:
    """Return the scale of a metric, which the runs that have it must define alike."""
    return Scale.of(next(filter(None, (definition_of(metric, run.result) for run in runs)), None))


def load_runs(source: str | os.PathLike[str]) -> list[Run]:
    """Read all finished, failed and skipped runs. A damaged run is left out, with a warning.

    Args:
        source: A folder, which is searched at any depth, or a W&B project, written as
            "wandb://ENTITY/PROJECT". A project's files are downloaded into the user's cache.
    """
    if str(source).startswith("wandb://"):
        runs = _read_project(str(source).removeprefix("wandb://"))
    elif Path(source).is_dir():
        runs = [run for folder in _find(Path(source)) if (run := _read(folder))]
    else:
        raise InputError(f"{source}: no such folder")
    if not runs:
        raise InputError(f"{source}: holds no runs; give the `out` folder of `xmtc run`")
    return runs


def _find(root: Path) -> Iterator[Path]:
    """Yield each folder that has a result, without looking inside runs or hidden folders."""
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
            _ = run.predictions, run.truth, run.examples  # Find damage before a table does.
            _ = [run.by_document(key) for key in result["metrics"] if definition_of(key, result)]
    except Exception as error:  # The parsers of JSON, zip and npy raise errors of many kinds.
        logger.warning(f"{path} is left out: it is damaged ({error})")
        return None
    if version > FORMAT_VERSION:
        raise InputError(f"{path}: has format version {version}; upgrade xmtc to read it")
    return run


def _read_project(project: str) -> list[Run]:
    """Read a W&B project's runs, with one for each job, as in a folder of runs.

    W&B also has a job's earlier attempts. The newest that finished counts, or else the newest.
    """
    attempts = [(name, run) for name, folder in _download(project) if (run := _read(folder))]
    attempts.sort(key=lambda attempt: (attempt[1].is_scored, attempt[1].result["time"]))
    # The settings keep two jobs apart that a user has given the same name in W&B.
    jobs = {
        (name, run.model, run.dataset, str([run.values_of(role) for role in _OF_A_JOB])): run
        for name, run in attempts
    }
    return list(jobs.values())


def _download(project: str) -> Iterator[tuple[str, Path]]:
    """Yield each run's name in W&B, and a cached folder with the files that a report needs."""
    from xmtc.runs.tracking.account import using_api

    file_names = [path.name for path in RunFolder(Path()).report_files]
    with using_api(f"read the W&B project {project}") as api:
        for run in api.runs(project, lazy=False):
            if not run.summary.get("status"):  # It is still running, or xmtc did not log it.
                continue
            if files := [file for file in run.files(file_names) if file.size]:
                key = fingerprint(project, run.id, [file.md5 for file in files])
                yield run.name, cached(user_folder("cache") / "wandb" / key, partial(_fetch, files))


def _fetch(files: list[Any], folder: Path) -> None:
    for file in files:
        file.download(str(folder), replace=True).close()
