"""This module measures each method's recall by how many training documents a label has."""

from typing import NamedTuple, Self

import numpy as np

from xmtc.analysis.entries import Entry
from xmtc.analysis.problems import Problem
from xmtc.analysis.tables.cell import Cell
from xmtc.analysis.tables.render import Table
from xmtc.metrics.truth import BAND_NAMES


class Recalls(NamedTuple):
    """`Recalls` holds each method's recall in each band of label frequency.

    Attributes:
        k: The number of top labels that count as found, which is the largest of `metrics.k`.
        sizes: Each band's number of (test document, true label) pairs in one split, from the
            rarest band to the most frequent.
        by_entry: Each entry's recall by band, averaged over its runs.
    """

    k: int
    sizes: dict[str, int]
    by_entry: dict[Entry, dict[str, float]]

    @classmethod
    def of(cls, problem: Problem) -> Self:
        k = min(max(run.config["metrics"]["k"]) for entry in problem.scored for run in entry.runs)
        sizes: dict[str, int] = {}
        by_entry = {}
        for entry in problem.scored:
            found: dict[str, list[float]] = {}
            for run in entry.runs:
                for band in run.truth.by_frequency(run.predictions[:, :k]):
                    sizes.setdefault(band.name, band.n_pairs)
                    found.setdefault(band.name, []).append(band.recall)
            by_entry[entry] = {name: float(np.mean(values)) for name, values in found.items()}
        return cls(k, {name: sizes[name] for name in BAND_NAMES if name in sizes}, by_entry)


def frequency_table(problem: Problem, recalls: Recalls) -> Table:
    """Build the table of each method's recall in each band of label frequency."""
    k, sizes, by_entry = recalls
    best = {band: max(by_band.get(band, 0) for by_band in by_entry.values()) for band in sizes}
    counts = (f"{size:,}" for size in sizes.values())
    rows = [[Cell(text, italic=True) for text in ("true test labels", *counts)]]
    for entry, by_band in by_entry.items():
        cells = (
            Cell(f"{100 * by_band[band]:.1f}", bold=0 < by_band[band] == best[band])
            if band in by_band
            else Cell("-")
            for band in sizes
        )
        rows.append([Cell(entry.full_title), *cells])
    title = f"{problem.title}: percent of true labels in the top {k}, by their training documents"
    # With several bands the page has a figure of the same numbers, so it folds the table.
    return Table(title, ["Method", *sizes], rows, is_detail=len(sizes) > 1)
