"""This module lists the kinds of figure. Each kind's function yields its figures, with their names.

In place of a figure that the runs give too little for, it yields None.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from matplotlib.figure import Figure

from xmtc.analysis.comparison import Comparison
from xmtc.analysis.figures import frequency, scores, times
from xmtc.analysis.figures.canvas import Canvas
from xmtc.analysis.problems import families

Named = Iterator[tuple[str, Figure | None]]

_N_ABLATION_METRICS = 3


def _against_time(
    kind: str, draw: Callable[..., Figure | None], study: Comparison, canvas: Canvas
) -> Named:
    for problem in study.detailed:
        yield f"{kind}-{study.names[problem]}", draw(canvas, problem, *study.first_metric)


def _ablation(study: Comparison, canvas: Canvas) -> Named:
    metrics = dict(islice(study.metrics.items(), _N_ABLATION_METRICS))
    for problem in study.detailed:
        yield f"ablation-{study.names[problem]}", scores.ablation(canvas, problem, metrics)


def _curves(kind: str, study: Comparison, canvas: Canvas) -> Named:
    for name, curves in study.curves_of(kind).items():
        yield name, scores.against_setting(canvas, curves, study.first_metric[1])


def _scalability(study: Comparison, canvas: Canvas) -> Named:
    for shares in families(study.problems, "label_fraction"):
        yield f"scalability-{study.names[shares[-1]]}", times.scalability(canvas, shares)


def _frequency(study: Comparison, canvas: Canvas) -> Named:
    for problem, recalls in study.recalls.items():
        yield f"frequency-{study.names[problem]}", frequency.by_frequency(canvas, problem, recalls)


FIGURES: dict[str, Callable[[Comparison, Canvas], Named]] = {
    "time": partial(_against_time, "time", times.accuracy_against_time),
    "ablation": _ablation,
    "sensitivity": partial(_curves, "sensitivity"),
    "learning": partial(_curves, "learning"),
    "validation": partial(_against_time, "validation", times.validation_against_time),
    "scalability": _scalability,
    "frequency": _frequency,
}
