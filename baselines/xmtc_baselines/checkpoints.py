"""This module keeps the finished parts of a fit on disk, so that an interrupted fit can go on."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path
from time import perf_counter
from typing import Any, TypeVar

from xmtc_baselines import storage
from xmtc_baselines.callbacks import logger

Piece = TypeVar("Piece")

SUFFIX = ".ckpt"
# A fit that ends saves what is left if that took this share of the interval. Otherwise a job of
# many fits, each shorter than the interval, would keep nothing.
_WORTH_SAVING = 0.1


class Checkpoints:
    """`Checkpoints` collects the finished parts of one fit, and writes them out now and then.

    A part is anything that `storage` can save, and it must not change once it has been handed over.
    It must depend only on the data and the settings, so that a resumed fit ends as an unbroken one.

    Args:
        folder: The folder of this fit alone. With None, nothing is kept.
        interval: The number of seconds after which the parts that have finished are written.

    Attributes:
        earlier_seconds: The time that the saved parts took, before this fit began.
    """

    def __init__(self, folder: Path | None = None, interval: float = 0) -> None:
        self.folder, self.interval = folder, interval
        self.earlier_seconds: float = self.load("seconds", float) or 0.0
        if self.earlier_seconds:
            logger.info("Resuming from the last checkpoint")
        self._start = self._saved_at = perf_counter()
        self._waiting: dict[str, Any] = {}

    def load(self, name: str, kind: type[Piece]) -> Piece | None:
        """Return the part that was last saved under `name`, or None if there is none."""
        if self.folder is None or not (path := self.folder / f"{name}{SUFFIX}").exists():
            return None
        return storage.load(path, {"part": kind})["part"]

    def keep(self, name: str, part: Any) -> None:
        """Take a part in place of any earlier one of this name, and save if it is time."""
        if self.folder is not None:
            self._waiting[name] = part
            self._save_after(self.interval)

    def series(
        self, name: str, kind: type[Piece], make: Callable[[int], Iterable[Piece]]
    ) -> Iterator[Piece]:
        """Yield the saved parts of a series, such as a forest's trees, and then the new ones.

        `make` takes the number of saved parts, and yields those that follow them.
        """
        for number in count():
            if (piece := self.load(f"{name}-{number}", kind)) is None:
                break
            yield piece
        for later, piece in enumerate(make(number), number):
            self.keep(f"{name}-{later}", piece)
            yield piece

    def finish(self) -> None:
        """Save the last parts of a fit that has ended, unless they are quickly made again."""
        self._save_after(_WORTH_SAVING * self.interval)

    def _save_after(self, seconds: float) -> None:
        if self.folder is None or not self._waiting or perf_counter() - self._saved_at < seconds:
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        self._waiting["seconds"] = self.earlier_seconds + perf_counter() - self._start
        for name, part in self._waiting.items():
            draft = self.folder / "draft.npz"  # A file gets its name only when it is whole.
            storage.save(draft, {"part": part})
            draft.replace(self.folder / f"{name}{SUFFIX}")
        self._waiting, self._saved_at = {}, perf_counter()
