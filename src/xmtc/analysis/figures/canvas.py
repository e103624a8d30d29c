"""This module makes empty figures in the sizes of a paper, and gives them legends and scales."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from xmtc.analysis.figures.looks import Looks
from xmtc.analysis.page import Page
from xmtc.metrics.definition import Scale

STYLE: Any = {
    "text.parse_math": False,  # A name with dollar signs in it is not a formula.
    "figure.dpi": 150,
    "font.size": 8,
    "axes.titlesize": 8,
    "figure.titlesize": 8,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 7,
    "lines.linewidth": 1.1,
    "lines.markeredgewidth": 0.8,
    "pdf.fonttype": 42,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "0.9",
}
INCH = 72.27  # in TeX's points
_PANEL_WIDTH, _PANEL_HEIGHT = 105, 135  # the least width of a panel, and its height, in points
# A legend's character is about this wide, its line this high, and a marker with its space so wide.
_CHARACTER, _LINE, _HANDLE = 4.2, 10.6, 32


@dataclass(frozen=True)
class Canvas:
    """A `Canvas` holds what all the figures of a study share.

    Attributes:
        page: The page that they are made for.
        columns: The number of the page's columns that each takes. With None, each chooses.
        looks: The look of each method.
    """

    page: Page = field(default_factory=Page)
    columns: int | None = None
    looks: Looks = field(default_factory=Looks)

    def figure(self, caption: str, height: float, is_wide: bool = False) -> Figure:
        """Return an empty figure that is `height` points high, and has the caption as its label."""
        figure = Figure((self.width(is_wide) / INCH, height / INCH), layout="constrained")
        figure.set_label(caption)
        return figure

    def panels(self, caption: str, titles: Sequence[str]) -> tuple[Figure, list[Axes]]:
        """Return a figure with a panel for each title, in as many rows as they need."""
        width = self.width(is_wide := len(titles) > 1)
        n_rows = math.ceil(len(titles) / max(int(width / _PANEL_WIDTH), 1))
        n_across = math.ceil(len(titles) / n_rows)
        figure = self.figure(caption, n_rows * _PANEL_HEIGHT + 20, is_wide)
        panels = [figure.add_subplot(n_rows, n_across, n + 1) for n in range(len(titles))]
        for axes, title in zip(panels, titles, strict=True):
            axes.set_title(wrapped(title, width / n_across - 45))
            axes.grid()
        return figure, panels

    def width(self, is_wide: bool) -> float:
        """Return a figure's width in points. `is_wide` says whether it would take two columns."""
        return self.page.text if (self.columns or 1 + is_wide) == 2 else self.page.column


def add_legend(figure: Figure, looks: dict[str, dict[str, Any]]) -> None:
    """Put a legend of these looks, by their titles, below the figure, which grows to hold it."""
    width, height = figure.get_size_inches() * INCH
    labels = [wrapped(title, width - _HANDLE - 10) for title in looks]
    widest = max(len(line) for label in labels for line in label.split("\n"))
    n_rows = math.ceil(len(labels) / max(int(width / (_CHARACTER * widest + _HANDLE)), 1))
    handles = [Line2D([], [], **look) for look in looks.values()]
    spacing = {"columnspacing": 1, "handletextpad": 0.5, "handlelength": 2.4, "borderpad": 0}
    n_across = math.ceil(len(labels) / n_rows)
    figure.legend(
        handles, labels, loc="outside lower center", ncols=n_across, frameon=False, **spacing
    )
    n_lines = n_rows + sum(label.count("\n") for label in labels)
    figure.set_figheight((height + _LINE * n_lines) / INCH)


def wrapped(title: str, points: float) -> str:
    """Break a title into at most three lines that are so many points wide."""
    text = textwrap.fill(title, max(int(points / _CHARACTER), 12), max_lines=3, placeholder="...")
    # Matplotlib leaves a label out of the legend if it starts with an underscore.
    return f" {text}" if text.startswith("_") else text


def with_scale(title: str, scale: Scale) -> str:
    """Return a metric's title with its unit, and with a remark if lower is better."""
    return title + " (%)" * scale.in_percent + ", lower is better" * (scale.sign < 0)


def set_score_label(axes: Axes, title: str, scale: Scale) -> None:
    axes.set_ylabel(wrapped(with_scale(title, scale), _PANEL_HEIGHT))


def plot_with_spread(
    axes: Axes, x: Sequence[float], runs: Sequence[Sequence[float]], look: dict[str, Any]
) -> None:
    """Plot the mean of each point's runs, with a bar of one standard deviation to either side."""
    means = np.array([np.mean(values) for values in runs])
    spread = np.array([np.std(values, ddof=1) if len(values) > 1 else 0 for values in runs])
    axes.plot(x, means, **look)
    axes.vlines(x, means - spread, means + spread, color=look["color"], linewidth=0.8)


def logarithmic(axes: Axes, which: str) -> None:
    """Make the "x" or "y" axis logarithmic, with more ticks the narrower its range is."""
    getattr(axes, f"set_{which}scale")("log")
    axis, (low, high) = getattr(axes, f"{which}axis"), getattr(axes, f"get_{which}lim")()
    steps = [1.0] if high > 100 * low else [1.0, 3.0] if high > 20 * low else [1.0, 2.0, 5.0]
    axis.set_major_locator(LogLocator(subs=steps if high > 5 * low else np.arange(1.0, 10)))  # type: ignore[arg-type]
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.6g}"))
    axis.set_minor_formatter(NullFormatter())
