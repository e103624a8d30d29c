"""These functions turn records into the cells and the notes of a table."""

from collections.abc import Iterable, Sequence
from statistics import mean, stdev

from benchmarks.evidence import records
from benchmarks.evidence.plan import PLAN
from benchmarks.evidence.records import Record
from xmtc.analysis.published import published
from xmtc.analysis.tables.cell import Cell
from xmtc.analysis.titles import MODEL_TITLES

Scores = list[float]  # These are one score in percent for each seed.


def seeds(group: str, dataset: str, row: str) -> list[Record]:
    """Return the record of each seed that the plan has for a row, or none if any is missing."""
    names = [run.name for run in PLAN if run.name.rpartition("-")[0] == f"{group}/{dataset}-{row}"]
    found = [record for name in names if (record := records.read(name))]
    return found if len(found) == len(names) else []


def scores(runs: Sequence[Record], metric: str, part: str = "scores") -> Scores:
    """Return each run's score in percent. `part` is "scores" for the test set, or "validation"."""
    return [100 * run[part][metric] for run in runs]


def column(rows: Iterable[Scores]) -> list[Cell]:
    """Return a cell with each row's mean and standard deviation. The best mean is bold."""
    rows = list(rows)
    best = max((round(mean(row), 2) for row in rows if row), default=None)
    cells = []
    for row in rows:
        spread = f" \u00b1 {stdev(row):.2f}" if len(row) > 1 else ""
        is_best = bool(row) and round(mean(row), 2) == best
        cells.append(Cell(f"{mean(row):.2f}{spread}" if row else "", bold=is_best))
    return cells


def published_rows(record: Record, figures: Sequence[str]) -> list[list[Cell]]:
    """Return a row in italics for each paper that has any of these figures for the record's job."""
    if not record["data"]["has_published_counts"]:
        return []
    kind = "published, near variant" if record["data"]["variant"] else "published"
    rows = []
    for source, values in published(
        record["dataset"], record["model"], record["settings"]["missing_labels"]
    ):
        if values.keys() & set(figures):
            texts = (f"{values[name]:.2f}" if name in values else "" for name in figures)
            rows.append([Cell(text, italic=True) for text in (f"{kind}: {source}", *texts)])
    return rows


def notes(runs: Sequence[Record]) -> list[str]:
    """Return a table's notes: the hardware, and the networks that a limit on epochs stopped."""
    limited = {
        f"{MODEL_TITLES[run['model']]} on {run['dataset']} "
        f"(at epoch {run['training']['epochs']})": None
        for run in runs
        if run["training"].get("stopped_early") is False
    }
    limits = f"The limit on epochs ended the training of {', '.join(limited)}."
    return [f"Measured on {hardware(runs)}.", *([limits] if limited else [])]


def hardware(runs: Iterable[Record]) -> str:
    """Name the processors of the runs, and the threads that they had."""
    found = {(run["training"]["threads"], run["hardware"]["cpu"]) for run in runs}
    return "; ".join(
        f"{threads} {'thread' if threads == 1 else 'threads'} of {cpu}"
        for threads, cpu in sorted(found)
    )
