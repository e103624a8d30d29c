"""This module fits the overrides of a sweep's jobs to their models, and adds the jobs of folds."""

import logging
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from hydra.core.config_loader import ConfigLoader
from omegaconf import DictConfig, OmegaConf

from xmtc.errors import SettingError, require
from xmtc.runs.overrides import is_of_the_model
from xmtc.support.settings import dotted_keys
from xmtc_baselines.checks import suggestion

logger = logging.getLogger(__name__)

Job = tuple[str, ...]  # A job is its overrides.


def settled(grid: list[list[str]], sweep: DictConfig, loader: ConfigLoader) -> list[list[str]]:
    """Return the jobs to run for a grid, which has every combination of the sweep's values.

    Each job is composed, so that a wrong override is refused before the first job starts.
    """

    @cache
    def is_group(key: str) -> bool:
        return bool(loader.get_group_options(key.lstrip("+~").partition("@")[0]))

    @cache
    def composed(overrides: Job) -> dict[str, Any]:
        values: Any = OmegaConf.to_container(loader.load_sweep_config(sweep, list(overrides)))
        return values

    def outline(job: Job) -> dict[str, Any]:
        """Compose only the overrides that decide which keys the job's model has."""
        deciding = ("+model.", "++model.", "~model.")
        return composed(tuple(o for o in job if o.startswith(deciding) or is_group(_key(o))))

    require(bool(grid), "the sweep has no job, since a glob() or a range() in it gives no value")
    jobs = _fitted(list(dict.fromkeys(map(tuple, grid))), outline)
    return [list(fold) for job in jobs for fold in _folds(job, composed(job))]


def _fitted(jobs: list[Job], outline: Callable[[Job], dict[str, Any]]) -> list[Job]:
    """Take the keys that its model lacks out of each job, and leave out the jobs that repeat.

    `outline` returns a job's config. A key that no job's model has is refused.
    """
    if not any(map(is_of_the_model, jobs[0])):  # All the jobs of a grid have the same keys.
        return jobs
    fitted: dict[Job, None] = {}
    known: dict[str, None] = {}
    lacking: dict[str, dict[str, None]] = {}
    for job in jobs:
        values = outline(job)
        keys = {f"model.{key}": None for key in dotted_keys(values["model"])}
        kept = tuple(o for o in job if not is_of_the_model(o) or _key(o) in keys)
        known, fitted[kept] = known | keys, None
        for override in (override for override in job if override not in kept):
            lacking.setdefault(_key(override), {})[_model_name(values)] = None
    for key in (key for key in lacking if key not in known):
        problem = f"there is no setting {key} in any model of the sweep"
        hint = suggestion(key, known) or "."
        raise SettingError(f"{problem}{hint} To add a new key, write +{key}=VALUE")
    for key, models in lacking.items():
        has, it = ("has", "it") if len(models) == 1 else ("have", "each")
        outcome = f"{it} runs once without it, and not for each of its values"
        logger.info(f"{', '.join(models)} {has} no {key}, so {outcome}")
    return list(fitted)


def _folds(job: Job, values: dict[str, Any]) -> Iterator[Job]:
    """Yield a job for each fold of a cross-validation, unless the job names its fold."""
    n_folds, fold = (values["dataset"][key] for key in ("folds", "fold"))
    is_named = fold != 1 or any(_key(override).lstrip("+") == "dataset.fold" for override in job)
    if is_named or type(n_folds) is not int or n_folds < 2:  # The job refuses an invalid number.
        yield job
    else:
        remedy = "name one dataset.fold, or leave export out"
        require(not values["export"], f"export takes one job, not a grid; {remedy}")
        yield from ((*job, f"dataset.fold={number}") for number in range(1, n_folds + 1))


def _model_name(values: dict[str, Any]) -> str:
    return values["hydra"]["runtime"]["choices"]["model"]


def _key(override: str) -> str:
    return override.partition("=")[0]
