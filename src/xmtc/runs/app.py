"""The Hydra applications behind `xmtc run` and `xmtc fetch`."""

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig

from xmtc.errors import Skipped, XmtcError
from xmtc.files import read_json, write_json
from xmtc.runs.config import CONFIG_MODULE, Config, plain_errors
from xmtc.runs.console import print_scores, print_sweep
from xmtc.runs.folder import RunFolder
from xmtc.runs.launch import launch
from xmtc.runs.overrides import quote_overrides, quoted


def run(arguments: list[str]) -> None:
    _start(_run_task, quote_overrides(arguments))


def fetch(arguments: list[str]) -> None:
    """Takes the arguments of `run`, and goes through the grid here, whatever its launcher."""
    failures: dict[str, None] = {}

    def task(hydra_config: DictConfig) -> None:
        config = Config.from_hydra(hydra_config)
        try:
            config.check()
            config.fetch()
            for warning in config.load_corpus().warnings:
                print(f"warning: {warning}", file=sys.stderr)
            print(f"{config.names['dataset']} is ready for {config.names['model']}")
        except Skipped:
            pass
        except XmtcError as error:
            failures[str(error)] = None

    kept = [a for a in arguments if not re.match(r"-m$|--multirun$|\+*hydra[./]launcher", a)]
    with TemporaryDirectory() as scratch:
        here = ["hydra/launcher=basic", f"hydra.sweep.dir={quoted(scratch)}"]
        _start(task, quote_overrides(["-m", *here, *kept]))
    if failures:
        raise XmtcError("\n".join(failures))


def _start(task: Callable[[DictConfig], Any], arguments: list[str]) -> None:
    sys.argv = [sys.argv[0], *arguments]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that errors reach the handlers here and in the CLI
    with plain_errors():
        hydra.main(f"pkg://{CONFIG_MODULE}", "config", version_base="1.3")(task)()


def _run_task(hydra_config: DictConfig) -> None:
    """What a launcher runs for each job, possibly on another machine."""
    state = HydraConfig.get()
    sweep = Path(state.sweep.dir) if state.mode == RunMode.MULTIRUN else None
    folder = launch(Config.from_hydra(hydra_config), sweep.name if sweep else None)
    result = folder.read_result() or {}
    if result["status"] == "finished":
        print_scores(_short(folder.path), result)
    elif result["status"] == "failed" and not sweep:
        sys.exit(f"error: {result['reason']}")  # to an exception Hydra would add lines of its own
    else:
        print(f"{result['status']}: {result['reason']}", file=sys.stderr)
    if sweep:
        job = {"folder": str(folder.path), "overrides": list(state.overrides.task)}
        write_json(sweep / f"job-{state.job.num:05}.json", job)


def _short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


class SweepSummary(Callback):
    """Ends a sweep with one table of its jobs, and with an error if any of them failed."""

    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
        jobs = []
        for job in map(read_json, sorted(Path(config.hydra.sweep.dir).glob("job-*.json"))):
            folder = RunFolder(Path(job["folder"]))
            jobs.append((folder.path.name, job["overrides"], folder.read_result() or {}))
        if jobs:
            print_sweep(jobs)
        if n_failed := sum(result["status"] == "failed" for *_, result in jobs):
            sys.exit(f"error: {n_failed} of {len(jobs)} jobs failed")
