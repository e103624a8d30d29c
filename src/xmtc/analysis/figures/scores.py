"""These functions draw test scores against the steps of an ablation, or against a setting."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from xmtc.analysis.curves import Curves
from xmtc.analysis.figures.canvas import (
    INCH,
    Canvas,
    add_legend,
    logarithmic,
    plot_with_spread,
    set_score_label,
    with_scale,
    wrapped,
)
from xmtc.analysis.problems import Problem
from xmtc.analysis.titles import ABLATION_TITLES, MODEL_TITLES

_SPREAD = " Bars show one standard deviation over the runs."
_ABLATION_HEIGHT = 125
_MOST_TICKS = 5  # With up to so many values, a curve has a tick at each.
_WIDE_RANGE = 15  # Values that span a larger factor get a logarithmic axis.


def ablation(canvas: Canvas, problem: Problem, metrics: Mapping[str, str]) -> Figure | None:
    """Plot each step of the ablations, in a panel for each metric. `metrics` gives their titles."""
    if not (entries := [entry for each in problem.ablations.values() for entry in each]):
        return None
    caption = (
        f"Ablation on {problem.title}.{_SPREAD * any(entry.runs[1:] != [] for entry in entries)}"
    )
    figure = canvas.figure(caption, _ABLATION_HEIGHT)
    # The steps' short titles suffice only if each step of CNN-Kim's ablation has one row.
    steps = [entry.first.result["ablation"] for entry in entries]
    are_kims = all(entry.title.startswith(MODEL_TITLES["cnnkim"]) for entry in entries)
    has_short_titles = are_kims and len(set(steps)) == len(steps)
    looks = {}
    for entry, step in zip(entries, steps, strict=True):
        title = ABLATION_TITLES.get(step, entry.title) if has_short_titles else entry.title
        label = f"{title} ({entry.budget})" if entry.budget else title
        looks[label] = canvas.looks.of(entry.first.model, entry.title, has_line=False)
    width = figure.get_figwidth() * INCH
    for axes, (metric, title) in zip(
        figure.subplots(1, len(metrics), squeeze=False)[0], metrics.items(), strict=True
    ):
        scale = problem.scale(metric)
        for at, (entry, look) in enumerate(zip(entries, looks.values(), strict=False)):
            if scores := entry.scores(metric):
                plot_with_spread(axes, [at], [scale.factor * np.array(scores)], look)
        axes.set(xticks=[], xlim=(-0.7, len(entries) - 0.3))
        axes.set_xlabel(wrapped(with_scale(title, scale), width / len(metrics) - 25))
        axes.margins(y=0.1)
        axes.grid(axis="y")
    figure.suptitle(wrapped(problem.title, width - 20))
    add_legend(figure, looks)
    return figure


def against_setting(canvas: Canvas, curves: Curves, metric: str) -> Figure:
    """Plot each method's score against a setting, in a panel for each dataset."""
    lines = [line for panel in curves.panels for line in panel.lines]
    caption = f"Test {metric} against {curves.subject}.{_SPREAD * curves.has_spread}"
    caption = " ".join([caption, *curves.notes])
    figure, panels = canvas.panels(caption, [panel.title for panel in curves.panels])
    places = curves.values if curves.is_numeric else {v: at for at, v in enumerate(curves.values)}
    looks = {
        line.title: canvas.looks.of(line.model, line.title, curves.is_numeric) for line in lines
    }
    for axes, (_, scale, own) in zip(panels, curves.panels, strict=True):
        for line in own:
            values = [value for value in places if value in line.points]
            scores = [scale.factor * np.array(line.points[value]) for value in values]
            look = looks[line.title] | {"label": line.title}
            plot_with_spread(axes, [places[value] for value in values], scores, look)
        _mark_values(axes, curves, list(places.values()))
        axes.set_xlabel(curves.axis)
        if (cell := axes.get_subplotspec()) and cell.is_first_col():
            set_score_label(axes, metric, scale)
    add_legend(figure, looks)
    return figure


def _mark_values(axes: Axes, curves: Curves, places: list[float]) -> None:
    """Give the x axis the scale and the ticks that suit a setting's values."""
    if not curves.is_numeric:
        axes.set_xticks(
            places, [wrapped(text, 0) for text in curves.labels], rotation=30, ha="right"
        )
        axes.set_xlim(-0.5, len(places) - 0.5)
        return
    spaced = np.array(places, float)
    if places[0] > 0 and places[-1] > (8 if curves.is_share else _WIDE_RANGE) * places[0]:
        logarithmic(axes, "x")
        spaced = np.log(spaced)
    if len(places) <= _MOST_TICKS and np.diff(spaced).min() > 0.14 * np.ptp(spaced):
        axes.set_xticks(places, curves.labels)
        axes.set_xticks([], minor=True)
    elif curves.is_share:
        axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
