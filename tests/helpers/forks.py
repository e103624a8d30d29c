"""These helpers give a test further processes that need not import torch and the like again.

Each is forked from a server that has done only that. A test of how the launcher or Lightning starts
a process needs a fresh one instead, from `tests.helpers.jobs`.
"""

import multiprocessing
import os
import runpy
import sys
from contextlib import contextmanager

from lightning_fabric.plugins.environments.lightning import find_free_network_port

_IMPORTED = ["xmtc.runs.job.stages", "xmtc.deep.adapter", "xmtc.encoders.backbone"]
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(_IMPORTED)


@contextmanager
def forked(function, *arguments, **variables):
    """Yield a process that calls the function, and kill it when the block ends."""
    process = _FORKS.Process(target=_call, args=(function, arguments, os.environ | variables))
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


def as_two_ranks(function, *arguments):
    """Call the function in two processes that Lightning joins under DDP. Both must succeed."""
    shared = {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(find_free_network_port()),
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
    }
    with (
        forked(function, *arguments, **shared, LOCAL_RANK="0") as first,
        forked(function, *arguments, **shared, LOCAL_RANK="1") as second,
    ):
        for process in (first, second):
            process.join(timeout=300)
            assert process.exitcode == 0


def job_in(folder):
    """Be the process of the job whose config lies in this folder."""
    sys.argv = ["job", str(folder)]
    runpy.run_module("xmtc.runs.job", run_name="__main__")


def _call(function, arguments, environment):
    os.environ.clear()  # The server has the variables of the test that first needed it.
    os.environ.update(environment)
    function(*arguments)
