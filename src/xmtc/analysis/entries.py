"""This module holds `Entry`, which is one row of a problem's tables."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from xmtc.analysis.runs import Run
from xmtc.methods.facts import TrainingRecord

Key = TypeVar("Key", bound=Hashable)


class Devices(NamedTuple):
    """`Devices` say what a run trained on, such as 8 of the kind "thread", or 2 of "GPU"."""

    kind: str
    number: int

    @classmethod
    def of(cls, run: Run) -> "Devices | None":
        """Return the run's devices, or None if it did not record any training."""
        if not (facts := run.result.get("training")):
            return None
        if facts.get("device", "cpu") == "cpu":
            return cls("thread", facts["threads"])
        return cls("GPU", run.result["world_size"])

    def __str__(self) -> str:
        return counted(self.number, self.kind)


class Selection(NamedTuple):
    """A `Selection` says how validation chose among the settings that a sweep gave one method.

    Attributes:
        metric: The validation metric that chose.
        score: The mean score of the chosen option.
        options: For each option, the settings in which they differ, and its mean score.
    """

    metric: str
    score: float
    options: list[tuple[dict[str, Any], float]]

    @property
    def keys(self) -> list[str]:
        """Return the keys of the settings that differ, with a search space as one setting."""
        keys = (key for settings, _ in self.options for key in settings)
        return list({"model.search" if "model.search." in key else key: None for key in keys})


@dataclass(eq=False)
class Entry:
    """An `Entry` is a row of the tables: one method, with one choice of settings.

    Attributes:
        title: The row's title.
        runs: One run for each seed and split. If no run has test scores, this holds a single run,
            which says why.
        remark: A note on how validation chose the settings, and on runs that did not finish.
        position: The position of its model in the order of the rows.
        shows_val_fraction: True if the title states the runs' `val_fraction`.
        timings: The runs by their devices. A seed and split may be among those of several.
        selection: How validation chose the settings, if the method was run with several.
        shortfall: A note that it lacks runs which the other rows have, if it does.
    """

    title: str
    runs: list[Run]
    remark: str = ""
    position: int = 0
    shows_val_fraction: bool = False
    timings: dict[Devices, list[Run]] = field(default_factory=dict)
    selection: Selection | None = None
    shortfall: str = ""

    def on(self, devices: Devices) -> "Entry":
        """Return the entry with only the runs that trained on these devices, for their costs."""
        return replace(self, runs=self.timings.get(devices, []))

    @property
    def first(self) -> Run:
        return self.runs[0]

    @property
    def is_scored(self) -> bool:
        return self.first.is_scored

    @property
    def budget(self) -> str:
        """Return "budget: N epochs" if a limit ended a network's training before early stopping.

        The limit may be on epochs, steps or time. For any other entry the text is empty.
        """
        for run in self.runs:
            training = run.result.get("training", TrainingRecord())
            patience = run.config["model"].get("patience", 1)
            for facts in (training, *training.get("members", {}).values()):
                if not (epochs := facts.get("epochs")):
                    continue
                # Some runs of format 1 do not record `stopped_early`, but their best epoch tells.
                epochs_since_best = epochs - facts.get("best_epoch", -np.inf)
                if not facts.get("stopped_early", epochs_since_best >= patience):
                    return f"budget: {counted(epochs, 'epoch')}"
        return ""

    @property
    def changes(self) -> str:
        """Describe the model's settings that differ from its defaults, or return "" if none do."""
        searched = {f"model.{key}" for key in self.first.result.get("tuning", {}).get("best", ())}
        changed = self.first.changed_defaults if self.is_scored else {}
        chosen = {*searched, *(self.selection.keys if self.selection else ())}
        settings = as_overrides({k: value for k, value in changed.items() if k not in chosen})
        return settings and f"in place of its defaults: {settings}"

    @property
    def tuning(self) -> str:
        """Say how much tuning the method had, or return "" if validation chose no settings."""
        efforts = []
        if self.is_scored and (tuning := self.first.result.get("tuning")):
            efforts.append(f"in {counted(len(tuning['trials']), 'trial')}")
        if self.selection:
            efforts.append(f"as the best of {len(self.selection.options)} settings")
        return f"tuned on validation {', and '.join(efforts)}" if efforts else ""

    @property
    def has_seeds(self) -> bool:
        """Tell whether the entry has several runs on one split."""
        return len(self.runs) > len(self.splits)

    @property
    def full_title(self) -> str:
        """Return the title, followed by the budget if there is one."""
        return f"{self.title} ({self.budget})" if self.budget else self.title

    @property
    def failure(self) -> str:
        """Say why the entry has no test scores, or return "" if it has them."""
        if self.is_scored:
            return ""
        result = self.first.result
        val = (f"{k} {100 * v:.2f}" for k, v in result["val_metrics"].items() if k.startswith("P@"))
        untested = f"it has no test set; on validation, {', '.join(val) or 'nothing'} was measured"
        return f"{result['status']}: {result['reason'] or untested}"

    @cached_property
    def splits(self) -> dict[str, list[Run]]:
        """Return the runs, grouped by the hash of their test documents."""
        return grouped(self.runs, lambda run: run.data.get("test_fingerprint", ""))

    def splits_with(self, metric: str) -> set[str]:
        """Return the keys of the splits on which a run has this metric."""
        splits = self.splits.items()
        return {key for key, runs in splits if any(metric in r.result["metrics"] for r in runs)}

    def values(self, read: Callable[[Run], float | None]) -> list[float]:
        """Return the value that `read` finds in each run. An entry without scores has none."""
        return [value for run in self.runs if self.is_scored and (value := read(run)) is not None]

    def mean(self, read: Callable[[Run], float | None]) -> float | None:
        """Return the mean of the values that `read` finds in the runs, or None without any."""
        return float(np.mean(values)) if (values := self.values(read)) else None

    def scores(self, metric: str) -> list[float]:
        """Return the test score of each run that has this metric."""
        return self.values(lambda run: run.result["metrics"].get(metric))

    def score(self, metric: str) -> float | None:
        """Return the mean test score, or None if no run has this metric."""
        return float(np.mean(scores)) if (scores := self.scores(metric)) else None


def grouped(runs: Iterable[Run], key: Callable[[Run], Key]) -> dict[Key, list[Run]]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return dict(groups)


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 epoch" or "3 epochs"."""
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def as_overrides(settings: Mapping[str, object]) -> str:
    """List settings as the command line would give them, but without "model." before them."""
    return ", ".join(f"{k.removeprefix('model.')}={as_text(v)}" for k, v in settings.items())


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def rounded(value: Any) -> Any:
    """Return a value that tuning drew, with four digits if it is a real number."""
    return float(f"{value:.4g}") if isinstance(value, float) else value


def in_order(value: Any) -> tuple[bool, Any]:
    """Return the key that sorts the values of a setting, with numbers before all others."""
    return (False, value) if is_number(value) else (True, as_text(value))


def is_number(value: Any) -> bool:
    return type(value) in (int, float)
