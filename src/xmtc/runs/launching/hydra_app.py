"""These are the Hydra applications behind `xmtc run` and `xmtc fetch`."""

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
from xmtc.runs.composition import CONFIG_MODULE, resolve
from xmtc.runs.config import Config
from xmtc.runs.console import distinct_overrides, print_scores, print_table, short
from xmtc.runs.launching.dry_run import job_state
from xmtc.runs.launching.placement import placed
from xmtc.runs.launching.process import join_as_node, launch
from xmtc.runs.overrides import for_hydra, quoted
from xmtc.runs.provenance import started_by
from xmtc.runs.sweep_record import record, record_failure
from xmtc.runs.typos import plain_errors
from xmtc.support.progress import messages

logger = logging.getLogger(__name__)


def run(arguments: list[str]) -> None:
    """Run the job or the sweep that Hydra's command line describes."""

    def task(config: DictConfig) -> None:  # Hydra needs a function, and not a partial one.
        _run_task(config, arguments)

    if "--dry-run" in arguments:
        _dry_run([argument for argument in arguments if argument != "--dry-run"])
    else:
        _start(task, arguments)


def fetch(arguments: list[str]) -> None:
    """Download and prepare all that those jobs would need, so that they can run offline."""
    failures: dict[str, None] = {}
    for config, _ in _grid([*arguments, "export=null"]):
        try:
            config.check()
            config.fetch()
            for warning in config.load_corpus().warnings:
                logger.warning(warning)
            print(f"{config.names.dataset} is ready for {config.names.model}")
        except Skipped:
            pass
        except XmtcError as error:
            failures[str(error)] = None
    if failures:
        raise XmtcError("\n".join(failures))


def _dry_run(arguments: list[str]) -> None:
    configs, overrides = zip(*_grid(arguments), strict=True)
    rows = []
    for config, distinct in zip(configs, distinct_overrides(overrides), strict=True):
        state, remark, memory = job_state(config)
        estimate = f"{memory / 2**30:,.1f} GiB" if memory else ""
        rows.append([" ".join([config.title, *distinct]), state, estimate, remark])
    counts = Counter(state for _, state, *_ in rows)
    title = ", ".join(f"{counts[state]} {state}" for state in ("to do", "done", "impossible"))
    print_table(["job", "state", "memory", ""], rows, n_left=4, title=title)


def _grid(arguments: list[str]) -> list[tuple[Config, list[str]]]:
    """List the jobs of `xmtc run ARGUMENTS` with their overrides, and run none of them."""
    jobs = []

    def note(config: DictConfig) -> None:
        jobs.append((resolve(config), list(HydraConfig.get().overrides.task)))

    kept = [a for a in arguments if not re.match(r"-m$|--multirun$|\+*hydra[./]launcher", a)]
    with TemporaryDirectory() as scratch:
        here = ["hydra/launcher=basic", "hydra/hydra_logging=none"]
        _start(note, ["-m", *here, f"hydra.sweep.dir={quoted(scratch)}", *kept])
    return jobs


def _start(task: Callable[[DictConfig], Any], arguments: list[str]) -> None:
    sys.argv = [sys.argv[0], *for_hydra(arguments)]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Otherwise Hydra would catch and print errors itself.
    for name in ("httpx", "httpx2"):  # They would log each request to the model hub.
        logging.getLogger(name).setLevel(logging.WARNING)
    with plain_errors():
        hydra.main(f"pkg://{CONFIG_MODULE}", "config", version_base="1.3")(task)()


def _run_task(hydra_config: DictConfig, arguments: list[str]) -> None:
    """Launch one job and show its outcome. Hydra's launcher may call this on another machine."""
    # Hydra has just set up logging. With hydra/job_logging=disabled, it has silenced ours too.
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] == "xmtc":
            logging.getLogger(name).disabled = False
    with messages():
        _launch_and_show(hydra_config, arguments)


def _launch_and_show(hydra_config: DictConfig, arguments: list[str]) -> None:
    state = HydraConfig.get()
    sweep = Path(state.sweep.dir) if state.mode == RunMode.MULTIRUN else None
    overrides = list(state.overrides.task)
    try:
        config = resolve(hydra_config)
        is_later_job = sweep and state.job.num > 0
        # The sweep has refused this at its start, unless a model's or dataset's config exports.
        require(not (config.places.export and is_later_job), "export takes one job, not a grid")
        if not sweep:
            _say_if_one_fold(config, overrides)
        with placed(config, state.launcher, sweep) as placement:
            if placement.node:
                join_as_node(config, placement)
                return
            provenance = started_by(["run", *arguments], overrides)
            folder = launch(config, sweep.name if sweep else None, placement, provenance)
        result = folder.result
        if config.places.export and result["status"] == "skipped":
            raise XmtcError(f"nothing was exported, since the job was skipped: {result['reason']}")
        if sweep:
            record(sweep, state.job.num, overrides, folder.name, result)
    except (XmtcError, OSError) as error:
        if not sweep:
            sys.exit(f"error: {error}")  # Hydra would add lines of its own to an exception.
        record_failure(sweep, state.job.num, overrides, str(error))
        return
    if result["status"] == "finished":
        print_scores(short(folder.path), result)
    elif result["status"] == "failed" and not sweep:
        sys.exit(f"error: {result['reason']}")
    else:
        logger.info(f"{result['status']}: {result['reason']}")


def _say_if_one_fold(config: Config, overrides: list[str]) -> None:
    dataset, is_chosen = config.values["dataset"], any("dataset.fold=" in o for o in overrides)
    if dataset["folds"] and not is_chosen:
        logger.info(f"This is fold {dataset['fold']} of {dataset['folds']}; -m runs all of them")
