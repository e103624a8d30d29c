"""This module measures whole commands, for the benchmarks that run a tool as its users do."""

import json
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

MEASURE = Path(__file__).parents[1] / "measure.py"

Command = Sequence[str | Path]


class Cost(NamedTuple):
    """A `Cost` holds some commands' wall time, and the peak memory of their largest process."""

    seconds: float
    peak_bytes: int


def in_turn(commands: Sequence[Command], folder: Path) -> Cost:
    """Run the commands in `folder`, one after another."""
    seconds, peaks = zip(*map(partial(_run, folder), commands), strict=True)
    return Cost(sum(seconds), max(peaks))


def at_once(commands: Sequence[Command], folder: Path) -> Cost:
    """Run the commands in `folder`, all at the same time."""
    with ThreadPoolExecutor(len(commands)) as threads:
        seconds, peaks = zip(*threads.map(partial(_run, folder), commands), strict=True)
    return Cost(max(seconds), max(peaks))


def _run(folder: Path, command: Command) -> Cost:
    measured = [sys.executable, MEASURE, *command]
    job = subprocess.run(measured, cwd=folder, capture_output=True, text=True)
    if job.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{job.stderr}")
    cost = json.loads(job.stdout)
    return Cost(cost["wall"], cost["peak_bytes"])
