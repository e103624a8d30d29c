"""These functions draw each method's recall by the frequency of the labels."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from xmtc.analysis.figures.canvas import Canvas, wrapped
from xmtc.analysis.problems import Problem
from xmtc.analysis.tables.frequency import Recalls

_ROW, _MARGINS, _BAND = 10, 65, 36  # the points of a line of text, of the titles, and of a band


def by_frequency(canvas: Canvas, problem: Problem, recalls: Recalls) -> Figure | None:
    """Draw a problem's heat map, or return None if all its labels are in one band."""
    k, sizes, by_entry = recalls
    if len(sizes) < 2:
        return None
    rows = [(entry.full_title, by_band) for entry, by_band in by_entry.items()]
    title = f"{problem.title}: percent of true labels in the top {k}"
    return heat_map(canvas, title, list(sizes), rows)


def heat_map(
    canvas: Canvas,
    title: str,
    bands: Sequence[str],
    rows: Sequence[tuple[str, Mapping[str, float]]],
) -> Figure:
    """Draw the recall in each band of label frequency. A row has a title, and recalls by band."""
    values = 100 * np.array([[row.get(band, np.nan) for band in bands] for _, row in rows])
    width = canvas.width(is_wide=True)
    methods = [wrapped(method, 0.36 * width) for method, _ in rows]
    row_height = 3 + _ROW * (1 + max(method.count("\n") for method in methods))
    caption = f"{title}, by their number of training documents."
    figure = canvas.figure(caption, row_height * len(rows) + _MARGINS, is_wide=True)
    axes = figure.subplots()
    axes.imshow(values, cmap="Blues", vmin=0, vmax=100, aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        text, colour = (
            "-" if np.isnan(value) else f"{value:.0f}",
            "white" if value > 60 else "black",
        )
        axes.text(
            column, row, text, ha="center", va="center", color=colour, size=7, in_layout=False
        )
    axes.set_xticks(range(len(bands)), bands, rotation=90 * (0.7 * width < _BAND * len(bands)))
    axes.set_yticks(range(len(rows)), methods)
    axes.set_xlabel("Training documents of the label")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    figure.suptitle(wrapped(title, width - 20))
    return figure
