"""This module prints scores as tables in the terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from xmtc.runs.config import Names
from xmtc.runs.result import RunResult


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], n_left: int = 1, title: str | None = None
) -> None:
    """Print a table whose first `n_left` columns are aligned left. No cell is read as markup."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for column, name in enumerate(header):
        table.add_column(Text(name), justify="left" if column < n_left else "right")
    for row in rows:
        table.add_row(*map(Text, row))
    print(f"\n{title}" if title else "")
    Console(width=1000).print(table)  # A long line is better than a number cut short.
    print(flush=True)


def print_scores(name: str, result: RunResult) -> None:
    """Print a run's scores, with a row for each k and a column for each metric."""
    scores: dict[str, dict[str, str]] = {}
    part, values = (
        ("test", result["metrics"]) if result["metrics"] else ("validation", result["val_metrics"])
    )
    if not values:
        print(f"{name}: trained, with no documents held out to score it on")
        return
    for key, value in values.items():
        metric, _, k = key.partition("@")
        if k:
            scores.setdefault(k, {})[metric] = _percent(value)
    metrics = next(iter(scores.values()))
    rows = ([f"@{k}", *row.values()] for k, row in scores.items())
    knowledge = result["outside_knowledge"]
    note = f", with outside knowledge ({knowledge})" if knowledge else ""
    print_table(["", *metrics], rows, title=f"{name}: {part} scores in percent{note}")
    if "MicroF1" in values:
        micro, macro = (_percent(values[key]) for key in ("MicroF1", "MacroF1"))
        print(f"At the threshold {result['threshold']:.3g}: micro F1 {micro}, macro F1 {macro}\n")


def print_sweep(jobs: Sequence[tuple[str, Sequence[str], RunResult]]) -> None:
    """Print a row for each job. Each is given as its folder's name, overrides and result."""
    keys = list(
        dict.fromkeys(key for *_, result in jobs for key in result["metrics"] if "@" in key)
    )
    last_k = f"@{max((int(key.split('@')[1]) for key in keys), default=0)}"
    shown = [
        key for key in keys if key.startswith("P@") or key in (f"nDCG{last_k}", f"PSP{last_k}")
    ]
    rows = []
    distinct = distinct_overrides([overrides for _, overrides, _ in jobs])
    for (name, _, result), overrides in zip(jobs, distinct, strict=True):
        marks = ["(outside knowledge)"] if result["outside_knowledge"] else []
        scores = [_percent(result["metrics"].get(key)) for key in shown]
        seconds = result["seconds"].get("train")
        time = "-" if seconds is None else f"{seconds:.1f}"
        rows.append([" ".join([name, *overrides, *marks]), result["status"], *scores, time])
    print_table(["run", "status", *shown, "train s"], rows, 2, "All jobs: test scores in percent")
    for name, _, result in jobs:
        if result["reason"]:
            print(f"{name} {result['status']}: {result['reason']}")


def distinct_overrides(jobs: Sequence[Sequence[str]]) -> list[list[str]]:
    """Return the overrides that set each job apart, except those that its name shows."""
    shared = set.intersection(*map(set, jobs))
    return [
        [o for o in overrides if o not in shared and o.split("=")[0] not in Names._fields]
        for overrides in jobs
    ]


def _percent(value: float | None) -> str:
    return "-" if value is None else f"{100 * value:.2f}"
