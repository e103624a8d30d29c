"""How many of the true labels each method finds, by how often they occur in training."""

from typing import NamedTuple, Self

import numpy as np

from xmtc.analysis.entries import Entry, Problem
from xmtc.analysis.tables.render import Cell, Table


class Recalls(NamedTuple):
    k: int  # of the top labels that count
    sizes: dict[str, int]  # each band's test pairs in one split, from rare to frequent
    by_entry: dict[Entry, dict[str, float]]

    @classmethod
    def of(cls, problem: Problem) -> Self:
        k = min(run.predictions.shape[1] for entry in problem.scored for run in entry.runs)
        sizes: dict[str, int] = {}
        by_entry = {}
        for entry in problem.scored:
            found: dict[str, list[float]] = {}
            for run in entry.runs:
                for band in run.truth.by_frequency(run.predictions[:, :k]):
                    sizes.setdefault(band.name, band.n_pairs)
                    found.setdefault(band.name, []).append(band.recall)
            by_entry[entry] = {name: float(np.mean(values)) for name, values in found.items()}
        in_order = sorted(sizes, key=lambda name: int(name.rstrip("+").partition("-")[0]))
        return cls(k, {name: sizes[name] for name in in_order}, by_entry)


def frequency_table(problem: Problem, recalls: Recalls) -> Table:
    k, sizes, by_entry = recalls
    best = {band: max(own.get(band, 0) for own in by_entry.values()) for band in sizes}
    counts = (f"{size:,}" for size in sizes.values())
    rows = [[Cell(text, italic=True) for text in ("true test labels", *counts)]]
    for entry, own in by_entry.items():
        cells = (
            Cell(f"{100 * own[band]:.1f}", bold=0 < own[band] == best[band])
            if band in own
            else Cell("-")
            for band in sizes
        )
        rows.append([Cell(entry.full_title), *cells])
    title = f"{problem.title}: percent of true labels in the top {k}, by their training documents"
    return Table(title, ["Method", *sizes], rows, is_detail=len(sizes) > 1)  # as it has a figure
