"""This module builds tables that have a row for each method and columns for each problem."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from xmtc.analysis.entries import Entry, counted
from xmtc.analysis.problems import Problem
from xmtc.analysis.standings import Level, Standings
from xmtc.analysis.tables import notes
from xmtc.analysis.tables.cell import Cell
from xmtc.analysis.tables.custom_metrics import custom_notes
from xmtc.analysis.tables.notes import TUNED, UNUSUAL
from xmtc.analysis.tables.render import Table
from xmtc.analysis.tables.scores import score_cell

Shown = Mapping[Problem, Sequence[Entry]]  # It has the entries to show of each problem.


def overview_table(
    standings: Mapping[Problem, Standings], metric: str, title: str, level: Level
) -> Table:
    """Build the table of one metric on every problem. `title` is that of the metric."""
    shown, metrics = {problem: problem.entries for problem in standings}, {metric: title}
    rows = _score_rows(shown, standings, metrics, level, on_titles=TUNED)
    header = ["Method", *(problem.title for problem in shown)]
    remarks = list(_score_notes(shown, rows, metrics, level))
    return Table(title + notes.unit_of(list(shown), metrics), header, rows, remarks, is_detail=True)


def paper_table(
    title: str,
    shown: Shown,
    standings: Mapping[Problem, Standings],
    metrics: Mapping[str, str],
    level: Level,
) -> Table:
    """Build the table that papers print, which has several metrics under each problem."""
    rows = _score_rows(shown, standings, metrics, level, on_titles=UNUSUAL + TUNED)
    return Table(
        title + notes.unit_of(list(shown), metrics),
        ["Method", *(each for _ in shown for each in metrics.values())],
        rows,
        list(_score_notes(shown, rows, metrics, level)),
        groups=["", *(problem.title for problem in shown for _ in metrics)],
    )


def rows_across(
    shown: Shown, make_cells: Callable[[Problem, Entry], list[Cell]], on_titles: str = TUNED
) -> list[list[Cell]]:
    """Return a row for each method. Its cells stay empty for a problem that it was not run on.

    A mark that is among `on_titles`, and that a method has on every problem, stands at its title.
    Any other stands at the last of its cells for that problem.
    """
    by_row: dict[tuple[int, str], dict[Problem, Entry]] = {}
    for problem, entries in shown.items():
        for entry in entries:
            by_row.setdefault((entry.position, entry.title), {})[problem] = entry
    rows = []
    for (_, title), by_problem in sorted(by_row.items()):
        marks = [_marks(entry) for entry in by_problem.values() if entry.is_scored]
        shared = "".join(m for m in on_titles if marks and all(m in each for each in marks))
        cells = {problem: make_cells(problem, entry) for problem, entry in by_problem.items()}
        row, blank = [Cell(title, mark=shared)], [Cell("")] * len(next(iter(cells.values())))
        for problem in shown:
            own = _marks(by_problem[problem]) if problem in cells else ""
            own = "".join(mark for mark in own if mark not in shared)
            *others, last = cells.get(problem, blank)
            row += [*others, last._replace(mark=last.mark + own)]
        rows.append(row)
    return rows


def notes_across(shown: Shown, columns: Mapping[Problem, str]) -> Iterator[str]:
    """Yield notes on all that makes cells hard to compare: training data, settings and code.

    `columns` gives each problem's title.
    """
    by_problem = {columns[p]: share for p in shown if (share := notes.training_share(p))}
    if len(descriptions := set(by_problem.values())) > 1:
        descriptions = {"; ".join(f"{share} on {column}" for column, share in by_problem.items())}
    for shares in descriptions:
        yield f"Unless marked, our methods trained on this much of the training set: {shares}."

    by_cause: dict[tuple[str, str], dict[Problem, list[str]]] = {}
    for problem, entries in shown.items():
        for entry in entries:
            for cause in _causes(entry):
                by_cause.setdefault(cause, {}).setdefault(problem, []).append(entry.title)
    for (mark, text), titles in by_cause.items():
        alike: dict[str, list[str]] = {}
        for problem, each in titles.items():
            alike.setdefault(", ".join(each), []).append(columns[problem])
        places = (
            methods if len(on) == len(shown) else f"{methods} on {', '.join(on)}"
            for methods, on in alike.items()
        )
        yield f"{mark} {'; '.join(places)}: {text}.".lstrip()

    runs = (run for entries in shown.values() for e in entries if e.is_scored for run in e.runs)
    if len({run.result.get("code") for run in runs} - {None}) > 1:
        yield "Warning: these runs come from different code."


def _score_rows(
    shown: Shown,
    standings: Mapping[Problem, Standings],
    metrics: Mapping[str, str],
    level: Level,
    on_titles: str,
) -> list[list[Cell]]:
    def cells(problem: Problem, entry: Entry) -> list[Cell]:
        return [score_cell(entry, m, standings[problem][m], level.alpha) for m in metrics]

    return rows_across(shown, cells, on_titles)


def _score_notes(
    shown: Shown, rows: Sequence[Sequence[Cell]], metrics: Mapping[str, str], level: Level
) -> Iterator[str]:
    scored = {problem: [e for e in entries if e.is_scored] for problem, entries in shown.items()}
    entries = [entry for each in scored.values() for entry in each]
    if (counts := sorted({len(entry.runs) for entry in entries})) > [1]:
        at_least = f"{counts[0]} to " if counts[1:] else ""
        yield f"Mean \u00b1 standard deviation of {at_least}{counted(counts[-1], 'run')}."
    yield from notes.legend(rows, entries, metrics, level)
    yield from notes_across(shown, {problem: problem.title for problem in shown})
    by_note: dict[str, list[str]] = {}
    for problem, each in scored.items():  # Each may have a definition of its own.
        for note in (*custom_notes(each, metrics), *notes.too_few_kept(each, metrics)):
            by_note.setdefault(note, []).append(problem.title)
    for note, titles in by_note.items():
        yield note if len(titles) == len(shown) else f"{', '.join(titles)}. {note}"


def _marks(entry: Entry) -> str:
    return "".join(dict.fromkeys(mark for mark, _ in _causes(entry)))


def _causes(entry: Entry) -> list[tuple[str, str]]:
    """Return what is unusual about an entry, as pairs of its mark and a note's text."""
    if entry.failure:
        return [("", entry.failure)]
    unusual = entry.shortfall, entry.budget, entry.changes
    causes = [*((UNUSUAL, text) for text in unusual), (TUNED, entry.tuning)]
    return [(mark, text) for mark, text in causes if text]
