"""This module builds the tables of what tuning tried, and of what it chose."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from xmtc.analysis.entries import Entry, as_overrides, as_text, grouped, in_order, rounded
from xmtc.analysis.problems import Problem
from xmtc.analysis.runs import Run
from xmtc.analysis.tables.cell import Cell
from xmtc.analysis.tables.render import Table
from xmtc.support.settings import flatten

if TYPE_CHECKING:
    from xmtc.training.tuning import Tuning

_Setting = tuple[str, str, str]  # It has a setting's name, what was searched, and what was chosen.


def tuning_table(problem: Problem) -> Table | None:
    """Build the table of each tuned method's search space and chosen values, with their scores."""
    rows = []
    for entry in problem.scored:
        for settings, n_tried, metric, *scores in (*_searched(entry), *_swept(entry)):
            show = problem.scale(metric).show
            summary = [str(n_tried), metric, *("-" if s is None else show(s) for s in scores)]
            for number, setting in enumerate(settings):
                texts = ["", *setting, *[""] * 4] if number else [entry.title, *setting, *summary]
                rows.append(list(map(Cell, texts)))
    header = ["Method", "Setting", "Searched", "Chosen", "Tried", "By", "Before", "After"]
    notes = [
        "Tried counts the trials, or the settings of a sweep. Before and After are the validation "
        "scores of the first trial, which is the model as configured, and of the best."
    ]
    if any(len(_searches(entry)) > 1 for entry in problem.scored):
        notes.append("Where seeds or splits searched apart, each choice is listed, with the means.")
    title = f"{problem.title}: what tuning tried and chose"
    return Table(title, header, rows, notes, n_left=4) if rows else None


def trials_table(problem: Problem) -> Table | None:
    """Build the table of every trial, and of every setting of a sweep that was a candidate."""
    rows: list[list[Cell]] = []
    for entry in problem.scored:
        searches = _searches(entry)
        for number, run in enumerate(searches, 1):
            tuning = run.result["tuning"]
            title = f"{entry.title}, search {number}" if searches[1:] else entry.title
            tried = [(t["settings"], t.get("score")) for t in tuning["trials"]]
            rows += _trial_rows(problem, title, tuning["criterion"], tried)
        if selection := entry.selection:
            rows += _trial_rows(
                problem, f"{entry.title}, sweep", selection.metric, selection.options
            )
    title, header = f"{problem.title}: all trials", ["Method", "Settings", "Trial", "By", "Score"]
    notes = ["Scores are on validation. Bold: the best of a search. -: the trial failed."]
    return Table(title, header, rows, notes, n_left=2, is_detail=True) if rows else None


def _trial_rows(
    problem: Problem,
    title: str,
    metric: str,
    tried: Iterable[tuple[Mapping[str, Any], float | None]],
) -> Iterator[list[Cell]]:
    tried, scale = list(tried), problem.scale(metric)
    best = max((scale.sign * score for _, score in tried if score is not None), default=None)
    for number, (settings, score) in enumerate(tried, 1):
        shown = as_overrides({key: rounded(value) for key, value in settings.items()})
        cell = Cell("-") if score is None else Cell(scale.show(score), scale.sign * score == best)
        yield [*map(Cell, (title, shown or "as configured", str(number), metric)), cell]


def _searches(entry: Entry) -> list[Run]:
    """Return one run for each of an entry's searches. Several seeds may share one."""
    tuned = (run for run in entry.runs if "tuning" in run.result)
    return [runs[0] for runs in grouped(tuned, lambda r: json.dumps(r.result["tuning"])).values()]


def _searched(
    entry: Entry,
) -> Iterator[tuple[list[_Setting], int, str, float | None, float | None]]:
    """Yield the summary of an entry's searches, if it has any."""
    if not (runs := _searches(entry)):
        return
    tunings = [run.result["tuning"] for run in runs]
    configured = dict(flatten(runs[0].config["model"]))
    ablated = runs[0].config["ablation"]["settings"]
    varied = {key for each in tunings for trial in each["trials"] for key in trial["settings"]}
    settings = []
    for key, space in runs[0].config["model"]["search"].items():
        if space is not None and (key in varied or not (varied or key in ablated)):
            chosen = (each["best"].get(key, configured.get(key, "default")) for each in tunings)
            settings.append((key, _space(space), _listed(chosen)))
    first = _mean(each["trials"][0].get("score") for each in tunings)
    best = _mean(map(_best_score, tunings))
    yield settings, len(tunings[0]["trials"]), tunings[0]["criterion"], first, best


def _swept(entry: Entry) -> Iterator[tuple[list[_Setting], int, str, None, float | None]]:
    """Yield the summary of the sweep from which validation chose an entry's settings, if any."""
    if not (selection := entry.selection):
        return
    settings = []
    for key in selection.keys:
        if key == "model.search":
            settings.append(("search", "several spaces", ""))
        else:
            tried = sorted(
                (each[key] for each, _ in selection.options if key in each), key=in_order
            )
            chosen = entry.first.settings.get(key)
            settings.append((key.removeprefix("model."), _listed(tried), _listed([chosen])))
    yield settings, len(selection.options), selection.metric, None, selection.score


def _best_score(tuning: "Tuning") -> float | None:
    return next(t.get("score") for t in tuning["trials"] if t["settings"] == tuning["best"])


def _space(space: Any) -> str:
    if not isinstance(space, Mapping):
        return _listed(space)
    return f"{space['low']:g} to {space['high']:g}{', log' * bool(space.get('log'))}"


def _listed(values: Iterable[Any]) -> str:
    return ", ".join(dict.fromkeys(as_text(rounded(value)) for value in values))


def _mean(scores: Iterable[float | None]) -> float | None:
    return float(np.mean(known)) if (known := [s for s in scores if s is not None]) else None
