"""`python -m xmtc.runs.job RUN_FOLDER` runs the job whose config lies in that folder.

For several devices, Lightning starts the same command again for each rank above 0.
"""

import argparse
import os
import signal
import sys
import threading
from importlib import import_module
from pathlib import Path

from xmtc.files import read_json
from xmtc.runs.config import Config
from xmtc.runs.folder import RunFolder
from xmtc.runs.job.attempt import run_job, run_other_rank
from xmtc.support.progress import messages
from xmtc.support.startup import long_lived


def _main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--config", type=Path, help="a config to use in place of the folder's")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--sweep", help="the name of the job's sweep")
    parser.add_argument("--failure", help="an error that the launcher has met, to be recorded")
    parser.add_argument("--end-with-stdin", action="store_true", help="exit when stdin closes")
    options = parser.parse_args()
    folder = RunFolder(options.folder)
    if options.end_with_stdin:
        _end_with_the_launcher()
    config = Config(read_json(options.config)) if options.config else folder.read_config()
    if not options.failure:
        _import_libraries(config)
    is_rank_zero = all(os.getenv(name, "0") == "0" for name in ("NODE_RANK", "LOCAL_RANK"))
    with messages(verbose=is_rank_zero):
        if is_rank_zero:
            run_job(folder, options.sweep, options.failure, options.threads)
        else:
            run_other_rank(config, folder, options.threads)


def _import_libraries(config: Config) -> None:
    """Import torch and the job's other libraries.

    The model's module is not imported here, since the job must see which files it imports, and
    record any error that it raises.
    """
    adapter = "xmtc.deep.adapter" if "trainer" in config.uses else "xmtc.methods.estimator"
    with long_lived():
        import_module("xmtc.runs.job.stages")
        import_module(adapter)


def _end_with_the_launcher() -> None:
    """Exit when the launcher does, since it holds the run's lock.

    The launcher also holds the other end of this process's standard input, which closes with it.
    """

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
    if hasattr(signal, "SIGUSR2"):  # Slurm's warning of the time limit is meant for the launcher.
        signal.signal(signal.SIGUSR2, signal.SIG_IGN)


if __name__ == "__main__":
    try:
        _main()
    except KeyboardInterrupt:
        sys.exit(130)
