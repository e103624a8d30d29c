"""This module builds the table of the scores that a figure's curves show."""

import numpy as np

from xmtc.analysis.curves import Curves
from xmtc.analysis.tables.cell import Cell
from xmtc.analysis.tables.render import Table
from xmtc.analysis.tables.scores import with_spread


def curve_table(curves: Curves, metric: str) -> Table:
    """Build a table with a column for each value of the setting. `metric` is the score's title."""
    rows = []
    for title, scale, lines in curves.panels:
        for line in lines:
            scores = (line.points.get(value) for value in curves.values)
            texts = (with_spread(np.array(each), scale) if each else "" for each in scores)
            rows.append([Cell(text) for text in (title, line.title, *texts)])
    unit = " in percent" * all(panel.scale.in_percent for panel in curves.panels)
    return Table(
        f"Test {metric}{unit}, by {curves.subject}",
        ["Dataset", "Method", *curves.labels],
        rows,
        ["Mean \u00b1 standard deviation over the runs."] * curves.has_spread + curves.notes,
        n_left=2,
        is_detail=True,
    )
