"""This module keeps the finished parts of a fit on disk, so that an interrupted fit can go on."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path
from time import perf_counter
from typing import Any, TypeVar
from zipfile import BadZipFile

from xmtc_baselines import storage
from xmtc_baselines.callbacks import logger

Part = TypeVar("Part")

# A fit that ends saves what is left if it took this share of the interval. Otherwise a job of many
# fits, each shorter than the interval, would keep nothing.
_WORTH_SAVING = 0.1


class Checkpoints:
    """`Checkpoints` collects the finished parts of one fit, and writes them out unless it is short.

    A part is anything that `storage` can save, and it must not change once it has been handed over.
    It must depend only on the data and the settings, so that a resumed fit ends as an unbroken one.

    Each call of `load` or `series` starts a new use of its name, with files of its own. So a
    subclass can call its base class's `_fit` several times.

    Args:
        folder: The folder of this fit alone. With None, nothing is kept.
        interval: The number of seconds for which finished parts may wait to be written.

    Attributes:
        earlier_seconds: The time that the saved parts took, before this fit began.
    """

    def __init__(self, folder: Path | None = None, interval: float = 0) -> None:
        self.folder, self.interval = folder, interval
        self.earlier_seconds = self._read("seconds", float) or 0.0
        if self.earlier_seconds:
            logger.info("Resuming from the last checkpoint")
        self._start = self._saved_at = perf_counter()
        self._waiting: dict[str, Any] = {}
        self._uses = Counter[str]()

    def load(self, name: str, kind: type[Part]) -> Part | None:
        """Return the state that `keep` last saved under `name`, or None if there is none."""
        self._uses[name] += 1
        return self._read(f"{name}-{self._uses[name]}", kind)

    def keep(self, name: str, state: Any) -> None:
        """Take a state in place of the last one of this name, and save it once in each interval."""
        self._add(f"{name}-{self._uses[name]}", state, waiting_since=self._saved_at)

    def series(
        self, name: str, kind: type[Part], make: Callable[[int], Iterable[Part]]
    ) -> Iterator[Part]:
        """Yield the saved parts of a series, such as a forest's trees, and then the new ones.

        `make` takes the number of saved parts, and yields those that follow them. Each part is
        written only once, so after the fit's first interval none of them has to wait.
        """
        self._uses[name] += 1
        prefix = f"{name}-{self._uses[name]}"
        for number in count():
            if (part := self._read(f"{prefix}-{number}", kind)) is None:
                break
            yield part
        for later, part in enumerate(make(number), number):
            self._add(f"{prefix}-{later}", part, waiting_since=self._start)
            yield part

    def finish(self) -> None:
        """Save the last parts of a fit that has ended, unless they are quickly made again."""
        if self._waiting and perf_counter() - self._start >= _WORTH_SAVING * self.interval:
            self._save()

    def _read(self, name: str, kind: type[Part]) -> Part | None:
        if self.folder is None or not (path := self.folder / f"{name}.ckpt").exists():
            return None
        try:
            return storage.load(path, {"part": kind})["part"]
        except (BadZipFile, EOFError, KeyError, ValueError):
            logger.warning(f"{path} is damaged, so its part of the training is repeated")
            return None

    def _add(self, name: str, part: Any, waiting_since: float) -> None:
        if self.folder is not None:
            self._waiting[name] = part
            if perf_counter() - waiting_since >= self.interval:
                self._save()

    def _save(self) -> None:
        assert self.folder is not None
        self.folder.mkdir(parents=True, exist_ok=True)
        self._waiting["seconds"] = self.earlier_seconds + perf_counter() - self._start
        for name, part in self._waiting.items():
            draft = self.folder / "draft.npz"  # A file gets its name only when it is whole.
            storage.save(draft, {"part": part})
            draft.replace(self.folder / f"{name}.ckpt")
        self._waiting, self._saved_at = {}, perf_counter()
