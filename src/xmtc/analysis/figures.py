"""These functions draw the figures. Each returns None if the runs give it too little to draw."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from xmtc.analysis.problems import Problem
from xmtc.analysis.tables.costs import train_seconds
from xmtc.analysis.tables.frequency import Recalls
from xmtc.analysis.titles import ABLATION_TITLES
from xmtc.metrics.definition import Scale

STYLE: Any = {
    "text.parse_math": False,  # A name with dollar signs in it is not a formula.
    "font.size": 9,
    "pdf.fonttype": 42,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "0.9",
}
_MARKERS = "os^DvPX"


def accuracy_against_time(problem: Problem, metric: str, title: str) -> Figure | None:
    """Plot each method's score against its training time. `title` is that of the metric."""
    scale = problem.scale(metric)
    points = [
        (seconds, scale.factor * score, entry)
        for entry in problem.scored
        if (seconds := entry.mean(train_seconds)) and (score := entry.score(metric)) is not None
    ]
    if len(points) > 2:  # The popularity baseline would squeeze all the others into a corner.
        points = [point for point in points if point[2].first.model != "popularity"]
    if len(points) < 2:
        return None
    figure, axes = _figure(max(3.6, 0.2 * len(points) + 0.8))
    points.sort(key=lambda point: -scale.sign * point[1])
    for number, (seconds, score, entry) in enumerate(points):
        axes.plot(seconds, score, linestyle="", label=_label(entry.full_title), **_look(number))
    _logarithmic(axes, "x")
    axes.set(xlabel="Training time (s)", ylabel=_with_scale(title, scale), title=problem.title)
    axes.grid()
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def ablation(problem: Problem, metrics: Mapping[str, str]) -> Figure | None:
    """Draw bars for each step of an ablation. `metrics` maps each metric to its title."""
    models = {e.first.model for e in problem.scored if e.first.result["ablation"] != "none"}
    entries = [entry for entry in problem.scored if entry.first.model in models]
    if len(entries) < 2:
        return None
    figure, axes = _figure(3.4)
    scales = {metric: problem.scale(metric) for metric in metrics}
    is_usual = set(scales.values()) == {Scale()}
    positions, width = np.arange(len(metrics)), 0.85 / len(entries)
    colours = colormaps["Blues"](np.linspace(0.35, 0.95, len(entries)))
    # The steps' short titles suffice only if each step of CNN-Kim's ablation has one row.
    steps = {entry.first.result["ablation"] for entry in entries}
    has_short_titles = models == {"cnnkim"} and len(steps) == len(entries)
    for number, entry in enumerate(entries):
        scores = [scales[m].factor * np.array(entry.scores(m) or [np.nan]) for m in metrics]
        step = ABLATION_TITLES.get(entry.first.result["ablation"], entry.title)
        if entry.budget:
            step += f" ({entry.budget})"
        deviations = [values.std(ddof=1) if len(values) > 1 else 0 for values in scores]
        bars = axes.bar(
            positions + (number - (len(entries) - 1) / 2) * width,
            [values.mean() for values in scores],
            width,
            yerr=deviations if len(entry.runs) > 1 else None,
            color=colours[number],
            label=_label(step if has_short_titles else entry.full_title),
        )
        axes.bar_label(bars, fmt="%.1f" if is_usual else "%.3g", fontsize=7, padding=1)
    titles = [title if is_usual else _with_scale(title, scales[m]) for m, title in metrics.items()]
    axes.set_xticks(positions, titles)
    axes.set(ylabel="Test score (%)" if is_usual else "Test score", title=problem.title)
    axes.margins(y=0.08)
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def scalability(problems: Sequence[Problem], title: str) -> Figure | None:
    """Plot each method's training time against the number of labels.

    The `problems` are one dataset with different values of `label_fraction`.
    """
    limited = {entry.title for problem in problems for entry in problem.scored if entry.budget}
    curves: dict[str, list[tuple[int, float]]] = {}
    for problem in problems:
        for entry in problem.scored:
            if seconds := entry.mean(train_seconds):
                method = f"{entry.title} (with a budget)" if entry.title in limited else entry.title
                curves.setdefault(method, []).append((entry.first.data["labels"], seconds))
    curves = {method: sorted(points) for method, points in curves.items() if len(points) > 1}
    shares = {p.first.data["labels"]: p.label_fraction for p in problems if p.scored}
    return time_curves(title, curves, shares) if curves else None


def time_curves(
    title: str, curves: Mapping[str, Sequence[tuple[int, float]]], shares: Mapping[int, float]
) -> Figure:
    """Plot each method's pairs of labels and seconds. `shares` names each number of labels."""
    figure, axes = _figure(max(3.6, 0.2 * len(curves) + 0.8))
    for number, (method, points) in enumerate(sorted(curves.items(), key=lambda c: -c[1][-1][1])):
        axes.plot(*zip(*points, strict=True), label=_label(method), **_look(number))
    _logarithmic(axes, "x")
    _logarithmic(axes, "y")
    axes.set_xticks(list(shares), [f"{n:,}\n{100 * share:g}%" for n, share in shares.items()])
    axes.set_xticks([], minor=True)
    axes.set(xlabel="Labels, with their documents", ylabel="Training time (s)", title=title)
    axes.grid()
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def by_frequency(problem: Problem, recalls: Recalls) -> Figure | None:
    """Draw a heat map of each method's recall in each band of label frequency."""
    k, sizes, by_entry = recalls
    if len(sizes) < 2:
        return None
    rows = [(entry.full_title, by_band) for entry, by_band in by_entry.items()]
    return heat_map(f"{problem.title}: percent of true labels in the top {k}", list(sizes), rows)


def heat_map(
    title: str, bands: Sequence[str], rows: Sequence[tuple[str, Mapping[str, float]]]
) -> Figure:
    """Draw the recall in each band of label frequency. A row has a title, and recalls by band."""
    values = 100 * np.array([[row.get(band, np.nan) for band in bands] for _, row in rows])
    figure, axes = _figure(0.24 * len(rows) + 1.3)
    axes.imshow(values, cmap="Blues", vmin=0, vmax=100, aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        text = "-" if np.isnan(value) else f"{value:.0f}"
        colour = "white" if value > 60 else "black"
        axes.text(column, row, text, ha="center", va="center", color=colour)
    axes.set_xticks(range(len(bands)), bands)
    axes.set_yticks(range(len(rows)), [_label(method) for method, _ in rows])
    axes.set_xlabel("Training documents of the label")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    figure.suptitle(title, fontsize="large", wrap=True)
    return figure


def _figure(height: float) -> tuple[Figure, Axes]:
    figure = Figure((7.2, height), layout="constrained")
    return figure, figure.subplots()


def _look(number: int) -> dict[str, Any]:
    """Return the colour and the marker for the series with this number."""
    return {"color": colormaps["tab10"](number % 10), "marker": _MARKERS[number % len(_MARKERS)]}


def _with_scale(title: str, scale: Scale) -> str:
    """Return a metric's title with its unit, and with a remark if lower is better."""
    return title + " (%)" * scale.in_percent + ", lower is better" * (scale.sign < 0)


def _label(title: str) -> str:
    """Shorten a title, so that the legend leaves room for the plot."""
    title = title if len(title) < 48 else f"{title[:22]} ... {title[-22:]}"
    # Matplotlib leaves a label out of the legend if it starts with an underscore.
    return f" {title}" if title.startswith("_") else title


def _logarithmic(axes: Axes, which: str) -> None:
    """Make the "x" or "y" axis logarithmic, with more ticks the narrower its range is."""
    getattr(axes, f"set_{which}scale")("log")
    axis, (low, high) = getattr(axes, f"{which}axis"), getattr(axes, f"get_{which}lim")()
    steps = [1.0] if high > 300 * low else [1.0, 2.0, 5.0] if high > 5 * low else np.arange(1.0, 10)
    axis.set_major_locator(LogLocator(subs=steps))  # type: ignore[arg-type]
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.6g}"))
    axis.set_minor_formatter(NullFormatter())
