"""This module starts the fresh Python process in which one job runs.

That process needs seconds to import its libraries, and needs to know nothing of the job for it. So
it starts first, and gets its arguments on standard input once the launcher is ready. This module
imports little, so that a command can start it before it loads Hydra.
"""

import json
import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from xmtc.support import machine

_GRACE_SECONDS = 20
_TURN_SECONDS = 1
# These variables would make Lightning take the job's process for a rank of someone else's job.
_RANK_VARIABLES = (
    *("RANK", "LOCAL_RANK", "GROUP_RANK", "NODE_RANK"),
    *("WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"),
)


class Interpreter:
    """An `Interpreter` is a process that imports a job's libraries, and then waits for one job."""

    def __init__(self, environment: dict[str, str]) -> None:
        self._surroundings = environment, Path.cwd()
        command = [sys.executable, "-m", "xmtc.runs.job", "--launched"]
        self._process = subprocess.Popen(command, bufsize=0, env=environment, stdin=subprocess.PIPE)

    def suits(self, environment: dict[str, str]) -> bool:
        """Tell whether the process is the same as one that would start now in this environment."""
        return self._surroundings == (environment, Path.cwd()) and self._process.poll() is None

    def run(self, arguments: Sequence[str], meanwhile: Callable[[], None] = lambda: None) -> int:
        """Run the job, and return its exit code. `meanwhile` is called once a second."""
        with self._process as process:
            try:
                assert process.stdin
                with suppress(BrokenPipeError):  # The process has died, and its code will tell.
                    process.stdin.write(f"{json.dumps(arguments)}\n".encode())
                while True:
                    with suppress(subprocess.TimeoutExpired):
                        return process.wait(_TURN_SECONDS)
                    meanwhile()
            except KeyboardInterrupt:
                self._stop()
                raise

    def close(self) -> None:
        """End the process, if it never got a job."""
        with self._process as process:
            process.kill()

    def _stop(self) -> None:
        """Let an interrupted job end by itself, then interrupt it, and in the end kill it.

        Ctrl-C in a terminal has reached the job already, but a signal to the launcher has not.
        """
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        with suppress(ValueError):  # Windows cannot send this signal.
            self._process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_GRACE_SECONDS)
        self._process.kill()


_spares: list[Interpreter] = []


def for_job(threads: int, variables: Mapping[str, str]) -> closing[Interpreter]:
    """Return an interpreter with these threads and further variables: the spare one, or a new one.

    Libraries read their variables as they are imported, so the spare one must match in all of them.
    """
    environment = _environment(threads) | dict(variables)
    if _spares and _spares[0].suits(environment):
        return closing(_spares.pop())
    close_spare()
    return closing(Interpreter(environment))


@contextmanager
def spare(arguments: Sequence[str]) -> Iterator[None]:
    """Start an interpreter for `xmtc run ARGUMENTS` ahead of time, if they look like one job.

    Its threads are a guess, since no config is composed yet. A wrong guess costs the head start.
    """
    if not any(argument.startswith("-") for argument in arguments):
        given = [int(m[1]) for a in arguments if (m := re.fullmatch(r"threads=([1-9][0-9]*)", a))]
        _spares.append(Interpreter(_environment(given[-1] if given else machine.usable_cores())))
    try:
        yield
    finally:
        close_spare()


def close_spare() -> None:
    """End the spare interpreter, if there is one that no job has taken."""
    if _spares:
        _spares.pop().close()


def _environment(threads: int) -> dict[str, str]:
    environment = {k: v for k, v in os.environ.items() if k not in _RANK_VARIABLES}
    environment.pop("HYDRA_FULL_ERROR", None)  # The launcher sets it for itself, as Hydra starts.
    # The job imports from where this process does, and only from there.
    environment |= {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONSAFEPATH": "1"}
    return environment | machine.job_environment(threads)
