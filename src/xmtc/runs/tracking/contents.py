"""This module says what a job's W&B run holds besides its curves."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import wandb

from xmtc.files import read_json
from xmtc.metrics.truth import Truth
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.runs.result import RunResult, completed
from xmtc.runs.settings import DATA_VARIANTS

_IN_THE_SUMMARY = (
    *("status", "reason", "threshold", "outside_knowledge", "warnings"),
    *("peak_memory_bytes", "model_bytes"),
)


def description(config: Config, folder: RunFolder, sweep: str | None) -> dict[str, Any]:
    """Return the arguments of `wandb.init` that are the same in every mode."""
    options, (model, dataset, ablation) = config.places.wandb, config.names
    variants = (ablation, str(config.values["features"]))
    method = "-".join([model, *(name for name in variants if name not in ("none", "tfidf"))])
    values = {key: config.values[key] for key in DATA_VARIANTS}
    values["folds"] = config.values["dataset"]["folds"]
    changed = [f"{k}={value}" for k, value in values.items() if value != DATA_VARIANTS.get(k)]
    groups = {"method": method, "dataset_name": dataset, "data_variant": " ".join(changed) or None}
    return {
        "project": options.project,
        "entity": options.entity,
        "group": options.group or sweep,
        "tags": options.tags,
        "name": folder.name,
        "job_type": model,
        "dir": folder.home,
        "config": config.values | groups,
    }


class Outcome:
    """An `Outcome` is what an ended job has left in its folder, as far as W&B gets it.

    Attributes:
        files: The files from which `xmtc.analysis` reads a project.
    """

    def __init__(self, folder: RunFolder, with_model: bool) -> None:
        result = folder.read_result()
        self._folder = folder
        self._result = result or completed({"status": "failed", "reason": "interrupted"})
        self._is_finished = self._result["status"] == "finished"
        self._has_model = self._is_finished and with_model
        self.files = folder.report_files if self._is_finished else []
        if result and not self._is_finished:
            self.files = [folder.result_file]

    @property
    def has_failed(self) -> bool:
        return self._result["status"] == "failed"

    @property
    def size(self) -> int:
        """Return the number of bytes to upload."""
        model = self._folder.model.rglob("*") if self._has_model else []
        return sum(path.stat().st_size for path in [*self.files, *model] if path.is_file())

    def add_to(self, run: wandb.Run) -> None:
        """Give the run its summary, its files, the model and the dashboard's tables."""
        run.summary.update(_summary(self._result))
        for file in self.files:
            # W&B would only link to the file, which a later job may replace before a sync.
            copy = Path(shutil.copy(file, run.dir))
            run.save(copy, base_path=run.dir, policy="now", glob=False)
        if self._has_model:
            name = re.sub(r"[^\w.-]", "_", self._folder.name, flags=re.A)
            artifact = wandb.Artifact(name, "model")
            artifact.add_dir(str(self._folder.model))
            run.log_artifact(artifact)
        if self._is_finished:
            run.log(_tables(self._folder, self._result))


def _summary(result: RunResult) -> dict[str, Any]:
    groups = {"test": result["metrics"], "val": result["val_metrics"], "seconds": result["seconds"]}
    if baseline := result["baseline"]:
        groups["baseline"] = baseline["metrics"]
    numbers = {
        f"{prefix}/{name}": value
        for prefix, group in groups.items()
        for name, value in group.items()
    }
    return numbers | {k: v for k, v in result.items() if k in _IN_THE_SUMMARY and v is not None}


def _tables(folder: RunFolder, result: RunResult) -> dict[str, wandb.Table]:
    with np.load(folder.predictions) as file:
        top = file["labels"][:, : max(result["config"]["metrics"]["k"])]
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
    return {name: wandb.Table(columns, rows) for name, (columns, rows) in tables.items()}
