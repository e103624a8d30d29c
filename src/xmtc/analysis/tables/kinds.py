"""This module lists the kinds of table. Each has a function that yields its tables by name."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from xmtc.analysis.comparison import Comparison, file_names
from xmtc.analysis.problems import Problem, families
from xmtc.analysis.tables import across, costs, examples, tuning
from xmtc.analysis.tables.curves import curve_table
from xmtc.analysis.tables.differences import difference_table
from xmtc.analysis.tables.frequency import frequency_table
from xmtc.analysis.tables.render import Table
from xmtc.analysis.tables.scores import score_table

Named = Iterator[tuple[str, Table]]

_N_EXAMPLES = 5


def _data(study: Comparison) -> Named:
    # A learning curve's smaller shares have the statistics of the whole, but for their size.
    shown = [p for p in study.problems if p not in study.minor or p.share("train_fraction") == 1]
    yield "data", examples.data_table(shown)


def _main(study: Comparison) -> Named:
    if not (study.detailed and study.leading):
        return
    shown = {problem: problem.unablated for problem in study.detailed}
    standings = {problem: study.verdicts[problem].unablated for problem in shown}
    table = across.paper_table("Test scores", shown, standings, study.leading, study.level)
    models = {entry.first.model for entries in shown.values() for entry in entries}
    others = {e.first.model for problem in study.minor for e in problem.scored} - models
    if titles := ", ".join(title for model, title in study.models.items() if model in others):
        table = replace(table, notes=[*table.notes, f"Run only on smaller shares: {titles}."])
    yield "main", table


def _overview(study: Comparison) -> Named:
    if len(study.fully_labelled) > 1 and study.metrics:
        standings = {problem: study.verdicts[problem].standings for problem in study.fully_labelled}
        yield "overview", across.overview_table(standings, *study.first_metric, study.level)


def _scores(study: Comparison) -> Named:
    def make(problem: Problem) -> Table:
        return score_table(problem, study.metrics, study.verdicts[problem].standings, study.level)

    return _each("scores", make, study)


def _differences(study: Comparison) -> Named:
    def make(problem: Problem) -> Table | None:
        if problem not in study.references or len(problem.scored) < 2:
            return None
        reference, differences = study.references[problem], study.verdicts[problem].differences
        return difference_table(problem, reference, study.leading, differences, study.level)

    return _each("differences", make, study)


def _ablation(study: Comparison) -> Named:
    models = list({model: None for problem in study.detailed for model in problem.ablations})
    for model, name in zip(models, file_names(models), strict=True):
        shown = {p: p.ablations[model] for p in study.detailed if model in p.ablations}
        standings = {problem: study.verdicts[problem].ablations[model] for problem in shown}
        title = f"Ablation of {study.models[model]}: test scores"
        yield (
            f"ablation-{name}",
            across.paper_table(title, shown, standings, study.leading, study.level),
        )


def _curves(kind: str, study: Comparison) -> Named:
    for name, curves in study.curves_of(kind).items():
        yield name, curve_table(curves, study.first_metric[1])


def _times(study: Comparison) -> Named:
    if len(columns := {problem: problem.title for problem in study.fully_labelled}) > 1:
        yield "times-train", costs.costs_across("Seconds to train", columns, costs.train_seconds)
        yield "times-test", costs.costs_across("Seconds to test", columns, costs.test_seconds)


def _scalability(study: Comparison) -> Named:
    kinds = [
        ("train", "seconds to train", costs.train_seconds),
        ("memory", "peak MiB", costs.peak_mebibytes),
    ]
    for shares in families(study.problems, "label_fraction"):
        for name, unit, cost in kinds:
            title = (
                f"{shares[0].title_without('label_fraction')}: {unit}, by the share of the labels"
            )
            yield (
                f"scalability-{name}-{study.names[shares[-1]]}",
                costs.scalability_table(shares, title, cost),
            )


def _frequency(study: Comparison) -> Named:
    for problem, recalls in study.recalls.items():
        yield f"frequency-{study.names[problem]}", frequency_table(problem, recalls)


def _examples(study: Comparison) -> Named:
    for problem in study.detailed:
        for number, table in enumerate(examples.example_tables(problem, _N_EXAMPLES), 1):
            yield f"examples-{study.names[problem]}-{number}", table


def _each(kind: str, make: Callable[[Problem], Table | None], study: Comparison) -> Named:
    """Yield the table that `make` builds for each problem. That of a minor one is a detail."""
    for problem in study.problems:
        if table := make(problem):
            is_detail = table.is_detail or problem in study.minor
            yield f"{kind}-{study.names[problem]}", replace(table, is_detail=is_detail)


TABLES: dict[str, Callable[[Comparison], Named]] = {
    "data": _data,
    "main": _main,
    "overview": _overview,
    "scores": _scores,
    "differences": _differences,
    "tuning": partial(_each, "tuning", tuning.tuning_table),
    "trials": partial(_each, "trials", tuning.trials_table),
    "ablation": _ablation,
    "sensitivity": partial(_curves, "sensitivity"),
    "learning": partial(_curves, "learning"),
    "times": _times,
    "costs": partial(_each, "costs", costs.cost_table),
    "scalability": _scalability,
    "frequency": _frequency,
    "examples": _examples,
}
