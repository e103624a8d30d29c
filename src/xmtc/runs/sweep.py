"""A sweep's record of its jobs, which may run on other machines, and the table at its end."""

import sys
from pathlib import Path
from typing import Any

from hydra.core.plugins import Plugins
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, read_write

from xmtc.files import read_json, write_json
from xmtc.runs.console import print_sweep

_SHOWN = ("status", "reason", "metrics", "seconds", "outside_knowledge")


def record(
    sweep: Path, number: int, overrides: list[str], name: str, result: dict[str, Any]
) -> None:
    job = {"name": name, "overrides": overrides, "result": {key: result.get(key) for key in _SHOWN}}
    write_json(sweep / f"job-{number:05}.json", job)


def record_failure(sweep: Path, number: int, overrides: list[str], reason: str) -> None:
    """Of a job that could not leave a result in a folder of its own."""
    result = {"status": "failed", "reason": reason, "metrics": {}, "seconds": {}}
    record(sweep, number, overrides, f"job {number}", result)


class Sweep(Callback):
    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        """Puts launchers that know each model's resources in the place of Hydra's submitit ones."""
        launcher = config.hydra.launcher
        module, name = launcher._target_.rsplit(".", 1)
        if module.startswith("hydra_plugins.hydra_submitit_launcher"):
            from hydra_plugins import xmtc_submitit

            Plugins.instance().register(getattr(xmtc_submitit, name))
            with read_write(launcher):
                launcher._target_ = f"{xmtc_submitit.__name__}.{name}"

    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
        """Prints one table of the jobs, and exits with an error if any of them failed."""
        jobs = list(map(read_json, sorted(Path(config.hydra.sweep.dir).glob("job-*.json"))))
        if jobs:
            print_sweep([(job["name"], job["overrides"], job["result"]) for job in jobs])
        if n_failed := sum(job["result"]["status"] == "failed" for job in jobs):
            sys.exit(f"error: {n_failed} of {len(jobs)} jobs failed")
