"""This module builds the tables of time, memory and model size."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from xmtc.analysis.entries import Devices, Entry
from xmtc.analysis.problems import Problem
from xmtc.analysis.runs import Run
from xmtc.analysis.tables.across import notes_across, rows_across
from xmtc.analysis.tables.cell import Cell
from xmtc.analysis.tables.render import Table
from xmtc.analysis.tables.scores import published_beside, published_title

Cost = Callable[[Run], float | None]


def train_seconds(run: Run) -> float | None:
    return run.result["seconds"].get("train")


def test_seconds(run: Run) -> float | None:
    return run.result["seconds"].get("test")


def peak_mebibytes(run: Run) -> float | None:
    return _mebibytes(run.result.get("peak_memory_bytes"))


def cost_table(problem: Problem) -> Table | None:
    """Build the table of all costs on one problem, with any published times in italics."""
    if not problem.scored:
        return None
    columns: dict[str, Cost] = {
        "Train s": train_seconds,
        "Test s": test_seconds,
        "Peak MiB": peak_mebibytes,
        "Model MiB": lambda run: _mebibytes(run.result.get("model_bytes")),
    }
    rows = []
    for entry in problem.entries:
        for devices, timed in [(str(d), entry.on(d)) for d in entry.timings] or [("", entry)]:
            costs = (_short(timed.mean(read)) for read in columns.values())
            rows.append([Cell(text) for text in (timed.full_title, devices, *costs)])
        for source, figures in published_beside(problem, entry):
            if "train" in figures:
                seconds = (_short(figures.get(stage)) for stage in ("train", "test"))
                texts = [published_title(problem, source), "", *seconds, "", ""]
                rows.append([Cell(text, italic=True) for text in texts])
    notes = [*_conditions([problem]), *_exceptions(problem)]
    if any(row[0].italic for row in rows):
        notes.append("Rows in italics are published figures, from other hardware.")
    header = ["Method", "On", *columns]
    return Table(f"{problem.title}: costs", header, rows, notes, n_left=2)


def costs_across(title: str, columns: Mapping[Problem, str], cost: Cost) -> Table:
    """Build the table of one cost. `columns` maps each problem to its column's title.

    A method that was timed on several devices on one problem gets a row for each of them.
    """
    shown = {problem: problem.entries for problem in columns}

    def rows_on(devices: Devices | None) -> list[list[Cell]]:
        def cells(_: Problem, entry: Entry) -> list[Cell]:
            return [Cell(_short((entry.on(devices) if devices else entry).mean(cost)))]

        return rows_across(shown, cells)

    rows = []
    for number, (method, *costs) in enumerate(rows_on(None)):
        entries = [e for problem in columns for e in problem.entries if e.title == method.text]
        used = sorted({devices for entry in entries for devices in entry.timings})
        if any(len(entry.timings) > 1 for entry in entries):
            rows += [[method, Cell(str(d)), *rows_on(d)[number][1:]] for d in used]
        else:
            rows.append([method, Cell(", ".join(map(str, used))), *costs])
    notes = [*_conditions(list(columns)), *notes_across(shown, columns)]
    return Table(title, ["Method", "On", *columns.values()], rows, notes, n_left=2)


def scalability_table(shares: Sequence[Problem], title: str, cost: Cost) -> Table:
    """Build the table of one cost for each share of the labels. Its top rows give the data's size.

    The `shares` are one dataset with different values of `label_fraction`.
    """
    table = costs_across(title, {p: f"{100 * p.share('label_fraction'):g}%" for p in shares}, cost)
    sizes = [["labels", ""], ["training documents", ""]]
    for data in (problem.first.data for problem in shares):
        sizes[0].append(f"{data['labels']:,}" if data else "")
        sizes[1].append(f"{data['train']:,}" if data else "")
    top = [[Cell(text, italic=True) for text in row] for row in sizes]
    return replace(table, rows=[*top, *table.rows])


def _conditions(problems: Sequence[Problem]) -> Iterator[str]:
    """Yield the notes that say what the times include, and on what hardware they were measured."""
    yield "Training includes validation, any refit, and compiling on first use."
    results = [run.result for problem in problems for e in problem.scored for run in e.runs]
    if encoding := max((result["seconds"].get("encode", 0) for result in results), default=0):
        yield f"Encoding the texts is cached and not included; it took up to {encoding:,.0f} s."
    if tuning := max((result["seconds"].get("tune", 0) for result in results), default=0):
        yield f"Tuning is not included; it took up to {tuning:,.0f} s."
    if machines := dict.fromkeys(_machine(r["hardware"]) for r in results if "hardware" in r):
        yield f"Measured on: {'; '.join(machines)}."


def _machine(hardware: Mapping[str, Any]) -> str:
    gpus = [device for device in hardware.get("devices", ()) if not device.startswith("cpu")]
    return f"{hardware['cpu']} with {', '.join(gpus)}" if gpus else hardware["cpu"]


def _exceptions(problem: Problem) -> Iterator[str]:
    """Return a note for each entry that has no scores, or does not have its default settings."""
    causes = ((e.title, text) for e in problem.entries for text in (e.failure, e.changes, e.tuning))
    return (f"{title}: {text}." for title, text in causes if text)


def _mebibytes(size: int | None) -> float | None:
    return None if size is None else size / 2**20


def _short(value: float | None) -> str:
    """Format a cost, with fewer decimals the larger it is."""
    return "-" if value is None else f"{value:,.{0 if value >= 100 else 1 if value >= 1 else 2}f}"
