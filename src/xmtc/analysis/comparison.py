"""This module holds `Comparison`, from which all the tables and figures of a study are made."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from xmtc.analysis.curves import Curves, find_curves
from xmtc.analysis.entries import Entry
from xmtc.analysis.problems import Problem, families
from xmtc.analysis.standings import Differences, Judge, Level, Standings
from xmtc.analysis.tables.frequency import Recalls


class Verdict(NamedTuple):
    """A `Verdict` holds the outcome of all the tests on one problem.

    Attributes:
        standings: How each row compares with the best.
        unablated: The same among the rows that are no step of an ablation.
        ablations: The same among the rows of each model that has ablations, by its name.
        differences: How each row differs from the reference. It is empty without one.
    """

    standings: Standings
    unablated: Standings
    ablations: Mapping[str, Standings]
    differences: Differences


@dataclass(frozen=True)
class Comparison:
    """A `Comparison` holds a study's problems and choices, and all that is computed from them.

    Attributes:
        problems: The problems, in their order.
        models: The title of each model.
        metrics: The title of each metric to show.
        leading: The few of those that a table across datasets has room for.
        references: The row that the others are compared with, in each problem that has it.
        level: The level of the tests.
    """

    problems: list[Problem]
    models: Mapping[str, str]
    metrics: Mapping[str, str]
    leading: Mapping[str, str]
    references: Mapping[Problem, Entry]
    level: Level

    @cached_property
    def verdicts(self) -> dict[Problem, Verdict]:
        """Run the tests. Only one problem's scores by document are in memory at a time."""
        found = {}
        for problem in self.problems:
            judge = Judge(problem.scored, self.metrics, self.level)
            reference = self.references.get(problem)
            standings = judge.standings(problem.scored)
            found[problem] = Verdict(
                standings,
                judge.standings(problem.unablated) if problem.ablations else standings,
                {model: judge.standings(rows) for model, rows in problem.ablations.items()},
                judge.differences(reference) if reference else {},
            )
        return found

    @cached_property
    def minor(self) -> set[Problem]:
        """Return the smaller shares of each dataset that was run with several.

        They serve the curves. They get no examples or figures, and the page folds their tables.
        """
        keys = ("label_fraction", "train_fraction")
        shares = ([p for p in f if p.scored] for key in keys for f in families(self.problems, key))
        return {problem for scored in shares for problem in scored[:-1]}

    @cached_property
    def detailed(self) -> list[Problem]:
        """Return the problems that get all kinds of table and figure."""
        return [p for p in self.problems if p.scored and p not in self.minor]

    @property
    def fully_labelled(self) -> list[Problem]:
        return [problem for problem in self.detailed if not problem.share("missing_labels")]

    @cached_property
    def recalls(self) -> dict[Problem, Recalls]:
        return {problem: Recalls.of(problem) for problem in self.detailed}

    @property
    def first_metric(self) -> tuple[str, str]:
        """Return the name and the title of the metric that a curve shows."""
        return next(iter(self.metrics.items()), ("", ""))

    def curves_of(self, kind: str) -> dict[str, Curves]:
        """Return the curves of the kind "learning" or "sensitivity", by their names in a report."""
        is_learning = kind == "learning"
        found = [each for each in self._curves if (each.key == "train_fraction") == is_learning]
        names = [kind if is_learning else f"{kind}-{each.name}" for each in found]
        return dict(zip(file_names(names), found, strict=True))

    @cached_property
    def _curves(self) -> list[Curves]:
        return find_curves(self.problems, self.first_metric[0])

    @cached_property
    def names(self) -> dict[Problem, str]:
        """Return a distinct name for each problem, which is safe as part of a file's name."""
        return dict(zip(self.problems, file_names([p.name for p in self.problems]), strict=True))


def file_names(names: list[str]) -> list[str]:
    """Return the names in forms that are distinct, and safe in a file's name and a LaTeX label."""
    found: list[str] = []
    for name in names:
        safe = re.sub(r"[^a-z0-9-]+", "_", name.lower())
        found.append(f"{safe}-{len(found) + 1}" if safe in found else safe)
    return found
