"""This module says how a job differs from the earlier run that it repeats."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from xmtc.runs import late_imports
from xmtc.runs.config import Config
from xmtc.runs.identity import code_hashes, other_inputs
from xmtc.runs.provenance import checkouts
from xmtc.runs.repeating.earlier import Earlier
from xmtc.runs.result import Checkout, RunResult
from xmtc.runs.settings import JobSettings, uses_of
from xmtc.support import machine
from xmtc.support.settings import Role, flatten, used_values

_CODE = {
    "code": "xmtc's code that every job runs",
    "model_code": "xmtc's code for this model",
    "outside_code": "your own model or metric",
}
_CHECKOUTS = {"working_folder": "the working folder", "xmtc": "xmtc"}
_INPUTS = {"embeddings": "word vectors", "cooccurrence": "co-occurrence counts"}


def changes(earlier: Earlier, config: Config) -> dict[str, str]:
    """Describe each thing that may move the scores, by its subject, such as "code".

    The job's data is fetched and prepared for that, and so any fault in it is raised.
    """
    config.check()
    config.fetch()
    result = earlier.result
    found = {
        "settings": ("config", _settings(result["config"], config.values)),
        "code": ("code", _code(result, config)),
        "git": ("git", _commits(result.get("git", {}), checkouts())),
        "data": ("data", _data(result, config)),
        "packages": ("versions", _packages(result.get("versions", {}))),
        "machine": ("hardware", _machine(result, config)),
    }
    return {
        subject: ("; ".join(texts) or "unchanged") if result.get(key) else "not recorded"
        for subject, (key, texts) in found.items()
    }


def _settings(then: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    """Yield the settings that have another value, and then those that are newer than the run."""
    before, after = (
        {
            used.key: used.value
            for used in used_values(JobSettings, values, uses_of(values))
            if used.role is not Role.PLACE and not (used.by_content and used.role is Role.DATA)
        }
        for values in (then, now)
    )
    for key in before | after:
        if before.get(key) != after.get(key):
            yield f"{key} was {_shown(before.get(key))} and is {_shown(after.get(key))}"
    recorded = dict(flatten(then))
    if newer := [key for key in before if key not in recorded and before[key] == after.get(key)]:
        yield f"these are newer than the run, and have their defaults: {', '.join(newer)}"


def _code(result: RunResult, config: Config) -> Iterator[str]:
    now = code_hashes(config)
    yield from (f"{text} differs" for key, text in _CODE.items() if result.get(key) != now.get(key))
    if late_imports.have_changed(result.get("late_imports", {})):
        yield "a file that your code imported as it ran differs"


def _commits(then: Mapping[str, Checkout], now: Mapping[str, Checkout]) -> Iterator[str]:
    """Yield each checkout that has moved. One that was dirty is named, as its commit says less."""
    are_one = all(each.get("xmtc") == each.get("working_folder") for each in (then, now))
    for role, checkout in then.items():
        if (checkout != now.get(role) or checkout["dirty"]) and not (are_one and role != "xmtc"):
            yield f"{_CHECKOUTS[role]} was {_state(checkout)} and is {_state(now.get(role))}"


def _state(checkout: Checkout | None) -> str:
    if not checkout:
        return "no checkout"
    return f"at {checkout['commit'][:10]}{' with uncommitted changes' * checkout['dirty']}"


def _data(result: RunResult, config: Config) -> Iterator[str]:
    corpus, then = config.load_corpus(), result["data"]
    if corpus.source != then["source"]:
        yield "the dataset's files differ, or how they are read or split"
    elif corpus.fingerprint != then["fingerprint"]:
        yield "the files are unchanged, but the split differs"
    for part, size in corpus.counts.items():
        if part in ("train", "val", "test", "labels") and size != then.get(part):
            yield f"the count of {part} was {then.get(part):,} and is {size:,}"
    inputs = result.get("inputs", {})
    for key, digest in other_inputs(config).items():
        if inputs.get(key, digest) != digest:
            yield f"the {_INPUTS.get(key, 'weights of the encoder')} differ"


def _packages(then: Mapping[str, str]) -> Iterator[str]:
    now = machine.versions()
    for name, version in then.items():
        if version != now.get(name):
            yield f"{name} was {version} and is {now.get(name, 'not installed')}"


def _machine(result: RunResult, config: Config) -> Iterator[str]:
    if (then := result["hardware"]["cpu"]) != (now := machine.hardware()["cpu"]):
        yield f"the CPU was {then} and is {now}"
    threads = config.settings.threads or machine.usable_cores()
    if (had := result.get("training", {}).get("threads", threads)) != threads:
        yield f"threads was {had} and is {threads}"


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
