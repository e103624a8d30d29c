"""Weights & Biases: one run for each job."""

import json
import netrc
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import requests
import wandb

from xmtc.errors import require
from xmtc.files import read_json
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder

_MODES = ("online", "offline", "disabled")
_PROBE_SECONDS = 3
_SUMMED_UP = ["status", "reason", "peak_memory_bytes", "model_bytes", "threshold"]
_SUMMED_UP += ["outside_knowledge", "warnings"]


@contextmanager
def tracked(config: Config, folder: RunFolder, sweep: str | None) -> Iterator[wandb.Run]:
    """A W&B run that ends with what the block has left in the folder, and as failed if it has."""
    options, (model, dataset, ablation) = config["wandb"], config.names.values()
    mode = choose_mode(options["mode"])
    features = "" if config["features"] == "tfidf" else config["features"]
    method = "-".join(part for part in (model, ablation, features) if part not in ("", "none"))
    run = wandb.init(
        mode=mode,  # type: ignore[arg-type]
        project=options["project"],
        entity=options["entity"],
        group=options["group"] or sweep,
        tags=options["tags"],
        name=folder.path.name,
        job_type=model,
        config=config.values | {"method": method, "dataset_name": dataset},
        dir=folder.path,
        settings=wandb.Settings(quiet=True, silent=mode != "online", console="off"),
    )
    try:
        yield run
    finally:
        result = folder.read_result() or {"status": "failed", "reason": "interrupted"}
        try:
            run.summary.update(_summary(result))
            if mode != "disabled" and "config" in result:
                _upload(run, folder, result)
        finally:
            run.finish(exit_code=int(result["status"] == "failed"))


def _summary(result: dict[str, Any]) -> dict[str, Any]:
    groups = {"test": "metrics", "val": "val_metrics", "seconds": "seconds"}
    numbers = {
        f"{prefix}/{name}": value
        for prefix, key in groups.items()
        for name, value in result.get(key, {}).items()
    }
    return numbers | {key: result[key] for key in _SUMMED_UP if result.get(key) is not None}


def _upload(run: wandb.Run, folder: RunFolder, result: dict[str, Any]) -> None:
    """Tables for the dashboard, and the files from which `xmtc.analysis` reads a project."""
    files = [folder.path / "result.json"]
    if result["status"] == "finished":
        files += [folder.predictions, folder.truth, folder.examples]
        run.log({name: _table(*content) for name, content in _tables(folder, result).items()})
        if result["config"]["wandb"]["log_model"]:
            artifact = wandb.Artifact(
                re.sub(r"[^\w.-]", "_", folder.path.name, flags=re.A), "model"
            )
            artifact.add_dir(str(folder.model))
            run.log_artifact(artifact)
    for file in files:
        shutil.copy(file, run.dir)
        run.save(file.name, policy="end")


def _tables(folder: RunFolder, result: dict[str, Any]) -> dict[str, tuple[list[str], list]]:
    from xmtc.metrics.truth import Truth

    with np.load(folder.predictions) as file:
        top = file["labels"]
    examples = [
        [e["text"] or "", *("; ".join(e[key]) for key in ("labels", "predicted")), sum(e["hits"])]
        for e in read_json(folder.examples)
    ]
    bands = list(map(list, Truth.load(folder.truth).by_frequency(top)))
    tables = {
        "examples": (["text", "labels", "predicted", "hits"], examples),
        "by_frequency": (["training documents", "test pairs", f"R@{top.shape[1]}"], bands),
    }
    if tuning := result.get("tuning"):
        trials = [[t["trial"], json.dumps(t["settings"]), t.get("score")] for t in tuning["trials"]]
        tables["trials"] = ["trial", "settings", tuning["criterion"]], trials
    return tables


def _table(columns: Any, rows: list) -> wandb.Table:
    return wandb.Table(columns=columns, data=rows)


def choose_mode(setting: str | None) -> str:
    """Never one in which W&B would ask for a key."""
    setting = {"dryrun": "offline", "run": "online"}.get(setting or "", setting or None)
    require(setting in (None, *_MODES), f"wandb.mode must be {', '.join(_MODES)} or null")
    if setting in ("offline", "disabled"):
        return setting
    settings = wandb.setup().settings
    if not _is_logged_in(settings):
        require(not setting, "wandb.mode is online, but there is no key; run `wandb login` first")
        return "offline"
    if setting or _answers(settings.base_url):
        return "online"
    print(f"{settings.base_url} does not answer; W&B logs offline", file=sys.stderr)
    return "offline"


def _is_logged_in(settings: Any) -> bool:
    if settings.api_key or settings.identity_token_file:
        return True
    try:
        hosts = netrc.netrc(os.environ.get("NETRC")).hosts
    except (OSError, netrc.NetrcParseError):
        return False
    return urlsplit(settings.base_url).netloc in hosts


def _answers(url: str) -> bool:
    try:
        requests.head(url, timeout=_PROBE_SECONDS)
    except requests.RequestException:
        return False
    return True
