"""Tables with a row for each method, and a column for each problem."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from xmtc.analysis.entries import Entry, Problem
from xmtc.analysis.scores import legend, regime_of, score_cell
from xmtc.analysis.significance import Standing
from xmtc.analysis.table import Cell, Table


def overview_table(
    standings: Mapping[Problem, Mapping[Entry, Standing]],
    metric: str,
    title: str,
    alpha: float,
    holm: bool,
) -> Table:
    columns = {problem: problem.title for problem in standings}
    rows = rows_across(columns, lambda p, entry: score_cell(entry, metric, standings[p], alpha))
    notes = [legend(alpha, holm), *_regimes(list(standings)), *exceptions(columns)]
    return Table(f"{title} in percent", ["Method", *columns.values()], rows, notes)


def rows_across(
    columns: Mapping[Problem, str], cell: Callable[[Problem, Entry], Cell]
) -> list[list[Cell]]:
    """A cell stays empty where the method was not run."""
    rows: dict[tuple[int, str], list[Cell]] = {}
    for column, problem in enumerate(columns, 1):
        for entry in problem.entries:
            blank = [Cell(entry.title), *[Cell("")] * len(columns)]
            rows.setdefault((entry.place, entry.title), blank)[column] = cell(problem, entry)
    return [rows[key] for key in sorted(rows)]


def exceptions(columns: Mapping[Problem, str]) -> Iterator[str]:
    """Notes on the cells whose runs were cut short or did not finish."""
    by_cause: dict[str, dict[str, list[str]]] = {}
    for problem, column in columns.items():
        for entry in problem.entries:
            if cause := entry.budget or entry.failure:
                by_cause.setdefault(cause, {}).setdefault(column, []).append(entry.title)
    for cause, by_column in by_cause.items():
        places = (f"{', '.join(titles)} on {column}" for column, titles in by_column.items())
        yield f"{'; '.join(places)}: {cause}."


def _regimes(problems: Sequence[Problem]) -> Iterator[str]:
    regimes = {problem.title: regime for problem in problems if (regime := regime_of(problem))}
    shares = "; ".join(f"{regime} on {title}" for title, regime in regimes.items())
    if regimes:
        shares = shares if len(set(regimes.values())) > 1 else next(iter(regimes.values()))
        yield f"Unless marked, our methods trained on this much of the training set: {shares}."
