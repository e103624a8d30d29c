"""This module starts a job in a fresh process, and records it if that process dies.

A process for each job keeps one job's crash, memory and environment away from the next.
"""

import logging
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from xmtc.errors import XmtcError
from xmtc.files import locked, remove, write_json
from xmtc.runs import late_imports
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.runs.identity import is_done, run_name, trials_folder
from xmtc.runs.launching.placement import Placement
from xmtc.runs.result import Findings
from xmtc.support import machine
from xmtc.tagging import saved

logger = logging.getLogger(__name__)

_GRACE_SECONDS = 20
# These variables would make Lightning take the job's process for a rank of someone else's job.
_RANK_VARIABLES = (
    *("RANK", "LOCAL_RANK", "GROUP_RANK", "NODE_RANK"),
    *("WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"),
)


def launch(config: Config, sweep: str | None, placement: Placement | None = None) -> RunFolder:
    """Run the job unless it has been run, and return its folder, which then has a result."""
    (folder, failure), placement = locate(config), placement or Placement()
    with _locked(folder):
        if is_done(config, folder):
            _say_finished(config, folder, placement)
        else:
            _attempt(config, folder, placement, sweep, failure)
        if config.places.export and folder.is_finished:
            saved.copy(folder.model, Path(config.places.export))
            logger.info(f"The model is in {config.places.export}")
    return folder


def join_as_node(config: Config, placement: Placement) -> None:
    """Train along on a node above 0, while node 0 runs `launch` and writes the run's folder."""
    folder, failure = locate(config)
    if not failure and not is_done(config, folder):
        with TemporaryDirectory() as scratch:
            write_json(copy := Path(scratch, "config.json"), config.values)
            _run(folder, placement, config.settings.threads, config=str(copy))


def _say_finished(config: Config, folder: RunFolder, placement: Placement) -> None:
    """Say that the job need not run, and how to time it if the run had other threads."""
    logger.info(f"{folder.path.name} is finished already; force=true runs it again")
    had, has = folder.result["training"]["threads"], config.settings.threads or placement.threads
    if had != has and not config.settings.timed:
        logger.info(f"It ran with threads={had}; to time it with threads={has}, add timed=true")


def _attempt(
    config: Config, folder: RunFolder, placement: Placement, sweep: str | None, failure: str | None
) -> None:
    late_imports.remove_if_outdated(folder.checkpoints)
    if not failure and "tune" in config.uses:
        trials = trials_folder(config)
        with locked(trials):  # Another seed's job may be in the middle of the search.
            late_imports.remove_if_outdated(trials)
            if config.places.force:
                remove(trials)
    folder.start(config)
    threads = None if failure else config.settings.threads
    try:
        code = _run(folder, placement, threads, sweep=sweep, failure=failure)
    except KeyboardInterrupt:
        if folder.read_result() is None:
            folder.write_result(config, "failed", Findings(sweep=sweep), "interrupted")
        raise
    if folder.read_result() is None:
        folder.write_result(config, "failed", Findings(sweep=sweep), _cause_of_death(folder, code))


def locate(config: Config) -> tuple[RunFolder, str | None]:
    """Put the job's input in place and return its folder, with the error if that has failed."""
    failure = None
    try:
        config.check()
        config.fetch()
        name = run_name(config, has_input=True)
    except (XmtcError, OSError) as error:
        failure, name = str(error), run_name(config, has_input=False)
    return RunFolder(Path(config.places.out, name)), failure


@contextmanager
def _locked(folder: RunFolder) -> Iterator[None]:
    """Hold the run's lock, after waiting for any other submission of the same job."""
    folder.path.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.path / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        logger.info(f"{folder.path.name} is running elsewhere; waiting for it")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _run(
    folder: RunFolder, placement: Placement, threads: int | None, **options: str | None
) -> int:
    """Start the job's process with these options, wait for it, and return its exit code."""
    threads = threads or placement.threads
    environment = {k: v for k, v in os.environ.items() if k not in _RANK_VARIABLES}
    # The job imports from where this process does, and only from there.
    environment |= {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONSAFEPATH": "1"}
    environment |= machine.job_environment(threads) | placement.environment
    flags = [f"--{name}={value}" for name, value in options.items() if value]
    command = [sys.executable, "-m", "xmtc.runs.job", str(folder.path), f"--threads={threads}"]
    command += ["--end-with-stdin", *flags]
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE) as process:
        try:
            return process.wait()
        except KeyboardInterrupt:
            _stop(process)
            raise


def _stop(process: subprocess.Popen) -> None:
    """Let an interrupted job end by itself, then interrupt it, and in the end kill it.

    Ctrl-C in a terminal has reached the job already, but a signal to this process alone has not.
    """
    for wait, escalate in [(2, signal.SIGINT), (_GRACE_SECONDS, signal.SIGKILL)]:
        try:
            process.wait(wait)
        except subprocess.TimeoutExpired:
            process.send_signal(escalate)


def _cause_of_death(folder: RunFolder, code: int) -> str:
    if folder.traceback.exists():
        return f"one of the job's processes failed (see {folder.traceback})"
    if code >= 0:
        return f"the job's process ended with exit code {code} and no result"
    hint = ", perhaps for lack of memory" if code == -signal.SIGKILL else ""
    return f"the job's process was killed by {signal.Signals(-code).name}{hint}"
