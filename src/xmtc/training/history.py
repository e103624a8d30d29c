"""This module records a training's validation scores against its time, for the report's curves."""

from contextlib import suppress
from pathlib import Path
from time import perf_counter

from xmtc.files import read_json, write_json
from xmtc.methods.base import Log

# A point has "seconds", "done" (the epochs or other steps so far), and each metric by its name.
Point = dict[str, float]


class History:
    """A `History` is a `Log` that keeps the points with validation scores, and passes all on.

    Args:
        log: The function that takes the points. Those that are kept also get the key "elapsed".
        path: The file that holds the points so far, from which a resumed training takes them.
        may_write: False in the processes of DDP's other ranks.
    """

    def __init__(self, log: Log, path: Path, may_write: bool) -> None:
        self.points: list[Point] = []
        self._log, self._path, self._may_write = log, path, may_write
        self._start, self._is_first = perf_counter(), True

    def __call__(self, values: dict[str, float]) -> None:
        scores = {k[4:]: round(float(v), 6) for k, v in values.items() if k.startswith("val/")}
        if scores:
            done = values.get("epoch", next(iter(values.values())))  # Other counters come first.
            if self._is_first:
                self._resume(done)
            values = {**values, "elapsed": (seconds := round(perf_counter() - self._start, 3))}
            self.points.append({"seconds": seconds, "done": done, **scores})
            if self._may_write:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                write_json(self._path, self.points, indent=None)
        self._log(values)

    def _resume(self, done: float) -> None:
        """Take over an interrupted training's points before this step, and go on from its time."""
        self._is_first = False
        with suppress(FileNotFoundError, KeyError, TypeError, ValueError):
            if earlier := [point for point in read_json(self._path) if point["done"] < done]:
                self._start -= earlier[-1]["seconds"]
                self.points = earlier
