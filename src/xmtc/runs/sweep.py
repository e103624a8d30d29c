"""This module adjusts a sweep before it starts, and prints the table at its end."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf, read_write

from xmtc.runs.console import print_sweep
from xmtc.runs.launching import interpreter
from xmtc.runs.sweep_record import read_records


class Sweep(Callback):
    """Hydra calls this callback at the start and at the end of a sweep."""

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        interpreter.close_spare()  # The jobs may run elsewhere, and would leave it waiting.
        _use_our_submitit(config.hydra.launcher)
        _use_our_sweeper(config.hydra.sweeper)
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

        _use_plugin(launcher, getattr(xmtc_submitit, name))


def _use_our_sweeper(sweeper: DictConfig) -> None:
    """Replace Hydra's own sweeper by ours, which knows of folds and of each model's settings."""
    if sweeper._target_.endswith(".BasicSweeper"):
        from hydra_plugins.xmtc_sweeper import GridSweeper

        _use_plugin(sweeper, GridSweeper)


def _use_plugin(config: DictConfig, plugin: type) -> None:
    """Have the config of a launcher or a sweeper name this class."""
    Plugins.instance().register(plugin)
    with read_write(config):
        config._target_ = f"{plugin.__module__}.{plugin.__name__}"


def _overrides(hydra: DictConfig) -> dict[str, Override]:
    """Return the last override of each key, from an experiment's config or the command line."""
    values: Any = OmegaConf.to_container(hydra)  # An override may refer to what only a job has.
    prepared = [f"{key}={value}" for key, value in (values["sweeper"].get("params") or {}).items()]
    parser = OverridesParser.create(GlobalHydra.instance().config_loader())
    parsed = parser.parse_overrides([*prepared, *values["overrides"]["task"]])
    return {override.key_or_group: override for override in parsed}


def _refuse_to_export_a_grid(config: DictConfig, overrides: dict[str, Override]) -> None:
    swept = {key: override for key, override in overrides.items() if _has_several_values(override)}
    if swept and ("export" in swept or any(map(_exports, _variants(config, swept.values())))):
        # Hydra would turn an exception into a warning, and go on.
        remedy = f"give {next(iter(swept))} one value, or leave export out"
        sys.exit(f"error: export takes one job, not a grid; {remedy}")


def _has_several_values(override: Override) -> bool:
    if override.is_discrete_sweep():
        return len(set(override.sweep_string_iterator())) > 1
    return override.is_sweep_override()


def _variants(config: DictConfig, swept: Iterable[Override]) -> Iterator[DictConfig]:
    """Yield the sweep's config, and then that config with each experiment that it sweeps over."""
    yield config
    loader = GlobalHydra.instance().config_loader()
    for override in swept:
        for name in override.sweep_iterator() if override.key_or_group == "experiment" else ():
            with suppress(HydraException):  # The sweep itself will report a wrong name.
                yield loader.load_sweep_config(config, [f"{override.get_key_element()}={name}"])


def _exports(config: DictConfig) -> bool:
    return OmegaConf.is_interpolation(config, "export") or bool(config.export)


def _time_a_sweep_over_threads(hydra: DictConfig, overrides: dict[str, Override]) -> None:
    """Add `timed=true` to a sweep over `threads`, whose jobs would otherwise all be one run."""
    threads = overrides.get("threads")
    if threads and threads.is_sweep_override() and "timed" not in overrides:
        with read_write(hydra.overrides.task):
            hydra.overrides.task.append("timed=true")
