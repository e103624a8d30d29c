"""Sorts runs into problems, and within a problem into the rows of its tables."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from xmtc.analysis import titles as names
from xmtc.analysis.runs import Run
from xmtc.support.settings import Role


@dataclass(eq=False)
class Entry:
    """One method with one choice of settings: a run for each seed and split, or one that failed.

    Attributes:
        remark: How the settings were chosen, if there were several.
        place: Of its model in the order of the tables.
    """

    title: str
    runs: list[Run]
    remark: str = ""
    place: int = 0

    @property
    def first(self) -> Run:
        return self.runs[0]

    @property
    def is_scored(self) -> bool:
        return self.first.is_scored

    @property
    def budget(self) -> str:
        """Where that, and not validation, ended a network's training."""
        for run in self.runs:
            training, patience = (
                run.result.get("training", {}),
                run.config["model"].get("patience", 1),
            )
            for facts in (training, *training.get("members", {}).values()):
                if not (n := facts.get("epochs")):
                    continue
                # Some runs of format 1 do not record `stopped_early`, but their best epoch tells.
                if not facts.get("stopped_early", n - facts.get("best_epoch", -np.inf) >= patience):
                    return f"budget: {n} {'epoch' if n == 1 else 'epochs'}"
        return ""

    @property
    def changes(self) -> str:
        """Its settings that are not the defaults, such as a CPU method's budget."""
        if not self.is_scored or not (changed := self.first.changed_defaults):
            return ""
        how = (
            "tuned on validation to"
            if "tuning" in self.first.result
            else "in place of its defaults:"
        )
        return f"{how} {', '.join(_shown(*change) for change in changed.items())}"

    @property
    def full_title(self) -> str:
        return f"{self.title} ({self.budget})" if self.budget else self.title

    @property
    def failure(self) -> str:
        """Why it has no test scores, if it has none."""
        if self.is_scored:
            return ""
        result = self.first.result
        val = (f"{k} {100 * v:.2f}" for k, v in result["val_metrics"].items() if k.startswith("P@"))
        untested = f"it has no test set; on validation, {', '.join(val) or 'nothing'} was measured"
        return f"{result['status']}: {result['reason'] or untested}"

    @cached_property
    def splits(self) -> dict[str, list[Run]]:
        """By the fingerprint of their test documents."""
        return grouped(self.runs, lambda run: run.data.get("test_fingerprint"))

    def values(self, read: Callable[[Run], float | None]) -> list[float]:
        return [value for run in self.runs if self.is_scored and (value := read(run)) is not None]

    def mean(self, read: Callable[[Run], float | None]) -> float | None:
        return float(np.mean(values)) if (values := self.values(read)) else None

    def scores(self, metric: str) -> list[float]:
        return self.values(lambda run: run.result["metrics"].get(metric))

    def score(self, metric: str) -> float | None:
        return float(np.mean(scores)) if (scores := self.scores(metric)) else None


@dataclass(eq=False)
class Problem:
    """One dataset's content under one treatment of its labels. Only within it are runs compared."""

    title: str
    runs: list[Run]
    entries: list[Entry] = field(default_factory=list)

    @property
    def first(self) -> Run:
        """A run that tells what the data is."""
        return next((run for run in self.runs if run.data), self.runs[0])

    @property
    def label_fraction(self) -> float:
        return _number(self.first.config["label_fraction"])

    @property
    def is_share(self) -> bool:
        """Of its dataset's labels."""
        return self.label_fraction != 1

    @property
    def scored(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_scored]


def grouped(runs: Iterable[Run], key: Callable[[Run], Hashable]) -> dict:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return dict(groups)


def find_problems(runs: Sequence[Run], titles: Mapping[str, str]) -> list[Problem]:
    """In the order of `titles`, which has one for each dataset."""

    def setup(run: Run) -> tuple:
        fraction, missing = (_number(run.config[k]) for k in ("label_fraction", "missing_labels"))
        return list(titles).index(run.dataset), missing, -fraction

    problems = []
    for (*_, fraction), own in sorted(grouped(runs, setup).items()):
        by_content = grouped(own, _content)
        unread = by_content.pop(None, [])  # jobs that ended before they had data
        groups = list(by_content.values())
        for run in unread:
            homes = [group for group in groups if any(run.files == other.files for other in group)]
            for group in homes:
                group.append(run)
            groups += [] if homes else [[run]]
        title = titles[own[0].dataset]
        title += f", {-100 * fraction:g}% of the labels" if fraction != -1 else ""
        title += hidden_labels(own[0])
        for group in groups:
            name = str(group[0].config["dataset"]["train"]).rpartition("/")[2]
            source = group[0].data.get("source", "unread")[:6]
            problems.append(Problem(title + f" ({name}, data {source})" * (len(groups) > 1), group))
    return problems


def hidden_labels(run: Run) -> str:
    """To follow a dataset's title."""
    missing = _number(run.config["missing_labels"])
    return f", {100 * missing:g}% of the training labels hidden" if missing else ""


def find_entries(runs: Sequence[Run], titles: Mapping[str, str], by: Sequence[str]) -> list[Entry]:
    """In the order of `titles`, which has one for each model."""
    own = [run for run in runs if not run.is_external] or runs
    fractions = Counter(str(run.config["val_fraction"] or 0) for run in own)
    usual_fraction = fractions.most_common(1)[0][0]
    ours = {*names.MODELS.values(), *(titles[run.model] for run in runs if not run.is_external)}

    def family(run: Run) -> tuple[int, str]:
        result, config = run.result, run.config
        ablation = "" if result["ablation"] == "none" else result["ablation"]
        parts = [titles[run.model], ablation, names.FEATURES.get(config["features"], "")]
        marks = ["outside knowledge"] * bool(result["outside_knowledge"])
        if run.is_external:
            marks += ["another tool"] * (run.model in names.MODELS or titles[run.model] in ours)
        else:
            # Validation cannot choose between the values of these two.
            fraction = str(config["val_fraction"] or 0)
            marks += [f"val_fraction={fraction}"] * (fraction != usual_fraction)
            marks += ["refit"] * bool(config["refit"])
        marks += [_shown(key, value) for key in by if (value := run.setting(key)) is not None]
        title = " ".join(filter(None, parts)) + (f" ({', '.join(marks)})" if marks else "")
        return list(titles).index(run.model), title

    families = sorted(grouped(runs, family).items())
    return [replace(e, place=at) for (at, title), own in families for e in _choose(title, own)]


def _choose(title: str, runs: list[Run]) -> list[Entry]:
    """Among several settings, the best on validation. Without validation, all of them."""
    runs = sorted(runs, key=lambda run: (len(run.result["metrics"]), run.result["time"]))
    if not (scored := [run for run in runs if run.is_scored]):
        return [Entry(title, runs[-1:])]
    options = [_newest(own) for own in grouped(scored, _settings_key).values()]
    n_failed = len({_key(run) for run in runs} - {_key(run) for run in scored})
    failures = f"Runs that did not finish: {n_failed}." if n_failed else ""
    if len(options) == 1:
        return [Entry(title, options[0], failures)]

    shared = set.intersection(*({run.data["fingerprint"] for run in own} for own in options))
    validated = [[r for r in own if r.data["fingerprint"] in shared] for own in options]
    metric = _criterion([run for own in validated for run in own])
    if metric is None:
        return [Entry(f"{title} ({_differences(own, options)})", own) for own in options]
    means = [np.mean([run.result["val_metrics"][metric] for run in own]) for own in validated]
    best = options[int(np.argmax(means))]
    remark = f"The best of {len(options)} settings by validation {metric}"
    return [Entry(title, best, f"{remark}: {_differences(best, options)}. {failures}".strip())]


def _criterion(runs: list[Run]) -> str | None:
    """A metric that all of them have on validation: if it may be, the one that they stopped by."""
    if not runs:
        return None
    common = set.intersection(*(set(run.result["val_metrics"]) for run in runs))
    asked = {run.config["metrics"]["monitor"] for run in runs}
    if len(asked) == 1 and asked <= common:
        return asked.pop()
    return max((m for m in common if m.startswith("nDCG@")), key=lambda m: int(m[5:]), default=None)


def _newest(runs: list[Run]) -> list[Run]:
    """One for each seed and split: the last."""
    return list({_key(run): run for run in runs}.values())


def _key(run: Run) -> tuple:
    return _settings_key(run), json.dumps(run.values_of(Role.REPEAT), sort_keys=True)


def _settings_key(run: Run) -> str:
    return json.dumps(run.settings, sort_keys=True)


def _differences(own: list[Run], options: list[list[Run]]) -> str:
    settings = own[0].settings
    varying = [k for k, v in settings.items() if any(o[0].settings.get(k) != v for o in options)]
    return ", ".join(_shown(key, settings[key]) for key in varying) or "defaults"


def _shown(key: str, value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    return f"{key.removeprefix('model.')}={text}"


def _content(run: Run) -> str | None:
    if not run.data:
        return None
    return run.data["source"] + json.dumps(run.values_of(Role.DATA), sort_keys=True)


def _number(value: object) -> float:
    """A failed job's setting may be anything."""
    return float(value) if isinstance(value, int | float) else 0.0
