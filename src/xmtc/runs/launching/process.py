"""Starts a job in a fresh process, and records it if that process dies.

A process for each job keeps one job's crash, memory and environment away from the next.
"""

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
from xmtc.files import remove, write_json
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.runs.identity import run_name, study_folder
from xmtc.runs.launching.placement import Placement
from xmtc.support import machine
from xmtc.tagging import saved

_GRACE_SECONDS = 20
# They would make Lightning take the job's process for a part of someone else's job.
_RANK_VARIABLES = {"LOCAL_RANK", "RANK", "GROUP_RANK", "NODE_RANK", "WORLD_SIZE"}
_RANK_VARIABLES |= {"MASTER_ADDR", "MASTER_PORT"}


def launch(config: Config, sweep: str | None, placement: Placement | None = None) -> RunFolder:
    """Run the job unless it has been run, and return its folder, which then has a result."""
    folder, obstacle = _locate(config)
    with _alone_in(folder):
        if folder.is_finished and not config["force"]:
            print(
                f"{folder.path.name} is finished already; force=true runs it again", file=sys.stderr
            )
        else:
            _attempt(config, folder, placement or Placement(), sweep, obstacle)
        if config["export"] and folder.is_finished:
            saved.copy(folder.model, Path(config["export"]))
            print(f"The model is in {config['export']}", file=sys.stderr)
    return folder


def _attempt(
    config: Config, folder: RunFolder, placement: Placement, sweep: str | None, obstacle: str | None
) -> None:
    folder.start(config)
    if config["force"] and not obstacle and config["tune"]["trials"]:
        remove(study_folder(config))
    threads = None if obstacle else config["threads"]
    try:
        code = _run(folder, placement, threads, sweep=sweep, obstacle=obstacle)
    except KeyboardInterrupt:
        if folder.read_result() is None:
            folder.write_result(config, "failed", sweep=sweep, reason="interrupted")
        raise
    if folder.read_result() is None:
        folder.write_result(config, "failed", sweep=sweep, reason=_cause_of_death(folder, code))


def assist(config: Config, placement: Placement) -> None:
    """What a further node does while the first one runs `launch`."""
    folder, obstacle = _locate(config)
    if not obstacle and (config["force"] or not folder.is_finished):
        with TemporaryDirectory() as scratch:
            write_json(copy := Path(scratch, "config.json"), config.values)
            _run(folder, placement, config["threads"], config=str(copy))


def _locate(config: Config) -> tuple[RunFolder, str | None]:
    """The job's folder, with its input in place; or else also what stands in its way."""
    obstacle = None
    try:
        config.check()
        config.fetch()
        name = run_name(config, has_input=True)
    except (XmtcError, OSError) as error:
        obstacle, name = str(error), run_name(config, has_input=False)
    return RunFolder(Path(config["out"], name)), obstacle


@contextmanager
def _alone_in(folder: RunFolder) -> Iterator[None]:
    folder.path.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.path / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print(f"{folder.path.name} is running elsewhere; waiting for it", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _run(
    folder: RunFolder, placement: Placement, threads: int | None, **options: str | None
) -> int:
    threads = threads or placement.threads
    environment = {k: v for k, v in os.environ.items() if k not in _RANK_VARIABLES}
    # The job imports from where this process does, and only from there.
    environment |= {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONSAFEPATH": "1"}
    environment |= machine.job_environment(threads) | placement.environment
    command = [sys.executable, "-m", "xmtc.runs.job", str(folder.path), f"--threads={threads}"]
    command += ["--tethered", *(f"--{name}={value}" for name, value in options.items() if value)]
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE) as process:
        try:
            return process.wait()
        except KeyboardInterrupt:
            _stop(process)
            raise


def _stop(process: subprocess.Popen) -> None:
    """Ctrl-C in a terminal has reached the job too. A signal to this process alone has not."""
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
