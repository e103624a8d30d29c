"""This module finds the runs that differ in only one setting, which make a curve of scores."""

import json
import logging
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from xmtc.analysis.entries import as_overrides, as_text, grouped, in_order, is_number
from xmtc.analysis.problems import Problem
from xmtc.analysis.rows import criterion_of, without_repeats
from xmtc.analysis.runs import Run, scale_of
from xmtc.metrics.definition import Scale
from xmtc.support.settings import Role

logger = logging.getLogger(__name__)

# These settings say which method a run has, or what it searches. They are no axis for a curve.
_NO_AXIS = ("ablation.", "features", "model._target_", "model.search.")
# Of the settings that change the data, only these leave its hash as it is.
_SAME_SOURCE = ("missing_labels", "train_fraction")
_SHARES = {
    "train_fraction": "Training documents",
    "label_fraction": "Labels",
    "missing_labels": "Labels hidden",
}


class Line(NamedTuple):
    """A `Line` holds one method's scores on one dataset, against the values of one setting.

    Attributes:
        model: The name of the method's model.
        title: The method's title.
        points: The score of each run, by the setting's value as text.
        held: The values at which it holds the method's other swept settings, if there are any.
    """

    model: str
    title: str
    points: dict[str, list[float]]
    held: str


class Panel(NamedTuple):
    """A `Panel` holds the lines of one dataset."""

    title: str
    scale: Scale
    lines: list[Line]


class Curves(NamedTuple):
    """`Curves` holds all the lines of one setting.

    Attributes:
        key: The setting's dotted key.
        values: Each value that it took by its text, in order.
        panels: The lines, for each dataset.
    """

    key: str
    values: dict[str, Any]
    panels: list[Panel]

    @property
    def is_numeric(self) -> bool:
        return all(map(is_number, self.values.values()))

    @property
    def is_share(self) -> bool:
        return self.key in _SHARES

    @property
    def has_spread(self) -> bool:
        """Tell whether any point has several runs."""
        lines = (line for panel in self.panels for line in panel.lines)
        return any(len(scores) > 1 for line in lines for scores in line.points.values())

    @property
    def labels(self) -> list[str]:
        """Return the values as they are shown, which for a share is in percent."""
        return [f"{100 * v:g}%" if self.is_share else text for text, v in self.values.items()]

    @property
    def notes(self) -> list[str]:
        """Say at which values the lines hold other swept settings."""
        lines = ((panel.title, line) for panel in self.panels for line in panel.lines)
        return [f"On {data}, {line.title} has {line.held}." for data, line in lines if line.held]

    @property
    def subject(self) -> str:
        """Return the setting as a sentence names it."""
        return f"the share of the {_SHARES[self.key].lower()}" if self.is_share else self.axis

    @property
    def axis(self) -> str:
        return _SHARES.get(self.key, self.name)

    @property
    def name(self) -> str:
        return self.key.removeprefix("model.")


def find_curves(problems: Sequence[Problem], metric: str) -> list[Curves]:
    """Return the curves of one metric against each setting that was swept."""
    home = {run: p for p in problems for run in p.runs if metric in run.result["metrics"]}
    values = {run: run.settings | run.values_of(Role.DATA) for run in home}
    found = []
    for key in _swept(values):
        if panels := list(_panels(key, metric, values, home)):
            shown = {text for panel in panels for line in panel.lines for text in line.points}
            taken = {_text(each[key]): each[key] for each in values.values() if key in each}
            texts = sorted(shown, key=lambda text: in_order(taken[text]))
            found.append(Curves(key, {text: taken[text] for text in texts}, panels))
    return found


def _swept(values: dict[Run, dict[str, Any]]) -> list[str]:
    """Return the keys that have several values among the runs of a model on a dataset."""
    keys = set()
    for first, *others in grouped(values, lambda run: (run.model, run.dataset)).values():
        merged = dict(values[first])
        for run in others:
            keys |= {k for k, value in values[run].items() if merged.setdefault(k, value) != value}
    return sorted(key for key in keys if not key.startswith(_NO_AXIS))


def _panels(
    key: str, metric: str, values: dict[Run, dict[str, Any]], home: dict[Run, Problem]
) -> Iterator[Panel]:
    def others(run: Run, role: Role) -> str:
        keys = run.settings if role is Role.METHOD else run.values_of(role)
        return json.dumps({k: values[run][k] for k in keys if k != key}, sort_keys=True)

    def data_of(run: Run) -> tuple[str, str, str]:
        is_by_name = key in run.values_of(Role.DATA) and key not in _SAME_SOURCE
        content = str(run.data.get("files")) if is_by_name else run.data["source"]
        return run.dataset, content, others(run, Role.DATA)

    def row_of(run: Run) -> tuple[int, str]:
        return home[run].rows.position(run), home[run].rows.title(run, without=key)

    def by_value(runs: list[Run]) -> dict[str, list[Run]]:
        groups = grouped(runs, lambda run: _text(values[run][key]))
        return {value: without_repeats(each) for value, each in groups.items()}

    usable = [run for run in values if key in values[run] and not _searches(run, key)]
    if key in _swept({run: each for run, each in values.items() if _searches(run, key)}):
        logger.warning(f"the curve of {key} leaves out the runs whose tuning chose it anew")
    for runs in grouped(usable, data_of).values():
        lines = []
        for (_, title), of_row in sorted(grouped(runs, row_of).items()):
            slices = grouped(of_row, lambda run: others(run, Role.METHOD)).values()
            best = _best_slice([by_value(each) for each in slices])
            points = {v: [run.result["metrics"][metric] for run in rs] for v, rs in best.items()}
            if len(points) > 1:
                own = next(iter(best.values()))[0]
                held = {k: v for k, v in own.settings.items() if k != key and _varies(k, of_row)}
                lines.append(Line(own.model, title, points, as_overrides(held)))
        if lines:
            problems = list({home[run]: None for run in runs})
            title = problems[0].title_without(key) if problems[1:] else problems[0].title
            yield Panel(title, problems[0].scale(metric), lines)


def _best_slice(slices: list[dict[str, list[Run]]]) -> dict[str, list[Run]]:
    """Choose among a method's runs where other settings were swept too.

    Each slice holds those still, and has its runs by their value. The slice with the most values is
    taken, and among equals the one with the best score on validation.
    """
    runs = [run for each in slices for of_value in each.values() for run in of_value]
    if not (metric := criterion_of(runs)):
        return max(slices, key=len)
    sign = scale_of(metric, runs).sign

    def merit(each: dict[str, list[Run]]) -> tuple[int, float]:
        scores = ([run.result["val_metrics"][metric] for run in rs] for rs in each.values())
        return len(each), max(sign * float(np.mean(values)) for values in scores)

    return max(slices, key=merit)


def _searches(run: Run, key: str) -> bool:
    """Tell whether tuning tried other values of a setting, so that its own is only a start."""
    trials = run.result.get("tuning", {}).get("trials", ())
    return any(f"model.{name}" == key for trial in trials for name in trial["settings"])


def _varies(key: str, runs: list[Run]) -> bool:
    return not key.startswith(_NO_AXIS) and len({_text(run.setting(key)) for run in runs}) > 1


def _text(value: Any) -> str:
    """Return a value as text, which is the same for 1 and 1.0."""
    return f"{value:.12g}" if is_number(value) else as_text(value)
