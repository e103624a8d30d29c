"""This module runs a job in a fresh process, logs it to W&B, and records it if that process dies.

A process for each job keeps one job's crash, memory and environment away from the next.
"""

import json
import logging
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from xmtc.errors import XmtcError
from xmtc.files import locked, write_json
from xmtc.runs import late_imports
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.runs.identity import is_done, other_inputs, run_name, trials_folder
from xmtc.runs.job.attempt import fail, first_findings, run_tracked
from xmtc.runs.launching import interpreter
from xmtc.runs.launching.placement import Placement
from xmtc.runs.result import Findings, Provenance
from xmtc.runs.tracking import curves
from xmtc.runs.tracking.wandb_run import tracked
from xmtc.tagging import saved

logger = logging.getLogger(__name__)


def launch(
    config: Config,
    sweep: str | None,
    placement: Placement | None = None,
    provenance: Provenance | None = None,
    folder: RunFolder | None = None,
) -> RunFolder:
    """Run the job unless it has been run, and return the folder that has this job's result.

    That is the run's folder, unless the job was to replace a finished result and did not finish.
    The run's folder is the one that its identity names, unless `folder` gives another.
    """
    (own, failure), placement = locate(config), placement or Placement()
    folder = folder or own
    with _locked(folder):
        folder.adopt_rerun()  # An earlier launcher may have been killed before it could.
        if is_done(config, folder):
            _say_finished(config, folder, placement)
        else:
            findings = first_findings(config, sweep)
            findings.update(provenance or Provenance())
            findings["inputs"] = {} if failure else other_inputs(config)
            folder = _replace_result(config, folder, placement, findings, failure)
        if config.places.export and folder.is_finished:
            saved.copy(folder.model, Path(config.places.export))
            logger.info(f"The model is in {config.places.export}")
    return folder


def join_as_node(config: Config, placement: Placement) -> None:
    """Train along on a node above 0, while node 0 runs `launch` and writes the run's folder."""
    folder, failure = locate(config)
    if not failure and not is_done(config, folder):
        threads = _threads(config, placement)
        with (
            interpreter.for_job(threads, placement.environment) as job,
            TemporaryDirectory() as scratch,
        ):
            write_json(copy := Path(scratch, "config.json"), config.values)
            job.run([str(folder.for_next_job().path), f"--threads={threads}", f"--config={copy}"])


def _say_finished(config: Config, folder: RunFolder, placement: Placement) -> None:
    """Say that the job need not run, and how the run differed from what it would be now."""
    logger.info(f"{folder.name} is finished already; force=true runs it again")
    if folder.rerun.path.exists():
        logger.info(f"A rerun did not finish; force=true resumes it, or delete {folder.rerun.path}")
    if problem := folder.result["hardware"].get("gpu_problem"):
        logger.warning(f"it ran on the CPU, since the GPU could not be used then: {problem}")
    had, has = folder.result["training"]["threads"], _threads(config, placement)
    if had != has and not config.settings.timed:
        logger.info(f"It ran with threads={had}; to time it with threads={has}, add timed=true")


def _replace_result(
    config: Config, folder: RunFolder, placement: Placement, findings: Findings, failure: str | None
) -> RunFolder:
    """Run the job, and return the folder that has its result. A finished one is never lost."""
    if folder.is_finished and not config.places.force and not folder.is_intact:
        logger.warning(f"{folder.name} has a missing or damaged file, so it is run again")
    working = folder.for_next_job()
    _attempt(config, working, placement, findings, failure)
    if working.is_finished:
        folder.adopt_rerun()
        return folder
    if working != folder:
        logger.info(f"{folder.name} keeps its earlier result")
    return working


def _attempt(
    config: Config, folder: RunFolder, placement: Placement, findings: Findings, failure: str | None
) -> None:
    late_imports.remove_if_outdated(folder.checkpoints)
    if not failure and "tune" in config.uses:
        trials = trials_folder(config)
        with locked(trials):  # Another seed's job may be in the middle of the search.
            late_imports.remove_if_outdated(trials)
    folder.start(config)
    try:
        if failure:  # Recording it needs no process.
            run_tracked(folder, findings, failure)
        else:
            _run(config, folder, placement, findings)
    except KeyboardInterrupt:
        if folder.read_result() is None:
            folder.write_result(config, "failed", findings, "interrupted")
        raise
    except Exception as error:  # W&B has failed, say, or the process could not start.
        if folder.read_result() is None:
            fail(config, folder, findings, error)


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
        logger.info(f"{folder.name} is running elsewhere; waiting for it")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _run(config: Config, folder: RunFolder, placement: Placement, findings: Findings) -> None:
    """Run the job in its own process, and log it to W&B, which starts while the job imports.

    A user's model may call `wandb.log` itself, so its job's own process holds the W&B run.
    """
    threads = _threads(config, placement)
    arguments = [str(folder.path), f"--threads={threads}", f"--findings={json.dumps(findings)}"]
    with interpreter.for_job(threads, placement.environment) as job, ExitStack() as tracking:
        if "outside_code" in findings:
            code = job.run(arguments)
        else:
            log = tracking.enter_context(tracked(config, folder, findings["sweep"]))
            relay = tracking.enter_context(curves.relayed(folder.curves, log))
            code = job.run([*arguments, f"--curves={folder.curves}"], meanwhile=relay)
        if folder.read_result() is None:
            folder.write_result(config, "failed", findings, _cause_of_death(folder, code))


def _threads(config: Config, placement: Placement) -> int:
    return config.settings.threads or placement.threads


def _cause_of_death(folder: RunFolder, code: int) -> str:
    if folder.traceback.exists():
        return f"one of the job's processes failed (see {folder.traceback})"
    if code >= 0:
        return f"the job's process ended with exit code {code} and no result"
    hint = ", perhaps for lack of memory" if code == -signal.SIGKILL else ""
    return f"the job's process was killed by {signal.Signals(-code).name}{hint}"
