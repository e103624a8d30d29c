"""`python -m xmtc.runs.job RUN_FOLDER` runs the job whose config lies in that folder.

A launcher gives only `--launched`, and sends the other arguments later, on standard input. For
several devices, Lightning starts the command again with all of them for each rank above 0.
"""

import argparse
import json
import logging
import os
import signal
import sys
import threading
from functools import partial
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue

from xmtc.support.startup import exit_at_once, exit_without_unloading, long_lived


def _main() -> None:
    sent = _follow_the_launcher() if "--launched" in sys.argv else None
    with exit_without_unloading() as exit_as_usual:
        with long_lived():
            import_module("xmtc.runs.job.stages")  # Every job needs it, and with it torch.
        if sent and len(sys.argv) == 2:
            sys.argv += sent.get()
        options = _parse()
        if not options.findings or "outside_code" in options.findings:
            exit_as_usual()  # A user's model may leave a file open.
        _run(options)


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--config", type=Path, help="a config to use in place of the folder's")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--findings", type=json.loads, help="what the launcher knows, as JSON")
    parser.add_argument("--curves", type=Path, help="a file for the curves, in place of W&B")
    parser.add_argument("--launched", action="store_true", help="exit when stdin closes")
    return parser.parse_args()


def _run(options: argparse.Namespace) -> None:
    # The model's module is not among these imports, since the job must see which files it imports,
    # and record any error that it raises.
    with long_lived():
        from xmtc.files import read_json
        from xmtc.runs.config import Config
        from xmtc.runs.folder import RunFolder
        from xmtc.runs.job import compiling
        from xmtc.runs.job.attempt import first_findings, run_job, run_other_rank, run_tracked
        from xmtc.runs.tracking import curves
        from xmtc.support.progress import messages

        folder = RunFolder(options.folder)
        config = Config(read_json(options.config)) if options.config else folder.read_config()
        import_module("xmtc.deep.adapter" if "trainer" in config.uses else "xmtc.methods.estimator")

    is_rank_zero = all(os.getenv(name, "0") == "0" for name in ("NODE_RANK", "LOCAL_RANK"))
    with messages(verbose=is_rank_zero), compiling.announced():
        if not is_rank_zero:
            run_other_rank(config, folder, options.threads)
            return
        try:
            if options.curves:
                log = partial(curves.append, options.curves)
                run_job(folder, options.findings, threads=options.threads, log=log)
            else:
                findings = options.findings or first_findings(config)
                run_tracked(folder, findings, threads=options.threads)
        except OSError as error:  # Not even a failed result could be written.
            logging.getLogger("xmtc").error(error)
            exit_at_once(1)
    if not folder.is_finished and _has_other_ranks():
        exit_at_once(1)


def _has_other_ranks() -> bool:
    """Tell whether this process has joined others under DDP.

    After a failure they may wait for it in a collective operation. With NCCL, Lightning's exit
    handler would in turn wait for them, until its timeout of half an hour.
    """
    from torch import distributed

    return distributed.is_available() and distributed.is_initialized()


def _follow_the_launcher() -> SimpleQueue[list[str]]:
    """Return a queue that gets the launcher's arguments, and exit when the launcher does.

    The launcher holds the run's lock, so the job must not outlive it. It also holds the other end
    of this process's standard input, which closes with it.
    """
    sent: SimpleQueue[list[str]] = SimpleQueue()

    def listen() -> None:
        line = b""
        while chunk := os.read(sys.stdin.fileno(), 1 << 16):
            if (line := line + chunk).endswith(b"\n"):
                sent.put(json.loads(line))
        os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    if hasattr(signal, "SIGUSR2"):  # Slurm's warning of the time limit is meant for the launcher.
        signal.signal(signal.SIGUSR2, signal.SIG_IGN)
    return sent


if __name__ == "__main__":
    try:
        _main()
    except KeyboardInterrupt:
        sys.exit(130)
