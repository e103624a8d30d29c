"""This module builds the table of dataset statistics, and the tables of example documents."""

from collections.abc import Sequence

from xmtc.analysis.problems import Problem
from xmtc.analysis.tables.cell import HIT, MISS, Cell
from xmtc.analysis.tables.render import Table

# These are the columns' titles, by the symbols under which result.json has the statistics.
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


def data_table(problems: Sequence[Problem]) -> Table:
    """Build the table of each dataset's statistics."""
    rows = [
        [Cell(problem.title), *(Cell(_number(statistics[symbol])) for symbol in _STATISTICS)]
        for problem in problems
        if (statistics := problem.first.data.get("statistics"))
    ]
    notes = ["Training includes the documents that are held out for validation."]
    return Table("Datasets", ["Dataset", *_STATISTICS.values()], rows, notes)


def example_tables(problem: Problem, count: int) -> list[Table]:
    """Build a table for each of `count` random test documents, with each method's top labels.

    The documents come from the split that most methods were tested on. Other methods are left out.
    """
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
        for entry, documents in examples.items():
            if at < len(documents):
                pairs = zip(documents[at]["hits"], documents[at]["predicted"], strict=True)
                marked = ((HIT if hit else MISS) + label for hit, label in pairs)
                rows.append([Cell(entry.title), Cell("; ".join(marked))])
        title = f"{problem.title}: test document {example['row'] + 1:,}"
        header = ["", "Hits (\u2713) and misses (\u2717), best first"]
        tables.append(Table(title, header, rows, n_left=2, is_prose=True, is_detail=at > 0))
    return tables


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:,.{0 if isinstance(value, int) else 2}f}"
