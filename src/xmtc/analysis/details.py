"""The tables of data, costs, rare labels and examples."""

from collections.abc import Callable, Sequence

import numpy as np

from xmtc.analysis.entries import Entry, Problem
from xmtc.analysis.runs import Run
from xmtc.analysis.scores import published_beside, published_title, title_of
from xmtc.analysis.table import HIT, MISS, Cell, Table

_STATISTICS = {
    "N": "Training",
    "M": "Test",
    "D": "Features",
    "L": "Labels",
    "L̄": "Labels/doc",
    "L̃": "Docs/label",
    "W̄": "Words/training doc",
    "Ŵ": "Words/test doc",
}
_MIB = 2**20


def data_table(problems: Sequence[Problem]) -> Table:
    rows = [
        [Cell(problem.title), *(Cell(_number(statistics[symbol])) for symbol in _STATISTICS)]
        for problem in problems
        if (statistics := problem.first.data.get("statistics"))
    ]
    notes = ["Training includes the documents that are held out for validation."]
    return Table("Datasets", ["Dataset", *_STATISTICS.values()], rows, notes)


def train_seconds(run: Run) -> float | None:
    return run.result["seconds"].get("train")


def cost_table(problem: Problem) -> Table:
    columns: dict[str, Callable[[Run], float | None]] = {
        "Train s": train_seconds,
        "Test s": lambda run: run.result["seconds"].get("test"),
        "Peak MiB": lambda run: _mebibytes(run.result.get("peak_memory_bytes")),
        "Model MiB": lambda run: _mebibytes(run.result.get("model_bytes")),
    }
    rows, notes = [], ["Training includes validation, any refit, and compiling on first use."]
    for entry in problem.entries:
        costs = (_short(entry.mean(read)) for read in columns.values())
        devices = ", ".join(sorted({_device(run) for run in entry.runs}))
        rows.append([Cell(text) for text in (title_of(entry), devices, *costs)])
        for source, figures in published_beside(problem, entry):
            if "train" in figures:
                seconds = (_short(figures.get(stage)) for stage in ("train", "test"))
                texts = [published_title(problem, source), "", *seconds, "", ""]
                rows.append([Cell(text, italic=True) for text in texts])
    if len(rows) > len(problem.entries):
        notes.append("Rows in italics are published figures, from other hardware.")
    results = [run.result for entry in problem.scored for run in entry.runs]
    if encoding := max((result["seconds"].get("encode", 0) for result in results), default=0):
        notes.append(
            f"Encoding the texts is cached and not included; it took up to {encoding:,.0f} s."
        )
    if cpus := dict.fromkeys(r["hardware"]["cpu"] for r in results if "hardware" in r):
        notes.append(f"Measured on: {'; '.join(cpus)}.")
    return Table(f"{problem.title}: costs", ["Method", "On", *columns], rows, notes, n_left=2)


def recall_by_frequency(
    problem: Problem,
) -> tuple[int, dict[str, int], dict[Entry, dict[str, float]]]:
    """The k of the recall; each band's test pairs in one split; and each method's recalls."""
    k = min(run.predictions.shape[1] for entry in problem.scored for run in entry.runs)
    sizes: dict[str, int] = {}
    recalls = {}
    for entry in problem.scored:
        found: dict[str, list[float]] = {}
        for run in entry.runs:
            for band in run.truth.by_frequency(run.predictions[:, :k]):
                sizes.setdefault(band.name, band.n_pairs)
                found.setdefault(band.name, []).append(band.recall)
        recalls[entry] = {name: float(np.mean(values)) for name, values in found.items()}
    in_order = sorted(sizes, key=lambda name: int(name.rstrip("+").partition("-")[0]))
    return k, {name: sizes[name] for name in in_order}, recalls


def frequency_table(problem: Problem) -> Table:
    k, sizes, recalls = recall_by_frequency(problem)
    best = {band: max(own.get(band, 0) for own in recalls.values()) for band in sizes}
    rows = [
        [Cell(text, italic=True) for text in ("true test labels", *map(_number, sizes.values()))]
    ]
    for entry, own in recalls.items():
        cells = (
            Cell(f"{100 * own[band]:.1f}", bold=0 < own[band] == best[band])
            if band in own
            else Cell("-")
            for band in sizes
        )
        rows.append([Cell(entry.title), *cells])
    title = f"{problem.title}: percent of true labels in the top {k}, by their training documents"
    return Table(title, ["Method", *sizes], rows)


def example_tables(problem: Problem, count: int) -> list[Table]:
    """For a few random test documents, the labels of each method that was tested on them."""
    splits = [split for entry in problem.scored for split in entry.splits]
    split = max(splits, key=splits.count)
    runs = {entry: entry.splits[split][0] for entry in problem.scored if split in entry.splits}
    examples = {entry: run.examples for entry, run in runs.items()}
    tables = []
    for at, example in enumerate(max(examples.values(), key=len)[:count]):
        rows = [[Cell("Text", italic=True), Cell(example["text"])]] if example["text"] else []
        rows.append(
            [Cell("True labels", italic=True), Cell("; ".join(example["labels"]), bold=True)]
        )
        for entry, own in examples.items():
            if at < len(own):
                pairs = zip(own[at]["hits"], own[at]["predicted"], strict=True)
                marked = ((HIT if hit else MISS) + label for hit, label in pairs)
                rows.append([Cell(entry.title), Cell("; ".join(marked))])
        title = f"{problem.title}: test document {example['row'] + 1:,}"
        tables.append(
            Table(title, ["", "Hits (\u2713) and misses (\u2717), best first"], rows, (), 2, True)
        )
    return tables


def _device(run: Run) -> str:
    result = run.result
    if not (facts := result.get("training")) or not run.is_scored:
        return ""
    is_gpu = facts.get("device", "cpu") != "cpu"
    count, unit = (result["world_size"], "GPU") if is_gpu else (facts["threads"], "thread")
    return f"{count} {unit}{'s' * (count != 1)}"


def _mebibytes(size: int | None) -> float | None:
    return None if size is None else size / _MIB


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:,.{0 if isinstance(value, int) else 2}f}"


def _short(value: float | None) -> str:
    return "-" if value is None else f"{value:,.{0 if value >= 100 else 1 if value >= 1 else 2}f}"
