"""These functions draw the figures of time. Each returns None if it has too little to draw."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from xmtc.analysis.entries import Entry
from xmtc.analysis.figures.canvas import Canvas, add_legend, logarithmic, set_score_label
from xmtc.analysis.problems import Problem
from xmtc.analysis.tables.costs import train_seconds

_MARKERS_ON_A_LINE = 8
# A method is its model's name and its own title.
Timings = Mapping[tuple[str, str], Sequence[tuple[int, float]]]


def accuracy_against_time(
    canvas: Canvas, problem: Problem, metric: str, title: str
) -> Figure | None:
    """Plot each method's score against its training time. `title` is that of the metric."""
    scale = problem.scale(metric)
    points = [
        (seconds, scale.factor * score, entry)
        for entry in _contenders(problem)
        if (seconds := entry.mean(train_seconds)) and (score := entry.score(metric)) is not None
    ]
    if len(points) < 2:
        return None
    caption = f"Test {title} on {problem.title}, against the time to train."
    figure, [axes] = canvas.panels(caption, [problem.title])
    looks = {}
    for seconds, score, entry in sorted(points, key=lambda point: -scale.sign * point[1]):
        looks[entry.full_title] = canvas.looks.of(entry.first.model, entry.title, has_line=False)
        axes.plot(seconds, score, label=entry.full_title, **looks[entry.full_title])
    logarithmic(axes, "x")
    axes.set_xlabel("Training time (s)")
    set_score_label(axes, title, scale)
    add_legend(figure, looks)
    return figure


def validation_against_time(
    canvas: Canvas, problem: Problem, metric: str, title: str
) -> Figure | None:
    """Plot the validation score of each method as it trained, for its run with the lowest seed.

    Where no run has `metric` on validation, the first metric that they have there is plotted.
    """
    runs = {e: min(e.runs, key=lambda run: run.config["seed"]) for e in _contenders(problem)}
    stepwise = [points for run in runs.values() if (points := run.result.get("history", []))[1:]]
    if not stepwise:
        return None
    if not any(metric in points[0] for points in stepwise):
        metric = title = min((key for key in stepwise[0][0] if key.startswith("P@")), key=len)
    caption = f"Validation {title} on {problem.title} during training, for one seed."
    figure, [axes] = canvas.panels(caption, [problem.title])
    scale, looks = problem.scale(metric), {}
    for entry, run in runs.items():
        history, seconds = run.result.get("history", []), run.result["seconds"]
        end = {
            "seconds": seconds.get("train", 0) - seconds.get("refit", 0),
            **run.result["val_metrics"],
        }
        points = [
            p for p in (history if history[1:] else [end]) if metric in p and p["seconds"] > 0
        ]
        if points:
            x, y = np.array([(p["seconds"], scale.factor * p[metric]) for p in points]).T
            look = canvas.looks.of(run.model, entry.title, has_line=len(points) > 1)
            looks[entry.full_title], step = look, -(-len(points) // _MARKERS_ON_A_LINE)
            axes.plot(x, y, label=entry.full_title, markevery=((len(x) - 1) % step, step), **look)
    logarithmic(axes, "x")
    axes.set_xlabel("Training time (s)")
    set_score_label(axes, f"Validation {title}", scale)
    add_legend(figure, looks)
    return figure


def scalability(canvas: Canvas, problems: Sequence[Problem]) -> Figure | None:
    """Plot each method's training time against the number of labels.

    The `problems` are one dataset with different values of `label_fraction`.
    """
    curves: dict[tuple[str, str], list[tuple[int, float]]] = {}
    for entry in (entry for problem in problems for entry in problem.scored):
        if seconds := entry.mean(train_seconds):
            method = entry.first.model, entry.title
            curves.setdefault(method, []).append((entry.first.data["labels"], seconds))
    if not (curves := {method: sorted(points) for method, points in curves.items() if points[1:]}):
        return None
    limited = {entry.title for problem in problems for entry in problem.scored if entry.budget}
    shares = {p.first.data["labels"]: p.share("label_fraction") for p in problems if p.scored}
    title = problems[0].title_without("label_fraction")
    return time_curves(canvas, title, curves, shares, limited)


def time_curves(
    canvas: Canvas,
    title: str,
    curves: Timings,
    shares: Mapping[int, float],
    limited: Collection[str] = (),
) -> Figure:
    """Plot each method's pairs of labels and seconds.

    `shares` names each number of labels, and `limited` has the titles of methods with a budget.
    """
    caption = f"The time to train on {title}, against the number of labels."
    figure, [axes] = canvas.panels(caption, [title])
    looks = {}
    for (model, method), points in sorted(curves.items(), key=lambda curve: -curve[1][-1][1]):
        label = f"{method} (with a budget)" if method in limited else method
        looks[label] = canvas.looks.of(model, method)
        axes.plot(*zip(*points, strict=True), label=label, **looks[label])
    logarithmic(axes, "x")
    logarithmic(axes, "y")
    axes.set_xticks(list(shares), [f"{n:,}\n{100 * share:g}%" for n, share in shares.items()])
    axes.set_xticks([], minor=True)
    axes.set(xlabel="Labels, with their documents", ylabel="Training time (s)")
    add_legend(figure, looks)
    return figure


def _contenders(problem: Problem) -> list[Entry]:
    """Leave out the popularity baseline if two others remain. It would squeeze them together."""
    others = [entry for entry in problem.scored if entry.first.model != "popularity"]
    return others if len(others) > 1 else problem.scored
