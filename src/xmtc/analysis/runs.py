"""This module holds `Run`, which gives the settings, the scores and the predictions of one run."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np

from xmtc.analysis.titles import MODEL_TITLES
from xmtc.files import read_json
from xmtc.methods.facts import MANY_LABELS
from xmtc.methods.spec import ModelSpec
from xmtc.metrics.definition import Definition, Scale
from xmtc.metrics.ranking import Scored
from xmtc.metrics.scoring import cut_off, rescore
from xmtc.metrics.truth import Truth
from xmtc.runs.folder import RunFolder
from xmtc.runs.result import DataFacts, RunResult, definition_of
from xmtc.runs.settings import JobSettings, uses_of
from xmtc.support.settings import Role, UsedValue, flatten, used_values, with_defaults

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

    def with_scores(self, metrics: Iterable[str]) -> "Run":
        """Return the run with further scores, which are computed from the labels that it kept.

        Args:
            metrics: The names of metrics. Those that cannot be computed are left out.
        """
        lacking = [m for m in metrics if m not in self.result["metrics"] and self._can_score(m)]
        if not lacking:
            return self
        result = self.result.copy()
        scores = {metric: score for metric, (score, _) in self._rescored(lacking).items()}
        result["metrics"] = result["metrics"] | scores
        return replace(self, result=result)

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

    @cached_property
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
        return self._flat_config.get(key)

    @cached_property
    def _flat_config(self) -> dict[str, Any]:
        return dict(flatten(self.config))

    @property
    def predictions(self) -> np.ndarray:
        """Read the predicted label ids, of shape (test documents, `kept`) and best first.

        A row with fewer labels is padded with -1.
        """
        with np.load(RunFolder(self.path).predictions) as file:
            return file["labels"]

    @cached_property
    def kept(self) -> int:
        """Return how many top labels the run kept of each test document."""
        return self.predictions.shape[1]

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

        It returns None for coverage and F1, which are not means, for a cut-off above `kept`, and
        for a custom metric that the run lacks.

        Args:
            metric: The metric's name, such as "P@1".
        """
        return self.by_documents([metric]).get(metric)

    def by_documents(self, metrics: Collection[str]) -> dict[str, np.ndarray]:
        """Return what `by_document` gives for each metric that has such scores.

        Args:
            metrics: The metrics' names.
        """
        built_in = self._rescored(list(filter(self._can_score, metrics)))
        found = {metric: each for metric, (_, each) in built_in.items() if each is not None}
        for metric in metrics:  # The class of a custom metric is never imported.
            if metric in self.result["metrics"] and definition_of(metric, self.result):
                with np.load(RunFolder(self.path).predictions) as file:
                    found[metric] = file[metric]
        return found

    def _can_score(self, metric: str) -> bool:
        return self.is_scored and (k := cut_off(metric)) is not None and k <= self.kept

    def _rescored(self, metrics: list[str]) -> dict[str, Scored]:
        if not metrics:
            return {}
        truth = self.truth
        return rescore(metrics, self.predictions, truth.labels, truth.weights)


def scale_of(metric: str, runs: Iterable[Run]) -> Scale:
    """Return the scale of a metric, which the runs that have it must define alike."""
    return Scale.of(next(filter(None, (definition_of(metric, run.result) for run in runs)), None))
