"""This module writes the notes that say what a table's custom metrics are, and who lacks them."""

import json
from collections.abc import Iterator, Mapping, Sequence

from xmtc.analysis.entries import Entry
from xmtc.metrics.definition import Definition


def custom_notes(entries: Sequence[Entry], metrics: Mapping[str, str]) -> Iterator[str]:
    """Yield the notes on one problem's entries. `metrics` maps each metric to its title."""
    runs, by_name = [run for entry in entries for run in entry.runs], dict[str, list[str]]()
    for metric in metrics:
        by_name.setdefault(metric.partition("@")[0], []).append(metric)
    for name, keys in by_name.items():
        titles = ", ".join(metrics[key] for key in keys)
        if definition := next(filter(None, (run.definitions.get(name) for run in runs)), None):
            yield f"{titles}: {_describe(definition)}."
            yield from _partly_measured(entries, keys, titles)
        outdated: dict[str, dict[str, None]] = {}
        for entry in entries:
            for run in (run for run in entry.runs if name in run.outdated):
                outdated.setdefault(_call(run.outdated[name]), {})[entry.title] = None
        for call, rows in outdated.items():
            yield (
                f"Warning: {name} is left out for runs of {', '.join(rows)}. They define it as "
                f"{call}, and the newest run that has it does not."
            )


def _describe(definition: Definition) -> str:
    """Say which class computed a metric, and how it differs from the built-in ones."""
    remarks = [
        *([] if definition["higher_is_better"] else ["lower is better"]),
        *([] if definition["in_percent"] else ["not in percent"]),
    ]
    return "; ".join([f"computed by {_call(definition)}", *remarks])


def _call(definition: Definition) -> str:
    settings = definition["settings"].items()
    keywords = ", ".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in settings)
    return f"{definition['target']}({keywords}), code {definition['code'][:6]}"


def _partly_measured(entries: Sequence[Entry], keys: list[str], titles: str) -> Iterator[str]:
    for entry in entries:
        counts = [count for key in keys if (count := len(entry.scores(key)))]
        if counts and min(counts) < len(entry.runs):
            yield f"{entry.title}: only {min(counts)} of its {len(entry.runs)} runs gave {titles}."
