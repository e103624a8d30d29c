"""Tables with a row for each method, and a column for each problem."""

from collections.abc import Callable, Iterator, Mapping

from xmtc.analysis.entries import Entry, Problem
from xmtc.analysis.significance import Standing
from xmtc.analysis.tables.render import Cell, Table
from xmtc.analysis.tables.scores import legend, regime_of, score_cell

_UNUSUAL = "\u2021"


def overview_table(
    standings: Mapping[Problem, Mapping[Entry, Standing]],
    metric: str,
    title: str,
    alpha: float,
    holm: bool,
) -> Table:
    columns = {problem: problem.title for problem in standings}
    rows = rows_across(columns, lambda p, entry: score_cell(entry, metric, standings[p], alpha))
    notes = [*legend(rows, alpha, holm), *notes_across(columns)]
    return Table(f"{title} in percent", ["Method", *columns.values()], rows, notes)


def rows_across(
    columns: Mapping[Problem, str], cell: Callable[[Problem, Entry], Cell]
) -> list[list[Cell]]:
    """A cell stays empty where the method was not run."""
    rows: dict[tuple[int, str], list[Cell]] = {}
    for column, problem in enumerate(columns, 1):
        for entry in problem.entries:
            blank = [Cell(entry.title), *[Cell("")] * len(columns)]
            own = cell(problem, entry)
            if any(mark for mark, _ in _causes(entry)):
                own = own._replace(mark=own.mark + _UNUSUAL)
            rows.setdefault((entry.place, entry.title), blank)[column] = own
    return [rows[key] for key in sorted(rows)]


def notes_across(columns: Mapping[Problem, str]) -> Iterator[str]:
    """What keeps the cells from being like for like."""
    regimes = {column: regime for p, column in columns.items() if (regime := regime_of(p))}
    if len(kinds := set(regimes.values())) > 1:
        kinds = {"; ".join(f"{regime} on {column}" for column, regime in regimes.items())}
    for shares in kinds:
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
    """Each with the mark of its cell."""
    if entry.failure:
        return [("", entry.failure)]
    return [(_UNUSUAL, text) for text in (entry.budget, entry.changes) if text]
