"""This module sorts a problem's runs into the rows of its tables."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from xmtc.analysis.runs import Run, scale_of
from xmtc.analysis.titles import FEATURE_TITLES, MODEL_TITLES, PAPER_TITLES
from xmtc.methods.facts import TrainingRecord
from xmtc.support.settings import Role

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
    """

    title: str
    runs: list[Run]
    remark: str = ""
    position: int = 0
    shows_val_fraction: bool = False
    timings: dict[Devices, list[Run]] = field(default_factory=dict)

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
        if not self.is_scored or not (changed := self.first.changed_defaults):
            return ""
        settings = ", ".join(_as_override(key, value) for key, value in changed.items())
        if "tuning" in self.first.result:
            return f"tuned on validation to {settings}"
        return f"in place of its defaults: {settings}"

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
        has = (run for run in self.runs if metric in run.result["metrics"])
        return {run.data.get("test_fingerprint", "") for run in has}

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


def find_entries(
    runs: Sequence[Run], titles: Mapping[str, str], by: Sequence[str], names_papers: bool
) -> list[Entry]:
    """Sort one problem's runs into rows.

    Args:
        runs: The problem's runs.
        titles: The title of each model, in the order of the rows.
        by: The config keys whose values get rows of their own.
        names_papers: Whether the runs with a paper's settings get rows of their own.
    """
    our_runs = [run for run in runs if not run.is_external]
    [(usual_fraction, _)] = Counter(map(_val_fraction, our_runs or runs)).most_common(1)
    our_titles = {*MODEL_TITLES.values(), *(titles[run.model] for run in our_runs)}

    def position_and_title(run: Run) -> tuple[int, str]:
        result, config = run.result, run.config
        ablation = "" if result["ablation"] == "none" else result["ablation"]
        parts = [titles[run.model], ablation, FEATURE_TITLES.get(config["features"], "")]
        qualifiers = ["outside knowledge"] if result["outside_knowledge"] else []
        if run.is_external:
            if run.model in MODEL_TITLES or titles[run.model] in our_titles:
                qualifiers.append("another tool")
        else:
            # A paper's settings must not lose their row to others that validate better.
            if names_papers and (paper := PAPER_TITLES.get(config["paper"], config["paper"])):
                qualifiers.append(paper)
            # Validation cannot choose a value of these two settings, so each value gets a row.
            if _val_fraction(run) != usual_fraction:
                qualifiers.append(f"val_fraction={_val_fraction(run)}")
            if config["refit"]:
                qualifiers.append("refit")
        qualifiers += [_as_override(k, value) for k in by if (value := run.setting(k)) is not None]
        title = " ".join(filter(None, parts))
        if qualifiers:
            title += f" ({', '.join(qualifiers)})"
        return list(titles).index(run.model), title

    entries = []
    for (position, title), group in sorted(grouped(runs, position_and_title).items()):
        is_unusual = not group[0].is_external and _val_fraction(group[0]) != usual_fraction
        is_shown = is_unusual or "val_fraction" in by
        for entry in _choose(title, group):
            entry.position, entry.shows_val_fraction = position, is_shown
            entry.timings = _timings(entry, group)
            entry.remark = f"{entry.remark} {_unshown_metrics(entry, group)}".strip()
            entries.append(entry)
    return entries


def _choose(title: str, runs: list[Run]) -> list[Entry]:
    """Return the entry whose settings are best on validation, among runs with the same title.

    If the runs have no validation metric in common, each choice of settings gets an entry.
    """
    runs = _best_last(runs)
    if not (scored := [run for run in runs if run.is_scored]):
        return [Entry(title, runs[-1:])]
    # An option holds the runs of one choice of settings.
    options = [_without_repeats(group) for group in grouped(scored, _settings_key).values()]
    n_failed = len({_run_key(run) for run in runs} - {_run_key(run) for run in scored})
    failures = f"Runs that did not finish: {n_failed}." if n_failed else ""
    if len(options) == 1:
        return [Entry(title, options[0], failures)]

    # The options are compared only on the splits that all of them have.
    shared = set.intersection(*({run.data["fingerprint"] for run in option} for option in options))
    comparable = [[r for r in option if r.data["fingerprint"] in shared] for option in options]
    metric = _criterion([run for option in comparable for run in option])
    if metric is None:
        return [Entry(f"{title} ({_differences(option, options)})", option) for option in options]
    means = [np.mean([r.result["val_metrics"][metric] for r in option]) for option in comparable]
    best = options[int(np.argmax(scale_of(metric, scored).sign * np.array(means)))]
    remark = f"The best of {len(options)} settings by validation {metric}"
    return [Entry(title, best, f"{remark}: {_differences(best, options)}. {failures}".strip())]


def _timings(entry: Entry, runs: list[Run]) -> dict[Devices, list[Run]]:
    """Group the scored `runs` that have the entry's settings by their devices."""
    alike = (r for r in _best_last(runs) if r.is_scored and r.settings == entry.first.settings)
    groups = grouped(alike, Devices.of)
    return {devices: _without_repeats(groups[devices]) for devices in sorted(filter(None, groups))}


def _unshown_metrics(entry: Entry, runs: list[Run]) -> str:
    """Name the custom metrics that only those `runs` have which the entry's runs repeat."""
    keys, shown = set(map(_run_key, entry.runs)), [run.definitions for run in entry.runs]
    names = {name for run in runs if _run_key(run) in keys for name in run.definitions}
    if not (lost := ", ".join(sorted(names.difference(*shown)))):
        return ""
    return f"A repeat that is not shown has {lost}; give one job all the metrics to see them here."


def _criterion(runs: list[Run]) -> str | None:
    """Return the validation metric that chooses among the runs, or None if they share none.

    It is their `metrics.monitor` if they agree on that, and otherwise nDCG at the largest common k.
    """
    if not runs:
        return None
    common = set.intersection(*(set(run.result["val_metrics"]) for run in runs))
    monitors = {run.config["metrics"]["monitor"] for run in runs}
    if len(monitors) == 1 and monitors <= common:
        return monitors.pop()
    return max((m for m in common if m.startswith("nDCG@")), key=lambda m: int(m[5:]), default=None)


def _best_last(runs: list[Run]) -> list[Run]:
    """Sort runs so that those with the most metrics, and among them the newest, come last."""
    return sorted(runs, key=lambda run: (len(run.result["metrics"]), run.result["time"]))


def _without_repeats(runs: list[Run]) -> list[Run]:
    """Keep only the last run of each seed and split."""
    return list({_run_key(run): run for run in runs}.values())


def _run_key(run: Run) -> tuple[str, str]:
    """Return a key that runs share if they have the same settings, seed and split."""
    return _settings_key(run), json.dumps(run.values_of(Role.REPEAT), sort_keys=True)


def _settings_key(run: Run) -> str:
    return json.dumps(run.settings, sort_keys=True)


def _differences(option: list[Run], options: list[list[Run]]) -> str:
    """List the settings in which one option differs from any of the others."""
    settings = option[0].settings
    varying = [k for k, v in settings.items() if any(o[0].settings.get(k) != v for o in options)]
    return ", ".join(_as_override(key, settings[key]) for key in varying) or "defaults"


def _as_override(key: str, value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    return f"{key.removeprefix('model.')}={text}"


def _val_fraction(run: Run) -> str:
    return str(run.config["val_fraction"] or 0)
