"""Ways to run the product: as a user does, or more quickly inside the test's process."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import redirect_stdout
from io import BytesIO, TextIOWrapper
from pathlib import Path

from tests.helpers import ROOT
from xmtc import cli
from xmtc.runs import composition
from xmtc.runs.job.attempt import run_job
from xmtc.runs.launching.process import locate

RUN_PY = [sys.executable, str(ROOT / "run.py")]


def run_py(*arguments, env=None, cwd=None):
    environment = os.environ | (env or {})
    command = [*RUN_PY, *map(str, arguments)]
    return subprocess.run(command, env=environment, cwd=cwd, capture_output=True, text=True)


def compose(*overrides):
    return composition.compose(overrides)


def run_here(*overrides):
    config = compose(*overrides)
    folder, failure = locate(config)
    folder.start(config)
    run_job(folder, failure=failure)
    return folder


def finished(*overrides):
    folder = run_here(*overrides)
    reason = folder.read_result()["reason"]
    assert reason is None, reason
    return folder


def results(out):
    return [json.loads(path.read_text()) for path in sorted(Path(out).glob("*/result.json"))]


def xmtc(*arguments):
    """What the command prints. An error arrives as SystemExit with its message."""
    stdout = TextIOWrapper(BytesIO(), encoding="utf-8", write_through=True)
    with redirect_stdout(stdout):
        cli.main(list(map(str, arguments)))
    return stdout.buffer.getvalue().decode()


def predict(*arguments):
    return [json.loads(line) for line in xmtc("predict", *arguments).split("\n")[:-1]]


def start_py(*arguments):
    """run.py in the background, with Ctrl-C as in a terminal."""
    return subprocess.Popen(
        [*RUN_PY, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.1)
    raise TimeoutError
