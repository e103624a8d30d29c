"""This module logs each job as one run in Weights & Biases.

`wandb` is slow to import, so only the functions that use it import it.
"""

import json
import logging
import netrc
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import numpy as np

from xmtc.errors import require, require_choice
from xmtc.files import read_json
from xmtc.methods.base import Log, discard
from xmtc.metrics.truth import Truth
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.runs.result import RunResult, completed
from xmtc.support.startup import long_lived

if TYPE_CHECKING:
    import wandb

logger = logging.getLogger(__name__)

_MODES = ("online", "offline", "disabled")
_PROBE_SECONDS = 3
_IN_THE_SUMMARY = (
    *("status", "reason", "threshold", "outside_knowledge", "warnings"),
    *("peak_memory_bytes", "model_bytes"),
)


@contextmanager
def tracked(config: Config, folder: RunFolder, sweep: str | None) -> Iterator[Log]:
    """Open a W&B run, and yield the function that logs curves to it.

    When the block ends, the run gets the result that is in the folder. It is marked as failed if
    the job failed or left no result.
    """
    if (mode := choose_mode(config.places.wandb.mode)) == "disabled":
        yield discard
        return
    _import_wandb()
    import wandb

    try:
        with _opened(config, folder, sweep, mode) as run:
            yield run.log
    finally:
        # The next job of a sweep gets a new W&B service, even if this one has crashed.
        with suppress(SystemExit):  # W&B exits with the code of a crashed service.
            wandb.teardown()


@contextmanager
def _opened(
    config: Config, folder: RunFolder, sweep: str | None, mode: str
) -> Iterator["wandb.Run"]:
    import wandb

    options, (model, dataset, ablation) = config.places.wandb, config.names
    variants = (ablation, str(config.values["features"]))
    method = "-".join([model, *(name for name in variants if name not in ("none", "tfidf"))])
    run = wandb.init(
        mode=mode,  # type: ignore[arg-type]
        project=options.project,
        entity=options.entity,
        group=options.group or sweep,
        tags=options.tags,
        name=folder.path.name,
        job_type=model,
        config=config.values | {"method": method, "dataset_name": dataset},
        dir=folder.path,
        settings=wandb.Settings(
            quiet=True,
            silent=mode != "online",
            console="off",
            x_stats_track_process_tree=True,  # The job's processes are children of this one.
        ),
    )
    try:
        yield run
    finally:
        result = folder.read_result() or completed({"status": "failed", "reason": "interrupted"})
        try:
            run.summary.update(_summary(result))
            if "config" in result:
                _upload(run, folder, result, options.log_model)
        finally:
            run.finish(exit_code=int(result["status"] == "failed"))


def _summary(result: RunResult) -> dict[str, Any]:
    groups = {"test": result["metrics"], "val": result["val_metrics"], "seconds": result["seconds"]}
    numbers = {
        f"{prefix}/{name}": value
        for prefix, group in groups.items()
        for name, value in group.items()
    }
    return numbers | {k: v for k, v in result.items() if k in _IN_THE_SUMMARY and v is not None}


def _upload(run: "wandb.Run", folder: RunFolder, result: RunResult, with_model: bool) -> None:
    """Upload the dashboard's tables, and the files from which `xmtc.analysis` reads a project."""
    import wandb

    is_finished = result["status"] == "finished"
    if is_finished:
        tables = _tables(folder, result).items()
        run.log({name: wandb.Table(columns=columns, data=rows) for name, (columns, rows) in tables})
    if is_finished and with_model:
        artifact = wandb.Artifact(re.sub(r"[^\w.-]", "_", folder.path.name, flags=re.A), "model")
        artifact.add_dir(str(folder.model))
        run.log_artifact(artifact)
    for file in folder.report_files if is_finished else [folder.result_file]:
        shutil.copy(file, run.dir)
        run.save(file.name, policy="end")


def _tables(folder: RunFolder, result: RunResult) -> dict[str, tuple[list[Any], list]]:
    """Return the column names and the rows of each table, by its name."""
    with np.load(folder.predictions) as file:
        top = file["labels"]
    examples = [
        [e["text"] or "", *("; ".join(e[key]) for key in ("labels", "predicted")), sum(e["hits"])]
        for e in read_json(folder.examples)
    ]
    bands = list(map(list, Truth.load(folder.truth).by_frequency(top)))
    tables: dict[str, tuple[list[Any], list]] = {
        "examples": (["text", "labels", "predicted", "hits"], examples),
        "by_frequency": (["training documents", "test pairs", f"R@{top.shape[1]}"], bands),
    }
    if tuning := result.get("tuning"):
        trials = [[t["trial"], json.dumps(t["settings"]), t.get("score")] for t in tuning["trials"]]
        tables["trials"] = ["trial", "settings", tuning["criterion"]], trials
    return tables


def choose_mode(setting: str | None) -> str:
    """Return "online", "offline" or "disabled", such that W&B never prompts for a key.

    Without a `setting`, the mode is online if the user is logged in and the server answers.
    """
    setting = {"dryrun": "offline", "run": "online"}.get(setting or "", setting or None)
    if setting:
        require_choice("wandb.mode", setting, _MODES)
    if setting in ("offline", "disabled"):
        return setting
    _import_wandb()
    import wandb

    settings = wandb.setup().settings
    if not _is_logged_in(settings):
        require(not setting, "wandb.mode is online, but there is no key; run `wandb login` first")
        return "offline"
    if setting or _answers(settings.base_url):
        return "online"
    logger.warning(f"{settings.base_url} does not answer, so W&B logs offline")
    return "offline"


@cache
def _import_wandb() -> None:
    """Import W&B, and pandas, which it would import at its first point and so slow the training."""
    with long_lived():
        import_module("wandb")
        import_module("pandas")


def _is_logged_in(settings: Any) -> bool:
    if settings.api_key or settings.identity_token_file:
        return True
    try:
        hosts = netrc.netrc(os.environ.get("NETRC")).hosts
    except (OSError, netrc.NetrcParseError):
        return False
    return urlsplit(settings.base_url).netloc in hosts


def _answers(url: str) -> bool:
    """Tell whether the server at `url` answers a request in time."""
    import requests

    try:
        requests.head(url, timeout=_PROBE_SECONDS)
    except requests.RequestException:
        return False
    return True
