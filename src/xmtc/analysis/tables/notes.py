"""This module writes the notes and the marks that several tables of scores share."""

import re
from collections.abc import Iterator, Mapping, Sequence

from xmtc.analysis.entries import Entry
from xmtc.analysis.problems import Problem
from xmtc.analysis.standings import Level
from xmtc.analysis.tables.cell import Cell
from xmtc.metrics.scoring import cut_off

UNPAIRED = "\u2020"  # The dagger marks a method that shares no test set with the best.
UNUSUAL = "\u2021"  # The double dagger marks a budget, changed settings or missing splits.
TUNED = "\u00a7"  # The section sign marks a method whose settings validation chose.
_NO_MEAN = re.compile("Coverage@|M[ai]croF1$")  # These scores are no means over documents.


def legend(
    rows: Sequence[Sequence[Cell]],
    entries: Sequence[Entry],
    metrics: Mapping[str, str],
    level: Level,
) -> Iterator[str]:
    """Yield the notes that explain bold type and the marks of significance."""
    threshold = f"p of {level.alpha:g} or more{correction(level)}"
    yield f"Bold: the best. *: {name_of_test(entries)} cannot tell it from the best ({threshold})."
    if untested := [title for name, title in metrics.items() if _NO_MEAN.match(name)]:
        yield f"No test is made for {', '.join(untested)}."
    if any(UNPAIRED in cell.mark for row in rows for cell in row):
        yield f"{UNPAIRED} Not tested: it shares no test set with the best."


def tuning_legend(entries: Sequence[Entry]) -> Iterator[str]:
    """Yield the note that explains the mark of a tuned method, if any of the entries has it."""
    if any(entry.tuning for entry in entries):
        yield f"{TUNED} Tuned on validation."


def name_of_test(entries: Sequence[Entry]) -> str:
    has_seeds = [entry.has_seeds for entry in entries]
    where = "" if all(has_seeds) else " where there are several"
    seeds = f", with the variance between seeds added{where}," if any(has_seeds) else ""
    return f"a paired t-test over test documents{seeds}"


def correction(level: Level) -> str:
    return ", with Holm's correction" if level.holm else ""


def unit_of(problems: Sequence[Problem], metrics: Mapping[str, str]) -> str:
    """Return the end of a table's title that says whether its scores are in percent."""
    in_percent = [problem.scale(metric).in_percent for problem in problems for metric in metrics]
    return " in percent" if all(in_percent) else " in percent, unless noted" * any(in_percent)


def training_share(problem: Problem) -> str | None:
    """Return how much of the training set the ordinary rows trained on, such as "75%" or "all".

    Those are the rows of our models whose titles state neither a `val_fraction` nor a refit.
    """
    for entry in problem.scored:
        run = entry.first
        if not (entry.shows_val_fraction or run.is_external or run.config["refit"]):
            share = run.data["train"] / (run.data["train"] + run.data["val"])
            return "all" if share == 1 else f"{share:.0%}"
    return None


def too_few_kept(entries: Sequence[Entry], metrics: Mapping[str, str]) -> Iterator[str]:
    """Yield a note on the entries with runs that kept too few labels for some of the metrics."""
    by_cause: dict[tuple[str, str], list[str]] = {}
    for entry in entries:
        depth = min(run.kept for run in entry.runs)
        if not (lacking := {m: k for m in metrics if (k := cut_off(m) or 0) > depth}):
            continue
        needed, titles = max(lacking.values()), ", ".join(metrics[metric] for metric in lacking)
        n_short, n_runs = sum(run.kept < needed for run in entry.runs), len(entry.runs)
        which = "The runs" if n_short == n_runs else f"{n_short} of the {n_runs} runs"
        command = "xmtc score on longer rows" if entry.first.is_external else "xmtc rerun"
        cause = (
            f"the top {depth} labels, too few for {titles}; use {command}, with keep_top={needed}"
        )
        by_cause.setdefault((which, cause), []).append(entry.title)
    for (which, cause), methods in by_cause.items():
        yield f"{which} of {', '.join(methods)} kept only {cause}."
