"""This module holds `Study`, which decides what the tables and figures of a set of runs show."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from xmtc.analysis import figures
from xmtc.analysis.entries import find_entries
from xmtc.analysis.problems import Problem, find_problems, hidden_labels_suffix
from xmtc.analysis.runs import Run
from xmtc.analysis.significance import standings
from xmtc.analysis.tables import costs, examples, scores
from xmtc.analysis.tables.frequency import Recalls, frequency_table
from xmtc.analysis.tables.overview import overview_table
from xmtc.analysis.tables.render import Table
from xmtc.analysis.titles import MODEL_TITLES
from xmtc.errors import SettingError, require, require_choice
from xmtc.runs.result import definition_of
from xmtc.support.settings import flatten
from xmtc_baselines.checks import suggestion

Choice = Sequence[str] | Mapping[str, str] | None

_TABLE_KINDS = (
    "data",
    "overview",
    "scores",
    "times",
    "costs",
    "scalability",
    "frequency",
    "examples",
)
_FIGURE_KINDS = ("time", "ablation", "scalability", "frequency")
_COLUMNS = ("dataset", "method", "metric", "mean", "std", "runs", "is_best", "p_value", "budget")
_N_EXAMPLES = 5


class Study:
    """A `Study` compares a set of runs, and makes tables and figures of them.

    Each of `models`, `metrics` and `datasets` is a list of names in the order to show them, or a
    mapping from such names to titles. An empty title keeps the usual one.

    Args:
        runs: The runs, as `load_runs` returns them.
        models: The models to show. By default all are shown.
        metrics: The metrics to show. By default they are P, nDCG and PSP at each cut-off, without
            nDCG@1, which equals P@1, and then any custom metrics. The overview and the figures of
            time use the first.
        datasets: The datasets to show. By default all are shown.
        by: Config keys, such as "model.metric", whose values get rows of their own. Where runs of
            one model differ in other settings, the row shows those that are best on validation.
        holm: If true, p-values get Holm's correction for the number of methods in a column.
        alpha: The significance level of the t-tests.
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
    ) -> None:
        require(0 < alpha < 1, f"alpha must be between 0 and 1, got {alpha!r}")
        self._holm, self._alpha = holm, alpha
        runs = [run for run in runs if run.is_scored or _has_valid_ablation(run)]
        found = {run.model for run in runs}
        ours = [name for name in MODEL_TITLES if name in found]
        in_order = [*ours, *sorted(found.difference(ours))]
        model_titles = _titles("model", models, in_order, MODEL_TITLES)
        self._datasets = _titles("dataset", datasets, sorted({run.dataset for run in runs}))
        runs = [run for run in runs if run.model in model_titles and run.dataset in self._datasets]
        require(runs, "none of the chosen models has a run on any of the chosen datasets")
        _require_settings(by, runs)

        self._problems = find_problems(runs, self._datasets)
        papers = {run.config["paper"] for run in runs if not run.is_external}
        for problem in self._problems:
            problem.entries = find_entries(problem.runs, model_titles, by, len(papers) > 1)
        measured = list(dict.fromkeys(name for run in runs for name in run.result["metrics"]))
        usual = [*_default_metrics(measured), *_custom_metrics(self._problems)]
        self._metrics = _titles("metric", metrics or usual, measured)
        self._standings = {
            problem: {name: standings(problem.entries, name, holm) for name in self._metrics}
            for problem in self._problems
        }
        self._keys = _file_names(self._problems)
        # Where a dataset was run with several shares of its labels, the smaller shares serve the
        # scalability curves. They get no examples or figures, and the page folds their tables.
        self._minor = {
            problem
            for _, shares in self._shares()
            for problem in [share for share in shares if share.scored][:-1]
        }
        self._detailed = [p for p in self._problems if p.scored and p not in self._minor]
        self._fully_labelled = [p for p in self._detailed if not p.first.config["missing_labels"]]

    def frame(self) -> pd.DataFrame:
        """Return the test scores, with a row for each dataset, method and metric.

        Besides those three, the columns are:

        - "mean" and "std": the score, not in percent, and its standard deviation over the runs.
        - "runs": the number of runs, one for each seed and split.
        - "is_best": true if no method has a better mean.
        - "p_value": that of the paired t-test against the best method, where a test is possible.
        - "budget": "budget: N epochs" if a limit ended a network's training, and otherwise "".
        """
        rows = []
        for problem, by_metric in self._standings.items():
            for metric, by_entry in by_metric.items():
                for entry, standing in by_entry.items():
                    values = pd.Series(entry.scores(metric))
                    summary = values.mean(), values.std(), len(values)
                    rows.append(
                        [problem.title, entry.title, metric, *summary, *standing, entry.budget]
                    )
        return pd.DataFrame(rows, columns=_COLUMNS)

    def tables(self, *kinds: str) -> dict[str, Table]:
        """Return tables under the names that their files have in a report, such as "scores-tib".

        Args:
            *kinds: Any of "data", "overview", "scores", "times", "costs", "scalability",
                "frequency" and "examples", which docs/reports.md describes. By default it makes
                all. A kind that the runs give no material for is left out.
        """
        found: dict[str, Table] = {}
        for kind in _chosen_kinds(kinds, _TABLE_KINDS):
            found |= self._tables(kind)
        return found

    def figures(self, *kinds: str) -> dict[str, Figure]:
        """Return figures under the names that their files have in a report, such as "time-tib".

        Args:
            *kinds: Any of "time", "ablation", "scalability" and "frequency", which docs/reports.md
                describes. By default it draws all. A kind that the runs give no material for is
                left out.
        """
        found: dict[str, Figure] = {}
        with matplotlib.rc_context(figures.STYLE):
            for kind in _chosen_kinds(kinds, _FIGURE_KINDS):
                found |= {f"{kind}-{key}": f for key, f in self._figures(kind).items() if f}
        return found

    def _tables(self, kind: str) -> dict[str, Table]:
        keys = self._keys
        match kind:
            case "data":
                return {"data": examples.data_table(self._problems)}
            case "overview":
                return self._overview()
            case "scores":
                return self._each(kind, self._score_table)
            case "times":
                return self._times()
            case "costs":
                return self._each(kind, lambda p: costs.cost_table(p) if p.scored else None)
            case "scalability":
                return self._scalability()
            case "frequency":
                return {
                    f"frequency-{keys[problem]}": frequency_table(problem, recalls)
                    for problem, recalls in self._recalls.items()
                }
        return {
            f"examples-{keys[problem]}-{number}": table
            for problem in self._detailed
            for number, table in enumerate(examples.example_tables(problem, _N_EXAMPLES), 1)
        }

    def _each(self, kind: str, make: Callable[[Problem], Table | None]) -> dict[str, Table]:
        """Return the table that `make` builds for each problem, by its name in the report."""
        return {
            f"{kind}-{self._keys[problem]}": replace(table, is_detail=problem in self._minor)
            for problem in self._problems
            if (table := make(problem))
        }

    def _score_table(self, problem: Problem) -> Table:
        by_metric = self._standings[problem]
        return scores.score_table(problem, self._metrics, by_metric, self._alpha, self._holm)

    def _overview(self) -> dict[str, Table]:
        if len(self._fully_labelled) < 2 or not self._metrics:
            return {}
        metric, title = next(iter(self._metrics.items()))
        by_problem = {problem: self._standings[problem][metric] for problem in self._fully_labelled}
        return {"overview": overview_table(by_problem, metric, title, self._alpha, self._holm)}

    def _times(self) -> dict[str, Table]:
        if len(columns := {problem: problem.title for problem in self._fully_labelled}) < 2:
            return {}
        return {
            "times-train": costs.costs_across("Seconds to train", columns, costs.train_seconds),
            "times-test": costs.costs_across("Seconds to test", columns, costs.test_seconds),
        }

    def _scalability(self) -> dict[str, Table]:
        kinds = [
            ("train", "seconds to train", costs.train_seconds),
            ("memory", "peak MiB", costs.peak_mebibytes),
        ]
        return {
            f"scalability-{name}-{self._keys[shares[-1]]}": costs.scalability_table(
                shares, f"{title}: {unit}, by the share of the labels", cost
            )
            for title, shares in self._shares()
            for name, unit, cost in kinds
        }

    def _figures(self, kind: str) -> dict[str, Figure | None]:
        keys, metrics = self._keys, list(self._metrics.items())
        match kind:
            case "time":
                return {
                    keys[p]: figures.accuracy_against_time(p, *metrics[0]) for p in self._detailed
                }
            case "ablation":
                return {keys[p]: figures.ablation(p, dict(metrics[:3])) for p in self._detailed}
            case "frequency":
                return {
                    keys[problem]: figures.by_frequency(problem, recalls)
                    for problem, recalls in self._recalls.items()
                }
        return {
            keys[shares[-1]]: figures.scalability(shares, title) for title, shares in self._shares()
        }

    @cached_property
    def _recalls(self) -> dict[Problem, Recalls]:
        return {problem: Recalls.of(problem) for problem in self._detailed}

    def _shares(self) -> list[tuple[str, list[Problem]]]:
        """Return each dataset that was run with several values of `label_fraction`.

        It comes as its title and its problems, from the smallest share of labels to the largest.
        """
        families: dict[tuple[str, str], list[Problem]] = {}
        for problem in sorted(self._problems, key=lambda problem: problem.label_fraction):
            title = self._datasets[problem.first.dataset] + hidden_labels_suffix(problem.first)
            families.setdefault((title, problem.first.files), []).append(problem)
        return [
            (title, shares)
            for (title, _), shares in families.items()
            if len({problem.label_fraction for problem in shares if problem.scored}) > 1
        ]


def _has_valid_ablation(run: Run) -> bool:
    """Tell whether the run's model has the run's ablation.

    A grid pairs every model with every ablation. The pairs that do not exist deserve no row.
    """
    return run.result["ablation"] in ("none", *run.config["model"].get("ablations", ()))


def _default_metrics(measured: list[str]) -> list[str]:
    """Return P, nDCG and PSP at each measured cut-off, except nDCG@1, which equals P@1."""
    usual = [
        name for name in measured if re.fullmatch(r"(P|nDCG|PSP)@\d+", name) and name != "nDCG@1"
    ]
    return sorted(usual, key=lambda n: (["P", "nDCG", "PSP"].index(n.split("@")[0]), len(n), n))


def _custom_metrics(problems: Sequence[Problem]) -> list[str]:
    """Return the custom metrics that any row has, by name and then by cut-off."""
    results = [run.result for p in problems for entry in p.scored for run in entry.runs]
    found = {name for each in results for name in each["metrics"] if definition_of(name, each)}
    return sorted(found, key=lambda name: (name.split("@")[0], len(name), name))


def _titles(
    what: str, choice: Choice, found: list[str], defaults: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Return the title of each chosen name, and refuse a name that is not among those `found`."""
    choice = [choice] if isinstance(choice, str) else choice
    given = choice if isinstance(choice, Mapping) else dict.fromkeys(choice or found, "")
    for name in given:
        if name not in found:
            listed, hint = ", ".join(found) or "none", suggestion(name, found)
            raise SettingError(f"the runs have no {what} {name}; they have {listed}{hint}")
    return {name: title or (defaults or {}).get(name, name) for name, title in given.items()}


def _require_settings(keys: Sequence[str], runs: Sequence[Run]) -> None:
    """Refuse a config key for which no run has a value."""
    known = {key: None for run in runs for key, value in flatten(run.config) if value is not None}
    for key in keys:
        if key not in known:
            raise SettingError(f"no run has a setting {key}{suggestion(key, known)}")


def _chosen_kinds(kinds: Sequence[str], known: Sequence[str]) -> Sequence[str]:
    for kind in kinds:
        require_choice("the kind", kind, known)
    return kinds or known


def _file_names(problems: Sequence[Problem]) -> dict[Problem, str]:
    """Return a distinct name for each problem, which is safe as part of a file's name."""
    keys: dict[Problem, str] = {}
    for problem in problems:
        key, config = problem.first.dataset, problem.first.config
        if problem.label_fraction != 1:
            key += f"-labels-{config['label_fraction']}"
        if config["missing_labels"]:
            key += f"-missing-{config['missing_labels']}"
        key = re.sub(r"[^a-z0-9-]+", "_", key.lower())
        keys[problem] = f"{key}-{len(keys) + 1}" if key in keys.values() else key
    return keys
