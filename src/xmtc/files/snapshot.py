"""This module reads a folder as it was at one moment, although a writer may replace it."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from xmtc.files.atomic import clear_abandoned, files_in, naming_a_full_disk

Content = TypeVar("Content")

_WAIT_SECONDS = 10


class _Replaced(Exception):
    """This error says that a folder was replaced while it was read."""


def read_whole(folder: Path, marker: str, read: Callable[[Path], Content]) -> Content:
    """Return `read(folder)`, with all its files from one version of the folder.

    No lock is needed, so the folder may be read-only. If it was replaced during the reading, a
    private copy is read instead. Reading it again in place might never end, since a writer can be
    quicker than `read`.

    Args:
        marker: The name of a file that every version of the folder has.
    """
    with suppress(_Replaced), _unreplaced(folder / marker):
        return read(folder)
    with TemporaryDirectory() as scratch:
        while True:
            with suppress(_Replaced):
                _copy(folder / marker, Path(scratch))
                return read(Path(scratch))


def _copy(marker: Path, target: Path) -> None:
    """Copy the marker's folder. All its files are opened first, and then outlive a replacement."""
    folder = marker.parent
    with ExitStack() as stack:
        with _unreplaced(marker):
            files = {n: stack.enter_context((folder / n).open("rb")) for n in files_in(folder)}
        for name, file in files.items():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            with naming_a_full_disk(target), (target / name).open("wb") as copy:
                shutil.copyfileobj(file, copy)


@contextmanager
def _unreplaced(marker: Path) -> Iterator[None]:
    """Raise `_Replaced`, in place of any error, if `marker` is another file after the block."""
    with ExitStack() as stack:
        before = None
        # While the file is open, no later one can get its inode.
        with suppress(FileNotFoundError, NotADirectoryError):
            before = os.fstat(stack.enter_context(marker.open("rb")).fileno())
        try:
            yield
        except Exception:
            _require_same(marker, before)
            raise
        _require_same(marker, before)


def _require_same(marker: Path, before: os.stat_result | None) -> None:
    if before is None:
        if _appears(marker):
            raise _Replaced
        return
    with suppress(OSError):
        if os.path.samestat(before, marker.stat()):
            return
    raise _Replaced


def _appears(marker: Path) -> bool:
    """Tell whether the file exists, after waiting for any writer of its folder.

    A folder is missing for a moment while it is replaced.
    """
    folder, deadline = marker.parent.resolve(), time.monotonic() + _WAIT_SECONDS
    while not marker.exists():
        if not clear_abandoned(folder) or time.monotonic() > deadline:
            return marker.exists()
        time.sleep(0.01)
    return True
