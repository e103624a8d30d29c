"""The Hydra applications behind `xmtc run` and `xmtc fetch`."""

import logging
import os
import re
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from xmtc.errors import Skipped, XmtcError, require
from xmtc.runs.config import CONFIG_MODULE, Config, plain_errors
from xmtc.runs.console import own_overrides, print_scores, print_table
from xmtc.runs.launching.dry_run import foresee
from xmtc.runs.launching.placement import placed
from xmtc.runs.launching.process import assist, launch
from xmtc.runs.overrides import quote_overrides, quoted
from xmtc.runs.sweep import record, record_failure


def run(arguments: list[str]) -> None:
    if "--dry-run" in arguments:
        _dry_run([argument for argument in arguments if argument != "--dry-run"])
    else:
        _start(_run_task, quote_overrides(arguments))


def fetch(arguments: list[str]) -> None:
    failures: dict[str, None] = {}
    for config, _ in _grid(arguments):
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
    if failures:
        raise XmtcError("\n".join(failures))


def _dry_run(arguments: list[str]) -> None:
    configs, overrides = zip(*_grid(arguments), strict=True)
    rows = [
        [" ".join([config.title, *own]), *foresee(config)]
        for config, own in zip(configs, own_overrides(overrides), strict=True)
    ]
    counts = Counter(state for _, state, _ in rows)
    title = ", ".join(f"{counts[state]} {state}" for state in ("to do", "done", "impossible"))
    print_table(["job", "state", ""], rows, n_left=3, title=title)


def _grid(arguments: list[str]) -> list[tuple[Config, list[str]]]:
    """The jobs of `xmtc run ARGUMENTS`, each with its overrides, whatever the launcher."""
    jobs = []

    def note(config: DictConfig) -> None:
        jobs.append((Config.from_hydra(config), list(HydraConfig.get().overrides.task)))

    kept = [a for a in arguments if not re.match(r"-m$|--multirun$|\+*hydra[./]launcher", a)]
    with TemporaryDirectory() as scratch:
        here = ["hydra/launcher=basic", "hydra/hydra_logging=disabled"]
        _start(note, quote_overrides(["-m", *here, f"hydra.sweep.dir={quoted(scratch)}", *kept]))
    return jobs


def _start(task: Callable[[DictConfig], Any], arguments: list[str]) -> None:
    sys.argv = [sys.argv[0], *arguments]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that errors reach the handlers here and in the CLI
    for name in ("httpx", "httpx2"):  # Hydra's logging would show each request to the model hub
        logging.getLogger(name).setLevel(logging.WARNING)
    with plain_errors():
        hydra.main(f"pkg://{CONFIG_MODULE}", "config", version_base="1.3")(task)()


def _run_task(hydra_config: DictConfig) -> None:
    """What a launcher runs for each job, possibly on another machine."""
    state = HydraConfig.get()
    sweep = Path(state.sweep.dir) if state.mode == RunMode.MULTIRUN else None
    overrides = list(state.overrides.task)
    try:
        with plain_errors():
            config = Config.from_hydra(hydra_config)
        is_further_job = sweep and state.job.num > 0
        require(not (config["export"] and is_further_job), "export takes one job, not a grid")
        with placed(config, state.launcher, sweep) as placement:
            if placement.node:
                assist(config, placement)
                return
            folder = launch(config, sweep.name if sweep else None, placement)
        result = folder.read_result() or {}
        if sweep:
            record(sweep, state.job.num, overrides, folder.path.name, result)
    except (XmtcError, OSError) as error:
        if not sweep:
            sys.exit(f"error: {error}")  # to an exception Hydra would add lines of its own
        record_failure(sweep, state.job.num, overrides, str(error))
        return
    if result["status"] == "finished":
        print_scores(_short(folder.path), result)
    elif result["status"] == "failed" and not sweep:
        sys.exit(f"error: {result['reason']}")
    else:
        print(f"{result['status']}: {result['reason']}", file=sys.stderr)


def _short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
