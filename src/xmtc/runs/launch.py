"""Starts a job in a fresh process, and records it if that process dies.

A process for each job keeps one job's crash, memory and environment away from the next.
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from xmtc.errors import XmtcError
from xmtc.runs import machine
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.runs.identity import run_name

_GRACE_SECONDS = 20


def launch(config: Config, sweep: str | None) -> RunFolder:
    """Run the job unless it has been run, and return its folder, which then has a result."""
    obstacle = None
    try:
        config.check()
        config.fetch()
        name = run_name(config, has_input=True)
    except (XmtcError, OSError) as error:
        obstacle, name = str(error), run_name(config, has_input=False)
    folder = RunFolder(Path(config["out"], name))
    folder.path.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.path / ".lock"):
        if folder.is_finished and not config["force"]:
            print(f"{name} is finished already; force=true runs it again", file=sys.stderr)
            return folder
        folder.start(config)
        options = {"sweep": sweep, "obstacle": obstacle}
        threads = (
            config["threads"] if config["threads"] and not obstacle else machine.usable_cores()
        )
        try:
            code = _run(
                [str(folder.path), *(f"--{k}={v}" for k, v in options.items() if v)], threads
            )
        except KeyboardInterrupt:
            if folder.read_result() is None:
                folder.write_result(config, "failed", sweep=sweep, reason="interrupted")
            raise
        if folder.read_result() is None:
            folder.write_result(config, "failed", sweep=sweep, reason=_cause_of_death(code))
    return folder


def _run(arguments: list[str], threads: int) -> int:
    # The job imports from where this process does, and only from there (-P).
    environment = {"PYTHONPATH": os.pathsep.join(sys.path), **machine.job_environment(threads)}
    command = [sys.executable, "-P", "-m", "xmtc.runs.job", *arguments]
    with subprocess.Popen(command, env=os.environ | environment) as process:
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


def _cause_of_death(code: int) -> str:
    if code >= 0:
        return f"the job's process ended with exit code {code} and no result"
    hint = ", perhaps for lack of memory" if code == -signal.SIGKILL else ""
    return f"the job's process was killed by {signal.Signals(-code).name}{hint}"
