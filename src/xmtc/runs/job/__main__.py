"""One job, in a process of its own, which records how it went in its folder and in W&B.

Started as `python -m xmtc.runs.job RUN_FOLDER` on the config that lies there. For several devices,
Lightning starts the same command again. Those processes only compute.
"""

import argparse
import os
import signal
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from xmtc.errors import Skipped, XmtcError
from xmtc.files import read_json, remove
from xmtc.methods.base import Log
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.runs.identity import code_fingerprints
from xmtc.runs.tracking.wandb_run import tracked
from xmtc.support import machine


def run_job(
    folder: RunFolder,
    sweep: str | None = None,
    obstacle: str | None = None,
    threads: int | None = None,
) -> None:
    """Leaves a result, whatever happens. `obstacle` is a failure that the launcher has met."""
    config = folder.read_config()
    facts: dict[str, Any] = {
        "sweep": sweep,
        **code_fingerprints(config),
        "versions": machine.versions(),
        "hardware": machine.hardware(),
    }
    try:
        with tracked(config, folder, sweep) as run:
            _attempt(config, folder, obstacle, threads, run.log, facts)
    except Exception as error:  # of W&B itself, or in writing the result
        if folder.read_result() is None:
            _fail(config, folder, facts, error)


def _attempt(
    config: Config,
    folder: RunFolder,
    obstacle: str | None,
    threads: int | None,
    log: Log,
    facts: dict[str, Any],
) -> None:
    try:
        config.check()
        if obstacle:
            raise XmtcError(obstacle)
        from xmtc.runs.job.stages import Experiment  # with torch, which takes seconds

        Experiment(config, folder, threads, log, facts).run()
    except Skipped as error:
        folder.write_result(config, "skipped", **facts, reason=str(error))
    except Exception as error:
        _fail(config, folder, facts, error)
    else:
        folder.write_result(config, "finished", **facts, peak_memory_bytes=machine.peak_memory())
        remove(folder.checkpoints)


def _fail(config: Config, folder: RunFolder, facts: dict[str, Any], error: Exception) -> None:
    reason = str(error)
    if not isinstance(error, XmtcError):
        _keep_traceback(folder)
        reason = f"{type(error).__name__}: {error} (see {folder.traceback})"
    folder.write_result(config, "failed", **facts, reason=reason)


def _assist(config: Config, folder: RunFolder, threads: int | None) -> None:
    from xmtc.runs.job.stages import Experiment

    try:
        with suppress(XmtcError):  # the first process meets it too, and reports it
            Experiment(config, folder, threads, is_first=False).run()
    except Exception:
        _keep_traceback(folder)
        sys.exit(1)


def _keep_traceback(folder: RunFolder) -> None:
    with suppress(OSError), folder.traceback.open("a", errors="replace") as file:
        traceback.print_exc(file=file)


def _end_with_the_launcher() -> None:
    """The launcher holds the run's lock, and the other end of this process's standard input."""

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
    if hasattr(signal, "SIGUSR2"):  # Slurm's warning of the time limit is for the launcher
        signal.signal(signal.SIGUSR2, signal.SIG_IGN)


def _main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--config", type=Path, help="in place of the folder's")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--sweep")
    parser.add_argument("--obstacle")
    parser.add_argument("--tethered", action="store_true", help="end when standard input does")
    options = parser.parse_args()
    folder = RunFolder(options.folder)
    if options.tethered:
        _end_with_the_launcher()
    if any(os.getenv(name, "0") != "0" for name in ("NODE_RANK", "LOCAL_RANK")):
        config = Config(read_json(options.config)) if options.config else folder.read_config()
        _assist(config, folder, options.threads)
    else:
        run_job(folder, options.sweep, options.obstacle, options.threads)


if __name__ == "__main__":
    try:
        _main()
    except KeyboardInterrupt:
        sys.exit(130)
