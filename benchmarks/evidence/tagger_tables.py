"""This module makes the table of the two presets."""

from benchmarks.evidence import plan
from benchmarks.evidence.cells import notes, seeds
from xmtc.analysis.tables.cell import Cell
from xmtc.analysis.tables.render import Table

_METRICS = ("P@1", "P@5", "nDCG@5", "MicroF1")


def presets() -> Table:
    """Return the test scores and the sizes of both presets, each dataset's plain tree first."""
    rows, runs = [], []
    for dataset in plan.TAGGER_DATA:
        found = {name: run for name in plan.PRESETS for run in seeds("taggers", dataset, name)}
        runs += found.values()
        for run in list(found.values())[:1]:
            rows.append([dataset, "plain label_tree", *_percents(run["baseline"]), "", ""])
        for name, run in found.items():
            sizes = f"{run['peak_memory_bytes'] / 2**30:.1f}", f"{run['model_bytes'] / 2**20:,.0f}"
            rows.append([dataset, name, *_percents(run["scores"]), *sizes])
    header = ["Data", "Tagger", *_METRICS, "Peak GiB", "Model MiB"]
    cells = [list(map(Cell, row)) for row in rows]
    return Table("Test scores in percent, and sizes", header, cells, notes(runs), n_left=2)


def _percents(scores: dict[str, float]) -> list[str]:
    return [f"{100 * scores[metric]:.2f}" for metric in _METRICS]
