"""This module checks what a study is asked to show, and fills in what it shows by default."""

from collections.abc import Mapping, Sequence

from xmtc.analysis.entries import Entry
from xmtc.analysis.problems import Problem
from xmtc.analysis.runs import Run
from xmtc.errors import SettingError, require
from xmtc.metrics.scoring import KINDS, cut_off
from xmtc.runs.result import definition_of
from xmtc.support.settings import flatten
from xmtc_baselines.checks import suggestion

Choice = Sequence[str] | Mapping[str, str] | None

_USUAL = ("P", "nDCG", "PSP")


def titles_of(
    what: str, choice: Choice, found: list[str], defaults: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Return the title of each chosen name, and refuse a name that is not among those `found`."""
    given = as_titles(choice or found)
    for name in given:
        if name not in found:
            listed, hint = ", ".join(found) or "none", suggestion(name, found)
            raise SettingError(f"the runs have no {what} {name}; they have {listed}{hint}")
    return {name: title or (defaults or {}).get(name, name) for name, title in given.items()}


def as_titles(choice: Choice) -> Mapping[str, str]:
    """Return a choice as titles by name, where "" stands for the usual title."""
    choice = [choice] if isinstance(choice, str) else choice
    return choice if isinstance(choice, Mapping) else dict.fromkeys(choice or (), "")


def metric_titles(choice: Choice, problems: Sequence[Problem]) -> dict[str, str]:
    """Return the title of each metric to show. A built-in one may have any cut-off."""
    runs = [run for problem in problems for run in problem.runs]
    results = [run.result for run in runs]
    measured = list(dict.fromkeys(name for result in results for name in result["metrics"]))
    given = as_titles(choice or [*usual_metrics(runs), *_custom_metrics(problems)])
    for name in (name for name in given if name not in measured and not cut_off(name)):
        require(
            not any(definition_of(name, result) for result in results),
            f"no run has the custom metric {name}, and a report never runs its code; pass a run's "
            "predictions.npz to `xmtc score`, with that metric and that metrics.k",
        )
        hint = suggestion(name, [*measured, *(f"{k}@{name.partition('@')[2]}" for k in KINDS)])
        kinds = f"{', '.join(KINDS)} can have any cut-off, as in R@10"
        listed = ", ".join(measured) or "none"
        raise SettingError(f"the runs have no metric {name}; they have {listed}, and {kinds}{hint}")
    return {name: title or name for name, title in given.items()}


def require_settings(keys: Sequence[str], runs: Sequence[Run]) -> None:
    """Refuse a config key for which no run has a value."""
    for key in keys:
        if all(run.setting(key) is None for run in runs):
            known = {
                k: None for run in runs for k, value in flatten(run.config) if value is not None
            }
            raise SettingError(f"no run has a setting {key}{suggestion(key, known)}")


def references(
    name: str, problems: Sequence[Problem], titles: Mapping[str, str]
) -> dict[Problem, Entry]:
    """Return the row that `name` means in each problem that has it.

    It is a row's title, or a model's name. A model that has several rows means its plain one.
    `titles` gives each model's title.
    """
    found = {}
    for problem in problems:
        of_model = [entry for entry in problem.scored if entry.first.model == name]
        titled = [e for e in problem.scored if e.title in (name, titles.get(name))]
        if len(matches := titled or of_model) > 1:
            rows = "; ".join(entry.title for entry in matches)
            raise SettingError(f"the reference {name} has several rows; name one of these: {rows}")
        if matches:
            found[problem] = matches[0]
    if not found:
        scored = [entry for problem in problems for entry in problem.scored]
        names = list({entry.first.model: None for entry in scored})
        hint = suggestion(name, [*names, *(entry.title for entry in scored)])
        listed = ", ".join(names) or "none"
        raise SettingError(f"the reference {name} is not among the scored methods: {listed}{hint}")
    return found


def usual_metrics(runs: Sequence[Run]) -> list[str]:
    """Return P, nDCG and PSP at each measured cut-off, except nDCG@1, which equals P@1."""
    measured = {name for run in runs for name in run.result["metrics"]}
    usual = [name for name in measured if name.split("@")[0] in _USUAL and name != "nDCG@1"]
    return sorted(usual, key=lambda name: (_USUAL.index(name.split("@")[0]), len(name), name))


def _custom_metrics(problems: Sequence[Problem]) -> list[str]:
    """Return the custom metrics that any row has, by name and then by cut-off."""
    results = [run.result for p in problems for entry in p.scored for run in entry.runs]
    found = {name for each in results for name in each["metrics"] if definition_of(name, each)}
    return sorted(found, key=lambda name: (name.split("@")[0], len(name), name))
