"""This module adjusts a sweep before it starts, and prints the table at its end."""

import sys
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, ValueType
from hydra.core.plugins import Plugins
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf, read_write

from xmtc.runs.console import print_sweep
from xmtc.runs.launching import interpreter
from xmtc.runs.sweep_record import read_records

ONE_EXPORT = "export takes one job, not a grid"


class Sweep(Callback):
    """Hydra calls this callback at the start and at the end of a sweep."""

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        interpreter.close_spare()  # The jobs may run elsewhere, and would leave it waiting.
        _use_our_submitit(config.hydra.launcher)
        overrides = _overrides(config.hydra)
        _refuse_to_export_a_grid(config, overrides)
        _time_a_sweep_over_threads(config.hydra, overrides)

    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
        """Print one table of the jobs, and exit with an error if any of them failed."""
        if jobs := read_records(Path(config.hydra.sweep.dir)):
            print_sweep(jobs)
        if n_failed := sum(result["status"] == "failed" for *_, result in jobs):
            sys.exit(f"error: {n_failed} of {len(jobs)} jobs failed")


def _use_our_submitit(launcher: DictConfig) -> None:
    """Replace Hydra's submitit launchers by ours, which know each model's resources."""
    module, name = launcher._target_.rsplit(".", 1)
    if module.startswith("hydra_plugins.hydra_submitit_launcher"):
        from hydra_plugins import xmtc_submitit

        Plugins.instance().register(getattr(xmtc_submitit, name))
        with read_write(launcher):
            launcher._target_ = f"{xmtc_submitit.__name__}.{name}"


def _overrides(hydra: DictConfig) -> dict[str, Override]:
    """Return the last override of each key, from an experiment's config or the command line."""
    values: Any = OmegaConf.to_container(hydra)  # An override may refer to what only a job has.
    prepared = [f"{key}={value}" for key, value in (values["sweeper"].get("params") or {}).items()]
    parsed = OverridesParser.create().parse_overrides([*prepared, *values["overrides"]["task"]])
    return {override.key_or_group: override for override in parsed}


def _refuse_to_export_a_grid(config: DictConfig, overrides: dict[str, Override]) -> None:
    swept = [key for key, override in overrides.items() if _has_several_values(override)]
    values: Any = OmegaConf.to_container(config)  # `export` may refer to what only a job has.
    if swept and ("export" in swept or values["export"]):
        # Hydra would turn an exception into a warning, and go on.
        sys.exit(f"error: {ONE_EXPORT}; give {swept[0]} one value, or leave export out")


def _has_several_values(override: Override) -> bool:
    is_listed = override.is_discrete_sweep() and override.value_type != ValueType.GLOB_CHOICE_SWEEP
    return len(list(override.sweep_iterator())) > 1 if is_listed else override.is_sweep_override()


def _time_a_sweep_over_threads(hydra: DictConfig, overrides: dict[str, Override]) -> None:
    """Add `timed=true` to a sweep over `threads`, whose jobs would otherwise all be one run."""
    threads = overrides.get("threads")
    if threads and threads.is_sweep_override() and "timed" not in overrides:
        with read_write(hydra.overrides.task):
            hydra.overrides.task.append("timed=true")
