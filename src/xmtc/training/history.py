"""This module records a training's validation scores against its time, for the report's curves."""

from contextlib import suppress
from math import inf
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
        folder: The folder of the training's checkpoints, in which the points outlast a kill.
        may_write: False in the processes of DDP's other ranks.
    """

    def __init__(self, log: Log, folder: Path, may_write: bool) -> None:
        self._log, self._path, self._may_write = log, folder / "history.json", may_write
        self._own: list[Point] = []
        self._earlier: list[Point] = []
        if any(folder.rglob("*.ckpt")):
            with suppress(FileNotFoundError, ValueError):
                self._earlier = read_json(self._path)
        self._start = perf_counter()

    def __call__(self, values: dict[str, float]) -> None:
        scores = {k[4:]: round(float(v), 6) for k, v in values.items() if k.startswith("val/")}
        if scores:
            done = values.get("epoch", next(iter(values.values())))  # Other counters come first.
            self._own.append({"seconds": perf_counter() - self._start, "done": done, **scores})
            # Only the finished training tells how far its checkpoint had come.
            points = self.points(self._earlier[-1]["seconds"] if self._earlier else 0)
            same_step = (point["seconds"] for point in reversed(points) if point["done"] <= done)
            values = {**values, "elapsed": next(same_step, 0)}
            if self._may_write:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                write_json(self._path, points, indent=None)
        self._log(values)

    def points(self, earlier_seconds: float) -> list[Point]:
        """Return the points, given the time that training had taken before it was resumed.

        Most estimators report their restored steps again, and those keep their first times. A step
        that is not reported again is kept whatever its time, since a checkpoint's clock starts
        later than this one.
        """
        first = self._own[0]["done"] if self._own else inf
        earlier = [p for p in self._earlier if p["seconds"] <= earlier_seconds or p["done"] < first]
        own = (p for p in self._own if not earlier or p["done"] > earlier[-1]["done"])
        start = max([earlier_seconds, *(p["seconds"] for p in earlier)])
        return earlier + [p | {"seconds": round(p["seconds"] + start, 3)} for p in own]
