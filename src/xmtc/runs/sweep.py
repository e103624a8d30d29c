"""This module chooses a sweep's launcher, and prints the table at its end."""

import sys
from pathlib import Path
from typing import Any

from hydra.core.plugins import Plugins
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, read_write

from xmtc.runs.console import print_sweep
from xmtc.runs.sweep_record import read_records


class Sweep(Callback):
    """Hydra calls this callback at the start and at the end of a sweep."""

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        """Replace Hydra's submitit launchers by ours, which know each model's resources."""
        launcher = config.hydra.launcher
        module, name = launcher._target_.rsplit(".", 1)
        if module.startswith("hydra_plugins.hydra_submitit_launcher"):
            from hydra_plugins import xmtc_submitit

            Plugins.instance().register(getattr(xmtc_submitit, name))
            with read_write(launcher):
                launcher._target_ = f"{xmtc_submitit.__name__}.{name}"

    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
        """Print one table of the jobs, and exit with an error if any of them failed."""
        if jobs := read_records(Path(config.hydra.sweep.dir)):
            print_sweep(jobs)
        if n_failed := sum(result["status"] == "failed" for *_, result in jobs):
            sys.exit(f"error: {n_failed} of {len(jobs)} jobs failed")
