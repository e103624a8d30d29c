"""This module holds `Study`, which decides what the tables and figures of a set of runs show."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from xmtc.analysis import choices
from xmtc.analysis.choices import Choice
from xmtc.analysis.comparison import Comparison
from xmtc.analysis.figures.canvas import STYLE, Canvas
from xmtc.analysis.figures.kinds import FIGURES
from xmtc.analysis.figures.looks import Looks
from xmtc.analysis.page import Page
from xmtc.analysis.problems import find_problems
from xmtc.analysis.rows import Rows
from xmtc.analysis.runs import Run
from xmtc.analysis.standings import Level
from xmtc.analysis.tables.kinds import TABLES
from xmtc.analysis.tables.notes import too_few_kept
from xmtc.analysis.tables.render import Table
from xmtc.analysis.titles import MODEL_TITLES
from xmtc.errors import require, require_choice

logger = logging.getLogger(__name__)

_COLUMNS = ("dataset", "method", "metric", "mean", "std", "runs", "is_best", "p_value", "budget")
_REFERENCE_COLUMNS = ("difference", "low", "high", "p_reference")
_N_LEADING = 3


class Study:
    """A `Study` compares a set of runs, and makes tables and figures of them.

    Each of `models`, `metrics` and `datasets` is a list of names in the order to show them, or a
    mapping from such names to titles. An empty title keeps the usual one.

    Args:
        runs: The runs, as `load_runs` returns them.
        models: The models to show. By default all are shown.
        metrics: The metrics to show. A built-in one may have any cut-off up to the number of labels
            that a run kept. By default they are P, nDCG and PSP at each cut-off of `metrics.k`,
            without nDCG@1, which equals P@1, and then any custom metrics. The main table then has
            the first three. The overview and the curves use the first.
        datasets: The datasets to show. By default all are shown.
        by: Config keys, such as "model.metric", whose values get rows of their own. Where runs of
            one model differ in other settings, the row shows those that are best on validation.
        holm: If true, p-values get Holm's correction for the number of methods in a column.
        alpha: The significance level of the tests. Intervals have the level 1 - alpha.
        reference: A model's name or a row's title. The differences from that method are shown.
        widths: The widths of a paper's column and of its text in points, which tables and figures
            are made to fit. A paper in one column has one width.
    """

    def __init__(
        self,
        runs: Iterable[Run],
        *,
        models: Choice = None,
        metrics: Choice = None,
        datasets: Choice = None,
        by: Sequence[str] = (),
        holm: bool = False,
        alpha: float = 0.05,
        reference: str | None = None,
        widths: float | Sequence[float] | None = None,
    ) -> None:
        require(0 < alpha < 1, f"alpha must be between 0 and 1, got {alpha!r}")
        self.page = Page.of(widths)
        runs = [run for run in runs if run.is_scored or _has_valid_ablation(run)]
        found = {run.model for run in runs}
        ours = [name for name in MODEL_TITLES if name in found]
        in_order = [*ours, *sorted(found.difference(ours))]
        titles = choices.titles_of("model", models, in_order, MODEL_TITLES)
        places = choices.titles_of("dataset", datasets, sorted({run.dataset for run in runs}))
        runs = [run for run in runs if run.model in titles and run.dataset in places]
        require(runs, "none of the chosen models has a run on any of the chosen datasets")
        choices.require_settings(by, runs)

        # Even by default a metric is computed for every run, if any has measured it.
        asked = choices.as_titles(metrics) or choices.usual_metrics(runs)
        runs = [run.with_scores(asked) for run in runs]
        has_papers = len({run.config["paper"] for run in runs if not run.is_external}) > 1
        problems = find_problems(runs, places, lambda group: Rows(group, titles, by, has_papers))
        shown = choices.metric_titles(metrics, problems)
        self._comparison = Comparison(
            problems,
            titles,
            shown,
            leading=shown if metrics else dict(islice(shown.items(), _N_LEADING)),
            references=choices.references(reference, problems, titles) if reference else {},
            level=Level(alpha, holm),
        )
        self._looks = Looks(titles, [entry for problem in problems for entry in problem.scored])
        for problem in self._comparison.detailed if reference else ():
            if problem not in self._comparison.references:
                logger.warning(
                    f"{problem.title} has no differences, since {reference} has no scores"
                )
        for problem in problems if metrics else ():
            for note in too_few_kept(problem.scored, shown):
                logger.warning(f"{problem.title}: {note}")

    def frame(self) -> pd.DataFrame:
        """Return the test scores, with a row for each dataset, method and metric.

        Besides those three, the columns are:

        - "mean" and "std": the score, not in percent, and its standard deviation over the runs.
        - "runs": the number of runs, one for each seed and split.
        - "is_best": true if no method has a better mean.
        - "p_value": that of the test against the best method, where a test is possible.
        - "budget": "budget: N epochs" if a limit ended a network's training, and otherwise "".

        With a reference, "difference" is the score less the reference's, "low" and "high" are the
        ends of its confidence interval, and "p_reference" is its p-value.
        """
        rows = []
        for problem, verdict in self._comparison.verdicts.items():
            for metric, by_entry in verdict.standings.items():
                for entry, standing in by_entry.items():
                    values = pd.Series(entry.scores(metric))
                    summary = values.mean(), values.std(), len(values), *standing, entry.budget
                    difference = verdict.differences.get(metric, {}).get(entry, (None,) * 4)
                    rows.append([problem.title, entry.title, metric, *summary, *difference])
        frame = pd.DataFrame(rows, columns=[*_COLUMNS, *_REFERENCE_COLUMNS])
        return frame if self._comparison.references else frame[list(_COLUMNS)]

    def tables(self, *kinds: str) -> dict[str, Table]:
        """Return tables under the names that their files have in a report, such as "scores-tib".

        Args:
            *kinds: The kinds of table, such as "main" or "scores", which docs/reports.md lists. By
                default it makes all. A kind that the runs give no material for is left out.
        """
        return {
            name: replace(table, name=name, page=self.page)
            for make in _chosen(kinds, TABLES)
            for name, table in make(self._comparison)
        }

    def figures(self, *kinds: str, columns: int | None = None) -> dict[str, Figure]:
        """Return figures under the names that their files have in a report, such as "time-tib".

        A figure's label, from `get_label`, is a caption for it.

        Args:
            *kinds: The kinds of figure, such as "time" or "learning", which docs/reports.md lists.
                By default it draws all. A kind that the runs give no material for is left out.
            columns: 1 or 2 makes every figure as wide as so many columns of a paper. By default a
                heat map or a figure of several datasets takes two, and any other takes one.
        """
        require(columns in (None, 1, 2), f"a figure takes 1 or 2 columns, got {columns!r}")
        canvas = Canvas(self.page, columns, self._looks)
        with matplotlib.rc_context(STYLE):
            drawn = (
                each for draw in _chosen(kinds, FIGURES) for each in draw(self._comparison, canvas)
            )
            return {name: figure for name, figure in drawn if figure}


def _has_valid_ablation(run: Run) -> bool:
    """Tell whether the run's model has the run's ablation.

    A grid pairs every model with every ablation. The pairs that do not exist deserve no row.
    """
    return run.result["ablation"] in ("none", *run.config["model"].get("ablations", ()))


def _chosen(kinds: Sequence[str], makers: Mapping[str, Any]) -> list[Any]:
    """Return the function that makes each of these kinds, or those of all."""
    for kind in kinds:
        require_choice("the kind", kind, list(makers))
    return [makers[kind] for kind in kinds or makers]
