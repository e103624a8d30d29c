"""This module builds tables that have a row for each method and a column for each problem."""

from collections.abc import Callable, Iterator, Mapping

from xmtc.analysis.entries import Entry
from xmtc.analysis.problems import Problem
from xmtc.analysis.significance import Standing
from xmtc.analysis.tables.custom_metrics import custom_notes
from xmtc.analysis.tables.render import Cell, Table
from xmtc.analysis.tables.scores import legend, score_cell, training_share

_UNUSUAL = "\u2021"  # The double dagger marks a cell with a budget, or with changed settings.


def overview_table(
    standings: Mapping[Problem, Mapping[Entry, Standing]],
    metric: str,
    title: str,
    alpha: float,
    holm: bool,
) -> Table:
    """Build the table of one metric on every problem. `title` is that of the metric."""
    columns = {problem: problem.title for problem in standings}
    rows = rows_across(columns, lambda p, entry: score_cell(entry, metric, standings[p], alpha))
    notes = [*legend(rows, alpha, holm), *notes_across(columns)]
    for problem, column in columns.items():  # Each may have a definition of its own.
        notes += [f"{column}. {note}" for note in custom_notes(problem.scored, {metric: title})]
    unit = " in percent" if all(problem.scale(metric).in_percent for problem in columns) else ""
    return Table(title + unit, ["Method", *columns.values()], rows, notes)


def rows_across(
    columns: Mapping[Problem, str], make_cell: Callable[[Problem, Entry], Cell]
) -> list[list[Cell]]:
    """Return a row for each method. Its cell stays empty for a problem that it was not run on."""
    rows: dict[tuple[int, str], list[Cell]] = {}
    for column, problem in enumerate(columns, 1):
        for entry in problem.entries:
            blank = [Cell(entry.title), *[Cell("")] * len(columns)]
            cell = make_cell(problem, entry)
            if any(mark for mark, _ in _causes(entry)):
                cell = cell._replace(mark=cell.mark + _UNUSUAL)
            rows.setdefault((entry.position, entry.title), blank)[column] = cell
    return [rows[key] for key in sorted(rows)]


def notes_across(columns: Mapping[Problem, str]) -> Iterator[str]:
    """Yield notes on all that makes cells hard to compare: training data, settings and code."""
    by_problem = {column: share for p, column in columns.items() if (share := training_share(p))}
    if len(descriptions := set(by_problem.values())) > 1:
        descriptions = {"; ".join(f"{share} on {column}" for column, share in by_problem.items())}
    for shares in descriptions:
        yield f"Unless marked, our methods trained on this much of the training set: {shares}."

    by_cause: dict[tuple[str, str], dict[str, list[str]]] = {}
    for problem, column in columns.items():
        for entry in problem.entries:
            for cause in _causes(entry):
                by_cause.setdefault(cause, {}).setdefault(column, []).append(entry.title)
    for (mark, text), by_column in by_cause.items():
        places = (f"{', '.join(titles)} on {column}" for column, titles in by_column.items())
        yield f"{mark} {'; '.join(places)}: {text}.".lstrip()

    runs = (run for problem in columns for entry in problem.scored for run in entry.runs)
    if len({run.result.get("code") for run in runs} - {None}) > 1:
        yield "Warning: these runs come from different code."


def _causes(entry: Entry) -> list[tuple[str, str]]:
    """Return what is unusual about an entry, as pairs of its cell's mark and a note's text."""
    if entry.failure:
        return [("", entry.failure)]
    return [(_UNUSUAL, text) for text in (entry.budget, entry.changes) if text]
