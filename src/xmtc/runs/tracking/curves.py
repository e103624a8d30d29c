"""This module carries the points of a job's curves to its launcher, which logs them to W&B.

They go through a file, with a line of JSON for each, so the job never waits for the launcher.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from xmtc.files import naming_a_full_disk, plain_value, remove
from xmtc.methods.base import Log


def append(path: Path, points: dict[str, Any]) -> None:
    """Add the points of one step to the file at `path`."""
    with naming_a_full_disk(path), path.open("a", encoding="ascii") as file:
        file.write(f"{json.dumps(points, default=plain_value)}\n")


@contextmanager
def relayed(path: Path, log: Log) -> Iterator[Callable[[], None]]:
    """Create the file, and yield a function that passes its new lines to `log`.

    When the block ends, the remaining lines are passed on too, and the file is removed.
    """
    with path.open("w+b") as file:

        def relay() -> None:
            while (line := file.readline()).endswith(b"\n"):
                log(json.loads(line))
            file.seek(file.tell() - len(line))  # The job may be in the middle of this line.

        try:
            yield relay
        finally:
            relay()
            remove(path)
