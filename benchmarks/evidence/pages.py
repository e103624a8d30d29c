"""This module writes the tables into the docs, and draws their figures.

A table stands between the lines `<!-- records: NAME -->` and `<!-- end -->`, where NAME is a key of
`TABLES` or of `TIMINGS`.
"""

import re
from pathlib import Path

import matplotlib

from benchmarks.evidence.cells import seeds
from benchmarks.evidence.plan import LABEL_SHARES
from benchmarks.evidence.tables import TABLES, WHOLE, scalability_runs
from benchmarks.evidence.timings import Timing
from xmtc.analysis.figures.canvas import STYLE, Canvas
from xmtc.analysis.figures.frequency import heat_map
from xmtc.analysis.figures.times import time_curves
from xmtc.analysis.titles import MODEL_TITLES

ROOT = Path(__file__).parents[2]
PAGES = (ROOT / "README.md", ROOT / "docs/results.md", ROOT / "docs/benchmarks.md")
FIGURE = ROOT / "docs/figures/frequency-tib.png"
SCALABILITY = ROOT / "docs/figures/scalability-tib.png"
GENERATED = re.compile(r"^<!-- records: (.+?) -->\n.*?^<!-- end -->$", re.DOTALL | re.MULTILINE)


def with_tables(text: str) -> str:
    """Return a page's text, with each of its tables made anew from the records."""

    def table(marked: re.Match[str]) -> str:
        name = marked[1]
        content = TABLES[name]() if name in TABLES else Timing.read(name)
        assert content, f"there is no record of {name}"
        return f"<!-- records: {name} -->\n\n{content.markdown()}\n<!-- end -->"

    return GENERATED.sub(table, text)


def recalls() -> list[tuple[str, dict[str, float]]]:
    """Return the figure's rows: each method's title, and its recall by band of label frequency."""
    return [
        (title, {band: recall for band, (_, recall) in run["recall_by_frequency"].items()})
        for row, (title, _) in WHOLE.items()
        for run in seeds("whole", "tib", row)
    ]


def training_times() -> dict[str, list[tuple[int, float]]]:
    """Return each method's seconds of training, by the number of labels."""
    return {
        title: [(run["data"]["labels"], run["seconds"]["train"]) for run in runs]
        for title, runs in scalability_runs().items()
    }


def write() -> None:
    """Write every table and figure. A figure keeps its numbers as the PNG's description."""
    for page in PAGES:
        page.write_text(with_tables(page.read_text("utf-8")), "utf-8")
    rows, title = recalls(), "tib, whole training set: percent of true labels in the top 5"
    canvas, models = Canvas(columns=2), {title: name for name, title in MODEL_TITLES.items()}
    with matplotlib.rc_context(STYLE):
        figure = heat_map(canvas, title, list(rows[0][1]), rows)
        figure.savefig(FIGURE, dpi=150, metadata={"Description": repr(rows)})
        curves = training_times()
        shares = dict(zip(dict(next(iter(curves.values()))), LABEL_SHARES, strict=True))
        by_method = {(models[row.partition(",")[0]], row): each for row, each in curves.items()}
        figure = time_curves(canvas, "tib, one thread", by_method, shares)
        figure.savefig(SCALABILITY, dpi=150, metadata={"Description": repr(curves)})
