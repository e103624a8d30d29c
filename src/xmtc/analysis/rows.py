"""This module sorts a problem's runs into the rows of its tables, and gives those their titles."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from xmtc.analysis.entries import Devices, Entry, Selection, as_overrides, grouped
from xmtc.analysis.runs import Run, scale_of
from xmtc.analysis.titles import FEATURE_TITLES, MODEL_TITLES, PAPER_TITLES
from xmtc.support.settings import Role


class Rows:
    """`Rows` says which row each run of one problem belongs to.

    Args:
        runs: The problem's runs.
        titles: The title of each model, in the order of the rows.
        by: The config keys whose values get rows of their own.
        names_papers: Whether the runs with a paper's settings get rows of their own.
    """

    def __init__(
        self, runs: Sequence[Run], titles: Mapping[str, str], by: Sequence[str], names_papers: bool
    ) -> None:
        self._runs, self._titles, self._by, self._names_papers = runs, titles, by, names_papers
        our_runs = [run for run in runs if not run.is_external]
        [(self._usual_fraction, _)] = Counter(map(_val_fraction, our_runs or runs)).most_common(1)
        self._our_titles = {*MODEL_TITLES.values(), *(titles[run.model] for run in our_runs)}

    def entries(self) -> list[Entry]:
        """Return the rows, in their order."""
        entries = []
        groups = grouped(self._runs, lambda run: (self.position(run), self.title(run)))
        for (position, title), group in sorted(groups.items()):
            is_shown = self._has_unusual_fraction(group[0]) or "val_fraction" in self._by
            for entry in _choose(title, group):
                entry.position, entry.shows_val_fraction = position, is_shown
                entry.timings, entry.shortfall = _timings(entry, group), _untuned(entry, group)
                entry.remark = f"{entry.remark} {_unshown_metrics(entry, group)}".strip()
                entries.append(entry)
        _note_missing_splits([entry for entry in entries if entry.is_scored])
        return entries

    def position(self, run: Run) -> int:
        """Return the position of a run's model in the order of the rows."""
        return list(self._titles).index(run.model)

    def title(self, run: Run, without: str = "") -> str:
        """Return the title of a run's row. It says nothing of the setting `without`."""
        ablation = "" if run.result["ablation"] == "none" else run.result["ablation"]
        features = FEATURE_TITLES.get(run.config["features"], "")
        title = " ".join(filter(None, [self._titles[run.model], ablation, features]))
        qualifiers = ", ".join(text for key, text in self._qualifiers(run) if key != without)
        return f"{title} ({qualifiers})" if qualifiers else title

    def _qualifiers(self, run: Run) -> list[tuple[str, str]]:
        """Return what sets a run's row apart from its model's plain one, each with its key."""
        config = run.config
        found = [("cooccurrence", "outside knowledge")] if run.result["outside_knowledge"] else []
        if run.is_external:
            if run.model in MODEL_TITLES or self._titles[run.model] in self._our_titles:
                found.append(("model", "another tool"))
        else:
            # A paper's settings must not lose their row to others that validate better.
            if self._names_papers and (paper := PAPER_TITLES.get(config["paper"], config["paper"])):
                found.append(("paper", paper))
            # Validation cannot choose a value of these two settings, so each value gets a row.
            if self._has_unusual_fraction(run):
                found.append(("val_fraction", f"val_fraction={_val_fraction(run)}"))
            if config["refit"]:
                found.append(("refit", "refit"))
        given = {key: run.setting(key) for key in self._by}
        return found + [(k, as_overrides({k: v})) for k, v in given.items() if v is not None]

    def _has_unusual_fraction(self, run: Run) -> bool:
        return not run.is_external and _val_fraction(run) != self._usual_fraction


def _choose(title: str, runs: list[Run]) -> list[Entry]:
    """Return the entry whose settings are best on validation, among runs with the same title.

    If the runs have no validation metric in common, each choice of settings gets an entry.
    """
    runs = _best_last(runs)
    if not (scored := [run for run in runs if run.is_scored]):
        return [Entry(title, runs[-1:])]
    # An option holds the runs of one choice of settings.
    options = [without_repeats(group) for group in grouped(scored, _settings_key).values()]
    # A search's first trial is the untuned model, which therefore is no option beside it.
    searched = {_untuned_key(option[0]) for option in options if "tuning" in option[0].result}
    options = [o for o in options if "tuning" in o[0].result or _untuned_key(o[0]) not in searched]
    n_failed = len({_run_key(run) for run in runs} - {_run_key(run) for run in scored})
    failures = f"Runs that did not finish: {n_failed}." if n_failed else ""
    if len(options) == 1:
        return [Entry(title, options[0], failures)]

    # The options are compared only on the splits that all of them have.
    shared = set.intersection(*({run.data["fingerprint"] for run in option} for option in options))
    comparable = [[r for r in option if r.data["fingerprint"] in shared] for option in options]
    metric = criterion_of([run for option in comparable for run in option])
    if metric is None:
        return [Entry(f"{title} ({_differences(option, options)})", option) for option in options]
    means = [np.mean([r.result["val_metrics"][metric] for r in option]) for option in comparable]
    best = options[at := int(np.argmax(scale_of(metric, scored).sign * np.array(means)))]
    remark = f"The best of {len(options)} settings by validation {metric}"
    remark = f"{remark}: {_differences(best, options)}. {failures}".strip()
    tried = [(_varying(o, options), float(mean)) for o, mean in zip(options, means, strict=True)]
    return [Entry(title, best, remark, selection=Selection(metric, tried[at][1], tried))]


def _note_missing_splits(entries: list[Entry]) -> None:
    """Give a note to each entry whose mean is over fewer splits or folds than it could be."""
    n_splits = max((len(entry.splits) for entry in entries), default=0)
    for entry in entries:
        folds = entry.first.config["dataset"]["folds"]
        if len(entry.splits) < (wanted := max(n_splits, folds or 0)):
            kind = "folds" if folds else "splits"
            entry.shortfall = f"scored on only {len(entry.splits)} of {wanted} {kind}"


def _untuned(entry: Entry, runs: list[Run]) -> str:
    """Return a note if the entry lacks seeds or splits that only had other tuning, or none."""
    if "tuning" not in entry.first.result:
        return ""
    start = _untuned_key(entry.first)
    n_runs = len({_run_key(run)[1] for run in runs if run.is_scored and _untuned_key(run) == start})
    note = f"scored on only {len(entry.runs)} of {n_runs} runs, since the others lack its tuning"
    return note if len(entry.runs) < n_runs else ""


def _timings(entry: Entry, runs: list[Run]) -> dict[Devices, list[Run]]:
    """Group the scored `runs` that have the entry's settings by their devices."""
    alike = (r for r in runs if r.is_scored and r.settings == entry.first.settings)
    groups = grouped(alike, Devices.of)
    return {devices: without_repeats(groups[devices]) for devices in sorted(filter(None, groups))}


def _unshown_metrics(entry: Entry, runs: list[Run]) -> str:
    """Name the custom metrics that only those `runs` have which the entry's runs repeat."""
    keys, shown = set(map(_run_key, entry.runs)), [run.definitions for run in entry.runs]
    names = {name for run in runs if _run_key(run) in keys for name in run.definitions}
    if not (lost := ", ".join(sorted(names.difference(*shown)))):
        return ""
    return f"A repeat that is not shown has {lost}; give one job all the metrics to see them here."


def criterion_of(runs: list[Run]) -> str | None:
    """Return the validation metric that chooses among the runs, or None if they share none.

    It is their `metrics.monitor` if they agree on that, and otherwise nDCG at the largest common k.
    """
    if not runs:
        return None
    common = set.intersection(*(set(run.result["val_metrics"]) for run in runs))
    monitors = {run.config["metrics"]["monitor"] for run in runs}
    if len(monitors) == 1 and monitors <= common:
        return monitors.pop()
    return max((m for m in common if m.startswith("nDCG@")), key=lambda m: int(m[5:]), default=None)


def _best_last(runs: list[Run]) -> list[Run]:
    """Sort runs by the labels that they kept, then by their number of metrics, and then by age."""

    def merit(run: Run) -> tuple[int, int, str]:
        return run.kept if run.is_scored else 0, len(run.result["metrics"]), run.result["time"]

    return sorted(runs, key=merit)


def without_repeats(runs: list[Run]) -> list[Run]:
    """Keep one run of each seed and split, which is the one that can give the most scores."""
    return list({_run_key(run): run for run in _best_last(runs)}.values())


def _run_key(run: Run) -> tuple[str, str]:
    """Return a key that runs share if they have the same settings, seed and split."""
    return _settings_key(run), json.dumps(run.values_of(Role.REPEAT), sort_keys=True)


def _settings_key(run: Run) -> str:
    return json.dumps(run.settings, sort_keys=True)


def _untuned_key(run: Run) -> str:
    settings = run.settings.items()
    own = {key: v for key, v in settings if not key.startswith(("tune.", "model.search"))}
    return json.dumps(own, sort_keys=True)


def _differences(option: list[Run], options: list[list[Run]]) -> str:
    """List the settings in which one option differs from any of the others."""
    return as_overrides(_varying(option, options)) or "defaults"


def _varying(option: list[Run], options: list[list[Run]]) -> dict[str, Any]:
    """Return an option's settings that another differs in. Only searches differ in their space."""
    searches = [each for each in options if "tuning" in each[0].result]
    return {
        key: value
        for key, value in option[0].settings.items()
        for other in (searches if key.startswith("model.search.") else options)
        if other[0].settings.get(key) != value
    }


def _val_fraction(run: Run) -> str:
    return str(run.config["val_fraction"] or 0)
