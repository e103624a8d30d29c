"""This module notices the files that a user's model runs although its source does not show them.

A model can import by a computed name, after changing `sys.path`, or straight from a path. A run's
name cannot cover such files, since they are known only once the job runs. So their hashes are kept
with all that was computed from them: the result, the checkpoints and the tuning trials.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from xmtc.files import read_json, remove, write_json
from xmtc.support.sources import hash_file, is_users_file

_RECORD = "late_imports.json"

_watchers: list[Callable[[Path], None]] = []


@contextmanager
def watching(covered: Collection[Path], folders: Sequence[Path]) -> Iterator[dict[str, str]]:
    """Yield a dictionary that gains the hash of each of the user's files as the block runs it.

    Args:
        covered: The files to leave out, because the run's name covers them.
        folders: The folders that keep the hashes too, in case the job is killed.
    """
    hashes: dict[str, str] = {}
    start = time.time()

    def note(path: Path) -> None:
        if str(path) in hashes or path in covered or not is_users_file(path):
            return
        # Libraries such as torch generate modules there, and delete them again.
        if path.is_relative_to(tempfile.gettempdir()) and path.stat().st_mtime > start:
            return
        hashes[str(path)] = hash_file(path)
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
            write_json(folder / _RECORD, _recorded(folder) | hashes)

    _add_hook()
    _watchers.append(note)
    try:
        yield hashes
    finally:
        _watchers.remove(note)


def have_changed(hashes: Mapping[str, str]) -> bool:
    """Tell whether any of these files has been edited or removed since it was hashed."""
    return any(
        not Path(path).is_file() or hash_file(Path(path)) != known for path, known in hashes.items()
    )


def remove_if_outdated(folder: Path) -> None:
    """Remove a folder of checkpoints or trials that came from a file which has since changed."""
    with suppress(ValueError):  # A damaged record cannot show that the files are the same.
        if not have_changed(_recorded(folder)):
            return
    remove(folder)


@cache
def _add_hook() -> None:
    """Have Python tell the watchers of each file that it runs.

    All of them share one hook. A hook cannot be removed, and slows even each call of `id`.
    """

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec":
            for note in _watchers:
                note(Path(getattr(arguments[0], "co_filename", "")).absolute())

    sys.addaudithook(hook)


def _recorded(folder: Path) -> dict[str, str]:
    return read_json(folder / _RECORD) if (folder / _RECORD).exists() else {}
