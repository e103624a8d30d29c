"""This module prints scores as tables in the terminal."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from xmtc.methods.facts import TrainingRecord
from xmtc.metrics.definition import Scale
from xmtc.runs.config import Names
from xmtc.runs.result import BaselineScores, RunResult, definition_of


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


def short(path: Path) -> str:
    """Return a path as it is best shown, which is from the working folder if it lies below that."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def print_metrics(title: str, values: Mapping[str, float], scales: Mapping[str, Scale]) -> None:
    """Print a row for each k and a column for each metric. `scales` has those of custom ones."""
    scores: dict[str, dict[str, str]] = {}
    for key, value in values.items():
        metric, _, k = key.partition("@")
        if k:
            scale = scales.get(metric, Scale())
            scores.setdefault(k, {})[_titled(metric, scale)] = scale.show(value)
    metrics = dict.fromkeys(metric for row in scores.values() for metric in row)
    rows = ([f"@{k}", *(row.get(metric, "-") for metric in metrics)] for k, row in scores.items())
    print_table(["", *metrics], rows, title=title)


def print_scores(name: str, result: RunResult) -> None:
    """Print a run's scores. One that has a baseline ends with a table of the two side by side."""
    part, values = (
        ("test", result["metrics"]) if result["metrics"] else ("validation", result["val_metrics"])
    )
    if not values:
        print(f"{name}: trained, with no documents held out to score it on")
        return
    knowledge = result["outside_knowledge"]
    note = f", with outside knowledge ({knowledge})" if knowledge else ""
    scales = {key: Scale.of(each) for key, each in result.get("custom_metrics", {}).items()}
    print_metrics(f"{name}: {part} scores in percent{note}", values, scales)
    if "MicroF1" in values:
        micro, macro = (Scale().show(values[key]) for key in ("MicroF1", "MacroF1"))
        where = f"At the threshold {result['threshold']:.3g}"
        if part == "validation":
            where = f"The threshold is {result['threshold']:.3g}. With one chosen on other folds"
        print(f"{where}: micro F1 {micro}, macro F1 {macro}\n")
    if baseline := result["baseline"]:
        _print_comparison(result, values, baseline)
    if part == "validation" and (choosers := _choosers(result)):
        print(f"These documents also guided {choosers}, so new ones may score a little lower.\n")


def _print_comparison(result: RunResult, own: dict[str, float], baseline: BaselineScores) -> None:
    """Print the main scores of a run's model beside those of its baseline."""
    data, rows = result["data"], _side_by_side(result, own, baseline["metrics"])
    part, count = ("test", data["test"]) if data["test"] else ("validation", data["val"])
    header = ["", result["model"], f"plain {baseline['model']}", "difference"]
    documents = f"{count:,} held-out document{'s' if count > 1 else ''}"
    print_table(header, rows, title=f"Scores in percent on {documents}, the {part} set")


def print_change(earlier: RunResult, result: RunResult) -> None:
    """Say whether a run has the scores of an earlier one, and otherwise print the main ones."""
    on_test = bool(result["metrics"])
    own, theirs = (each["metrics" if on_test else "val_metrics"] for each in (result, earlier))
    if not (shared := own.keys() & theirs.keys()):
        return
    if all(math.isclose(own[key], theirs[key], abs_tol=1e-9) for key in shared):
        print(f"The {len(shared)} scores that both runs have are the same.")
    else:
        rows, title = _side_by_side(result, own, theirs), "The scores differ from the earlier run's"
        print_table(["", "now", "then", "difference"], rows, title=title)


def _side_by_side(
    result: RunResult, own: dict[str, float], theirs: dict[str, float]
) -> list[list[str]]:
    """Return a row for each main score that both have, with the two and their difference."""
    shared = [key for key in own if key in theirs]
    main = _main_keys(shared, "nDCG", "R", *result.get("custom_metrics", ()))
    rows = []
    for key in (key for key in shared if key in main or "@" not in key):
        show = Scale.of(definition_of(key, result)).show
        gap = show(own[key] - theirs[key], signed=True)
        rows.append([_title(key, result), show(own[key]), show(theirs[key]), gap])
    return rows


def _choosers(result: RunResult) -> str:
    """Name what chose the model by its validation scores, or return "" if nothing did."""
    has_best_epoch = _has_best_epoch(result.get("training", {}))
    chose = {"tuning": "tuning" in result, "early stopping": has_best_epoch}
    return " and ".join(name for name, has_chosen in chose.items() if has_chosen)


def _has_best_epoch(training: TrainingRecord) -> bool:
    members = training.get("members", {}).values()
    return "best_epoch" in training or any(map(_has_best_epoch, members))


def _main_keys(keys: Collection[str], *others: str) -> list[str]:
    """Return the keys of precision at every k, and of the `others` metrics at the largest k."""
    last_k = max((int(key.split("@")[1]) for key in keys if "@" in key), default=0)
    at_last_k = [f"{metric}@{last_k}" for metric in others]
    return [key for key in keys if key.startswith("P@") or key in at_last_k]


def print_sweep(jobs: Sequence[tuple[str, Sequence[str], RunResult]]) -> None:
    """Print a row for each job. Each is given as its folder's name, overrides and result."""
    titles = {key: _title(key, result) for *_, result in jobs for key in result["metrics"]}
    custom = (name for *_, result in jobs for name in result.get("custom_metrics", ()))
    shown = _main_keys(titles, "nDCG", "PSP", *custom)
    rows = []
    distinct = distinct_overrides([overrides for _, overrides, _ in jobs])
    for (name, _, result), overrides in zip(jobs, distinct, strict=True):
        marks = ["(outside knowledge)"] if result["outside_knowledge"] else []
        scores = [_shown(key, result["metrics"].get(key), result) for key in shown]
        seconds = result["seconds"].get("train")
        time = "-" if seconds is None else f"{seconds:.1f}"
        rows.append([" ".join([name, *overrides, *marks]), result["status"], *scores, time])
    header = ["run", "status", *(titles[key] for key in shown), "train s"]
    print_table(header, rows, 2, "All jobs: test scores in percent")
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


def _title(metric: str, result: RunResult) -> str:
    return _titled(metric, Scale.of(definition_of(metric, result)))


def _titled(metric: str, scale: Scale) -> str:
    return metric if scale.in_percent else f"{metric} (not %)"


def _shown(metric: str, score: float | None, result: RunResult) -> str:
    return "-" if score is None else Scale.of(definition_of(metric, result)).show(score)
