"""This module sorts runs into problems, within which they can be compared."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from xmtc.analysis.entries import Entry, grouped
from xmtc.analysis.runs import Run, scale_of
from xmtc.metrics.definition import Scale
from xmtc.support.settings import Role


@dataclass(eq=False)
class Problem:
    """A `Problem` holds the runs that can be compared with each other.

    They read the same data, with the same `label_fraction` and the same `missing_labels`.
    """

    title: str
    runs: list[Run]
    entries: list[Entry] = field(default_factory=list)

    @property
    def first(self) -> Run:
        """Return a run that describes the data, or the first run if none got as far as the data."""
        return next((run for run in self.runs if run.data), self.runs[0])

    @property
    def label_fraction(self) -> float:
        return _number(self.first.config["label_fraction"])

    @property
    def scored(self) -> list[Entry]:
        """Return the entries that have test scores."""
        return [entry for entry in self.entries if entry.is_scored]

    def scale(self, metric: str) -> Scale:
        """Return how the scores of a metric are compared and shown."""
        return scale_of(metric, self.runs)


def find_problems(runs: Sequence[Run], titles: Mapping[str, str]) -> list[Problem]:
    """Sort runs into problems. `titles` gives each dataset's title, and the datasets' order."""

    def sort_key(run: Run) -> tuple[int, float, float]:
        fraction, missing = (_number(run.config[k]) for k in ("label_fraction", "missing_labels"))
        return list(titles).index(run.dataset), missing, -fraction

    problems = []
    for _, alike in sorted(grouped(runs, sort_key).items()):
        title = titles[alike[0].dataset]
        if (fraction := _number(alike[0].config["label_fraction"])) != 1:
            title += f", {100 * fraction:g}% of the labels"
        title += hidden_labels_suffix(alike[0])
        groups = _by_content(alike)
        for group in groups:
            file = str(group[0].config["dataset"]["train"] or group[0].data.get("form"))
            file = file.rpartition("/")[2]
            source = group[0].data.get("source", "unread")[:6]
            suffix = f" ({file}, data {source})" if len(groups) > 1 else ""
            is_filtered = "filter" in group[0].data.get("files", {})
            suffix = f", filtered{suffix}" if is_filtered else suffix
            problems.append(Problem(title + suffix, _with_one_definition(group)))
    return problems


def hidden_labels_suffix(run: Run) -> str:
    """Return the suffix of a dataset's title that says how many training labels were hidden."""
    missing = _number(run.config["missing_labels"])
    return f", {100 * missing:g}% of the training labels hidden" if missing else ""


def _with_one_definition(runs: list[Run]) -> list[Run]:
    """Keep each custom metric only in the runs that define it as the newest one with it does."""
    newest_last = sorted(runs, key=lambda run: (run.is_scored, run.result["time"]))
    newest = {name: each for run in newest_last for name, each in run.definitions.items()}
    return [run.keeping(newest) for run in runs]


def _by_content(runs: list[Run]) -> list[list[Run]]:
    """Group runs by the content of their data.

    A job that ended before it read its data joins every group that was given the same files.
    """
    by_content = grouped(runs, _content)
    unread = by_content.pop(None, [])
    groups = list(by_content.values())
    for run in unread:
        matching = [group for group in groups if any(run.files == other.files for other in group)]
        for group in matching:
            group.append(run)
        if not matching:
            groups.append([run])
    return groups


def _content(run: Run) -> str | None:
    """Return a key that runs share if they had the same data, or None if the run read none."""
    if not run.data:
        return None
    return run.data["source"] + json.dumps(run.values_of(Role.DATA), sort_keys=True)


def _number(value: object) -> float:
    """Return a setting as a float. A failed job's setting may not be a number, and gives 0."""
    return float(value) if isinstance(value, int | float) else 0.0
