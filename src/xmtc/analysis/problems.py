"""This module sorts runs into problems, within which they can be compared."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from xmtc.analysis.entries import Entry, grouped
from xmtc.analysis.rows import Rows
from xmtc.analysis.runs import Run, scale_of
from xmtc.metrics.definition import Scale
from xmtc.runs.settings import DATA_VARIANTS
from xmtc.support.settings import Role

# Each of these settings makes a problem of its own, and adds to its title and to its files' names.
# They are the words for a title, and the word for a file.
_VARIANTS = {
    "dataset.folds": ("{value:g}-fold cross-validation", "folds"),
    "label_fraction": ("{percent:g}% of the labels", "labels"),
    "train_fraction": ("{percent:g}% of the training documents", "train"),
    "missing_labels": ("{percent:g}% of the training labels hidden", "missing"),
}


@dataclass(eq=False)
class Problem:
    """A `Problem` holds the runs that can be compared with each other.

    They read the same data, with the same folds, and the same shares of its labels and documents.

    Attributes:
        dataset: The dataset's title.
        runs: The runs.
        rows: The titles of the runs' rows.
        suffix: What sets its data apart from other data of that name.
    """

    dataset: str
    runs: list[Run]
    rows: Rows
    suffix: str = ""

    @property
    def title(self) -> str:
        return self.title_without("") + self.suffix

    def title_without(self, setting: str) -> str:
        """Return the title of all the problems that differ from this one only in that setting."""
        variants = {key: value for key, value in self._variants.items() if key != setting}
        parts = (_VARIANTS[k][0].format(value=v, percent=100 * v) for k, v in variants.items())
        return ", ".join([self.dataset, *parts])

    @property
    def name(self) -> str:
        """Return a name for the problem's files. Other data of the same name would share it."""
        parts = (f"{_VARIANTS[key][1]}-{value:g}" for key, value in self._variants.items())
        return "-".join([self.first.dataset, *parts])

    @cached_property
    def entries(self) -> list[Entry]:
        return self.rows.entries()

    @property
    def first(self) -> Run:
        """Return a run that describes the data, or the first run if none got as far as the data."""
        return next((run for run in self.runs if run.data), self.runs[0])

    def share(self, key: str) -> float:
        """Return the value of a setting such as `label_fraction`."""
        return _number(self.first.setting(key))

    @property
    def scored(self) -> list[Entry]:
        """Return the entries that have test scores."""
        return [entry for entry in self.entries if entry.is_scored]

    @property
    def ablations(self) -> dict[str, list[Entry]]:
        """Return the scored entries of each model that was run with an ablation, and without it."""
        models = (e.first.model for e in self.scored if e.first.result["ablation"] != "none")
        found = {model: [e for e in self.scored if e.first.model == model] for model in models}
        return {model: entries for model, entries in found.items() if len(entries) > 1}

    @property
    def unablated(self) -> list[Entry]:
        """Return the entries without the steps of an ablation, if their model has another row."""
        whole = {e.first.model for e in self.scored if e.first.result["ablation"] == "none"}
        steps = (e for e in self.entries if e.first.result["ablation"] != "none")
        left_out = {entry for entry in steps if entry.first.model in whole}
        return [entry for entry in self.entries if entry not in left_out]

    def scale(self, metric: str) -> Scale:
        """Return how the scores of a metric are compared and shown."""
        return scale_of(metric, self.runs)

    @property
    def _variants(self) -> dict[str, float]:
        values = {key: self.share(key) for key in _VARIANTS}
        return {key: value for key, value in values.items() if value != DATA_VARIANTS.get(key, 0)}


def find_problems(
    runs: Sequence[Run], titles: Mapping[str, str], rows_of: Callable[[list[Run]], Rows]
) -> list[Problem]:
    """Sort runs into problems. `titles` gives each dataset's title, and the datasets' order."""

    def sort_key(run: Run) -> tuple[float, ...]:
        folds, labels, train, missing = (_number(run.setting(key)) for key in _VARIANTS)
        return list(titles).index(run.dataset), folds, missing, -train, -labels

    problems = []
    for _, alike in sorted(grouped(runs, sort_key).items()):
        groups = _by_content(alike)
        for group in groups:
            file = str(group[0].config["dataset"]["train"] or group[0].data.get("form"))
            file = file.rpartition("/")[2]
            source = group[0].data.get("source", "unread")[:6]
            suffix = f" ({file}, data {source})" if len(groups) > 1 else ""
            is_filtered = "filter" in group[0].data.get("files", {})
            suffix = f", filtered{suffix}" if is_filtered else suffix
            group = _with_one_definition(group)
            problems.append(Problem(titles[group[0].dataset], group, rows_of(group), suffix))
    return problems


def families(problems: Sequence[Problem], key: str) -> list[list[Problem]]:
    """Return the problems of each dataset that was run with several shares, from the smallest.

    `key` is the setting that gives the share, such as "label_fraction".
    """
    found: dict[tuple[str, str], list[Problem]] = {}
    for problem in sorted(problems, key=lambda problem: problem.share(key)):
        found.setdefault((problem.title_without(key), problem.first.files), []).append(problem)
    return [f for f in found.values() if len({each.share(key) for each in f if each.scored}) > 1]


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
