"""This module notices the files that a user's model runs although its source does not show them.

A model can import by a computed name, after changing `sys.path`, or straight from a path. A run's
name cannot cover such files, since they are known only once the job runs. So their hashes are kept
with all that was computed from them: the result, the checkpoints and the tuning trials.
"""

import sys
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from xmtc.files import read_json, remove, write_json
from xmtc.support.sources import hash_file, is_users_file

_RECORD = "late_imports.json"


@contextmanager
def watching(covered: Collection[Path], folders: Sequence[Path]) -> Iterator[dict[str, str]]:
    """Yield a dictionary that gains the hash of each of the user's files as the block runs it.

    Args:
        covered: The files to leave out, because the run's name covers them.
        folders: The folders that keep the hashes too, in case the job is killed.
    """
    hashes: dict[str, str] = {}
    start, is_watching = time.time(), True

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "exec" or not is_watching:
            return
        path = Path(getattr(arguments[0], "co_filename", "")).absolute()
        if str(path) in hashes or path in covered or not is_users_file(path):
            return
        # Libraries such as torch generate modules there, and delete them again.
        if path.is_relative_to(tempfile.gettempdir()) and path.stat().st_mtime > start:
            return
        hashes[str(path)] = hash_file(path)
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
            write_json(folder / _RECORD, _recorded(folder) | hashes)

    sys.addaudithook(note)  # Python has no way to remove it again.
    try:
        yield hashes
    finally:
        is_watching = False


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


def _recorded(folder: Path) -> dict[str, str]:
    return read_json(folder / _RECORD) if (folder / _RECORD).exists() else {}
