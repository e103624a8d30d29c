"""This module reads finished, failed and skipped runs from a folder or from W&B."""

import logging
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from xmtc.analysis.runs import Run
from xmtc.errors import InputError
from xmtc.files import cached, fingerprint, user_folder
from xmtc.runs.folder import RunFolder
from xmtc.runs.result import FORMAT_VERSION, definition_of
from xmtc.support.settings import Role

logger = logging.getLogger(__name__)

_OF_A_JOB = (Role.METHOD, Role.DATA, Role.REPEAT)


def load_runs(source: str | os.PathLike[str]) -> list[Run]:
    """Read all finished, failed and skipped runs. A damaged run is left out, with a warning.

    Args:
        source: A folder, which is searched at any depth, or a W&B project, written as
            "wandb://ENTITY/PROJECT". A project's files are downloaded into the user's cache.
    """
    if str(source).startswith("wandb://"):
        runs = _read_project(str(source).removeprefix("wandb://"))
    elif Path(source).is_dir():
        runs = [run for folder in _find(Path(source)) if (run := _read(folder))]
    else:
        raise InputError(f"{source}: no such folder")
    if not runs:
        raise InputError(f"{source}: holds no runs; give the `out` folder of `xmtc run`")
    return runs


def _find(root: Path) -> Iterator[Path]:
    """Yield each folder that has a result, without looking inside runs or hidden folders."""
    for folder, subfolders, files in os.walk(root, followlinks=True):
        is_run = "result.json" in files or "config.json" in files
        skips_all = is_run and ("result.json" in files or Path(folder) != root)
        subfolders[:] = [] if skips_all else sorted(n for n in subfolders if n[0] != ".")
        if "result.json" in files:
            yield Path(folder)


def _read(path: Path) -> Run | None:
    try:
        result = RunFolder(path).result
        version = result["format_version"]
        if version <= FORMAT_VERSION and (run := Run(path, result)).is_scored:
            _ = run.kept, run.truth, run.examples  # Find damage before a table does.
            _ = [run.by_document(key) for key in result["metrics"] if definition_of(key, result)]
    except Exception as error:  # The parsers of JSON, zip and npy raise errors of many kinds.
        logger.warning(f"{path} is left out: it is damaged ({error})")
        return None
    if version > FORMAT_VERSION:
        raise InputError(f"{path}: has format version {version}; upgrade xmtc to read it")
    return run


def _read_project(project: str) -> list[Run]:
    """Read a W&B project's runs, with one for each job, as in a folder of runs.

    W&B also has a job's earlier attempts. The newest that finished counts, or else the newest.
    """
    attempts = [(name, run) for name, folder in _download(project) if (run := _read(folder))]
    attempts.sort(key=lambda attempt: (attempt[1].is_scored, attempt[1].result["time"]))
    # The settings keep two jobs apart that a user has given the same name in W&B.
    jobs = {
        (name, run.model, run.dataset, str([run.values_of(role) for role in _OF_A_JOB])): run
        for name, run in attempts
    }
    return list(jobs.values())


def _download(project: str) -> Iterator[tuple[str, Path]]:
    """Yield each run's name in W&B, and a cached folder with the files that a report needs."""
    from xmtc.runs.tracking.account import using_api

    file_names = [path.name for path in RunFolder(Path()).report_files]
    with using_api(f"read the W&B project {project}") as api:
        for run in api.runs(project, lazy=False):
            if not run.summary.get("status"):  # It is still running, or xmtc did not log it.
                continue
            if files := [file for file in run.files(file_names) if file.size]:
                key = fingerprint(project, run.id, [file.md5 for file in files])
                yield run.name, cached(user_folder("cache") / "wandb" / key, partial(_fetch, files))


def _fetch(files: list[Any], folder: Path) -> None:
    for file in files:
        file.download(str(folder), replace=True).close()
