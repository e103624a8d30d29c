"""A set of runs, and the choices about how to show them."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from xmtc.analysis import figures
from xmtc.analysis import titles as names
from xmtc.analysis.entries import Problem, find_entries, find_problems, hidden_labels
from xmtc.analysis.runs import Run
from xmtc.analysis.significance import standings
from xmtc.analysis.tables import costs, scores
from xmtc.analysis.tables import examples as details
from xmtc.analysis.tables.frequency import Recalls, frequency_table
from xmtc.analysis.tables.overview import overview_table
from xmtc.analysis.tables.render import Table
from xmtc.errors import require

Choice = Sequence[str] | Mapping[str, str] | None

_TABLE_KINDS = ["data", "overview", "scores", "times", "costs", "scalability", "frequency"]
_TABLE_KINDS += ["examples"]
_FIGURE_KINDS = ("time", "ablation", "scalability", "frequency")
_N_EXAMPLES = 5


class Study:
    """
    Args:
        models, metrics, datasets: Which to show, in order; as a mapping, also under which titles.
        by: Keys such as "model.metric", whose values get rows of their own. Among other settings of
            one model, validation chooses.
        holm: Whether p-values are corrected for the number of methods in a column.
        alpha: The level of significance.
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
        runs = [run for run in runs if run.is_scored or _is_meaningful(run)]
        found = {run.model for run in runs}
        in_order = [
            *(name for name in names.MODELS if name in found),
            *sorted(found - {*names.MODELS}),
        ]
        model_titles = _titles("model", models, in_order, names.MODELS)
        self._datasets = _titles("dataset", datasets, sorted({run.dataset for run in runs}))
        runs = [run for run in runs if run.model in model_titles and run.dataset in self._datasets]
        require(runs, "no run is of both a chosen model and a chosen dataset")
        for key in by:
            require(
                any(run.setting(key) is not None for run in runs), f"no run has a setting {key}"
            )
        measured = list(dict.fromkeys(name for run in runs for name in run.result["metrics"]))
        self._metrics = _titles("metric", metrics or _usual(measured), measured)

        self._problems = find_problems(runs, self._datasets)
        for problem in self._problems:
            problem.entries = find_entries(problem.runs, model_titles, by)
        self._standings = {
            problem: {name: standings(problem.entries, name, holm) for name in self._metrics}
            for problem in self._problems
        }
        self._keys = _file_names(self._problems)
        # The smaller shares of a label set are there for the curves, and get no details.
        self._minor = {p for _, own in self._shares() for p in [p for p in own if p.scored][:-1]}
        self._detailed = [p for p in self._problems if p.scored and p not in self._minor]
        self._plain = [p for p in self._detailed if not p.first.config["missing_labels"]]

    def frame(self) -> pd.DataFrame:
        """A row for each dataset, method and metric, with scores from 0 to 1."""
        columns = ["dataset", "method", "metric", "mean", "std", "runs", "is_best", "p_value"]
        columns += ["budget"]
        rows = []
        for problem, by_metric in self._standings.items():
            for metric, own in by_metric.items():
                for entry, standing in own.items():
                    values = pd.Series(entry.scores(metric))
                    summary = values.mean(), values.std(), len(values)
                    rows.append(
                        [problem.title, entry.title, metric, *summary, *standing, entry.budget]
                    )
        return pd.DataFrame(rows, columns=columns)

    def tables(self, *kinds: str) -> dict[str, Table]:
        """By file name.

        The kinds are data, overview, scores, times, costs, scalability, frequency and examples.
        """
        found: dict[str, Table] = {}
        for kind in _known(kinds, _TABLE_KINDS):
            found |= self._tables(kind)
        return found

    def figures(self, *kinds: str) -> dict[str, Figure]:
        """By file name. The kinds are time, ablation, scalability and frequency."""
        found: dict[str, Figure] = {}
        with matplotlib.rc_context(figures.STYLE):
            for kind in _known(kinds, _FIGURE_KINDS):
                found |= {f"{kind}-{key}": f for key, f in self._figures(kind).items() if f}
        return found

    def _tables(self, kind: str) -> dict[str, Table]:
        keys = self._keys
        match kind:
            case "data":
                return {"data": details.data_table(self._problems)}
            case "overview":
                return self._overview()
            case "scores":
                test, own = (self._alpha, self._holm), self._standings
                return self._each(
                    kind, lambda p: scores.score_table(p, self._metrics, own[p], *test)
                )
            case "times":
                return self._times()
            case "costs":
                return self._each(kind, lambda p: costs.cost_table(p) if p.scored else None)
            case "scalability":
                return self._scalability()
            case "frequency":
                recalls = self._recalls.items()
                return {f"frequency-{keys[p]}": frequency_table(p, own) for p, own in recalls}
        return {
            f"examples-{keys[problem]}-{number}": table
            for problem in self._detailed
            for number, table in enumerate(details.example_tables(problem, _N_EXAMPLES), 1)
        }

    def _each(self, kind: str, make: Callable[[Problem], Table | None]) -> dict[str, Table]:
        return {
            f"{kind}-{self._keys[problem]}": replace(table, is_detail=problem in self._minor)
            for problem in self._problems
            if (table := make(problem))
        }

    def _overview(self) -> dict[str, Table]:
        if len(self._plain) < 2 or not self._metrics:
            return {}
        metric, title = next(iter(self._metrics.items()))
        by_problem = {problem: self._standings[problem][metric] for problem in self._plain}
        return {"overview": overview_table(by_problem, metric, title, self._alpha, self._holm)}

    def _times(self) -> dict[str, Table]:
        if len(columns := {problem: problem.title for problem in self._plain}) < 2:
            return {}
        return {
            "times-train": costs.costs_across("Seconds to train", columns, costs.train_seconds),
            "times-test": costs.costs_across("Seconds to test", columns, costs.test_seconds),
        }

    def _scalability(self) -> dict[str, Table]:
        kinds = [("train", "seconds to train", costs.train_seconds)]
        kinds += [("memory", "peak MiB", costs.peak_mebibytes)]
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
                return {keys[p]: figures.by_frequency(p, own) for p, own in self._recalls.items()}
        return {keys[own[-1]]: figures.scalability(own, title) for title, own in self._shares()}

    @cached_property
    def _recalls(self) -> dict[Problem, Recalls]:
        return {problem: Recalls.of(problem) for problem in self._detailed}

    def _shares(self) -> list[tuple[str, list[Problem]]]:
        """The datasets that were run with several shares of their labels, from small to large."""
        families: dict[tuple[str, str], list[Problem]] = {}
        for problem in sorted(self._problems, key=lambda problem: problem.label_fraction):
            title = self._datasets[problem.first.dataset] + hidden_labels(problem.first)
            families.setdefault((title, problem.first.files), []).append(problem)
        return [
            (title, own)
            for (title, _), own in families.items()
            if len({problem.label_fraction for problem in own if problem.scored}) > 1
        ]


def _is_meaningful(run: Run) -> bool:
    """A grid of models and ablations holds pairs that do not exist."""
    return run.result["ablation"] in ("none", *run.config["model"].get("ablations", ()))


def _usual(measured: list[str]) -> list[str]:
    """nDCG@1 is P@1."""
    usual = [
        name for name in measured if re.fullmatch(r"(P|nDCG|PSP)@\d+", name) and name != "nDCG@1"
    ]
    return sorted(usual, key=lambda n: (["P", "nDCG", "PSP"].index(n.split("@")[0]), len(n), n))


def _titles(
    what: str, choice: Choice, found: list[str], defaults: Mapping[str, str] | None = None
) -> dict[str, str]:
    choice = [choice] if isinstance(choice, str) else choice
    given = choice if isinstance(choice, Mapping) else dict.fromkeys(choice or found, "")
    absent = ", ".join(name for name in given if name not in found)
    require(not absent, f"the runs have no {what} {absent}; they have {', '.join(found)}")
    return {name: title or (defaults or {}).get(name, name) for name, title in given.items()}


def _known(kinds: Sequence[str], known: Sequence[str]) -> Sequence[str]:
    require(set(kinds) <= set(known), f"the kinds are {', '.join(known)}; got {', '.join(kinds)}")
    return kinds or known


def _file_names(problems: Sequence[Problem]) -> dict[Problem, str]:
    keys: dict[Problem, str] = {}
    for problem in problems:
        config = problem.first.config
        key = problem.first.dataset
        key += f"-labels-{config['label_fraction']}" * problem.is_share
        key += f"-missing-{config['missing_labels']}" * bool(config["missing_labels"])
        key = re.sub(r"[^a-z0-9-]+", "_", key.lower())
        keys[problem] = f"{key}-{len(keys) + 1}" if key in keys.values() else key
    return keys
