"""Scores as tables in the terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

Result = Mapping[str, Any]

_IN_THE_NAME = ("model", "dataset", "ablation")


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], n_left: int = 1, title: str | None = None
) -> None:
    """The first `n_left` columns are text and the others numbers. No cell is read as markup."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for column, name in enumerate(header):
        table.add_column(Text(name), justify="left" if column < n_left else "right")
    for row in rows:
        table.add_row(*map(Text, row))
    print(f"\n{title}" if title else "")
    Console(width=1000).print(table)  # a long line is better than a cut number
    print(flush=True)


def print_scores(name: str, result: Result) -> None:
    """A row for each k, and a column for each metric."""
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


def print_sweep(jobs: Sequence[tuple[str, Sequence[str], Result]]) -> None:
    """A row for each job, given as its folder's name, its overrides and its result."""
    keys = list(
        dict.fromkeys(key for *_, result in jobs for key in result["metrics"] if "@" in key)
    )
    last_k = f"@{max((int(key.split('@')[1]) for key in keys), default=0)}"
    shown = [
        key for key in keys if key.startswith("P@") or key in (f"nDCG{last_k}", f"PSP{last_k}")
    ]
    rows = []
    for (name, _, result), own in zip(jobs, own_overrides([job[1] for job in jobs]), strict=True):
        seconds = result["seconds"].get("train")
        rows.append(
            [
                " ".join(
                    [name, *own, *(["(outside knowledge)"] * bool(result["outside_knowledge"]))]
                ),
                result["status"],
                *(_percent(result["metrics"].get(key)) for key in shown),
                "-" if seconds is None else f"{seconds:.1f}",
            ]
        )
    print_table(["run", "status", *shown, "train s"], rows, 2, "All jobs: test scores in percent")
    for name, _, result in jobs:
        if result["reason"]:
            print(f"{name} {result['status']}: {result['reason']}")


def own_overrides(jobs: Sequence[Sequence[str]]) -> list[list[str]]:
    """For each job's overrides, those that neither its name tells nor all the jobs share."""
    shared = set.intersection(*map(set, jobs))
    return [
        [o for o in overrides if o not in shared and o.split("=")[0] not in _IN_THE_NAME]
        for overrides in jobs
    ]


def _percent(value: float | None) -> str:
    return "-" if value is None else f"{100 * value:.2f}"
