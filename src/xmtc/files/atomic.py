"""This module writes a file or a folder under a temporary name, so that none is seen half written.

A write to NAME uses up to three hidden names beside it, with a number of its own:

- `.NAME.NUMBER.part` is the draft.
- `.NAME.NUMBER.old` is the folder that the draft replaces, between the two renames.
- `.NAME.NUMBER.writing` is locked for as long as the write lasts. The system frees the lock if the
  writer is killed, so the next write in that folder can tell what is abandoned, and clear it away.
"""

import errno
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_LOCK_NAME = re.compile(r"\.(.+)\.\d+\.writing", re.DOTALL)
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# The file managers of macOS, Windows and KDE leave these in any folder that they show.
_LITTER = re.compile(r"\.DS_Store|\._.*|(eh)?thumbs\.db|desktop\.ini|\.directory", re.IGNORECASE)


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield a temporary name for a file or folder, which becomes `path` if the block succeeds.

    Several processes may write the same path, and the last one to finish wins.
    """
    clear_abandoned(path.parent)
    lock = path.with_name(f".{path.name}.{secrets.randbits(32)}.writing")
    try:
        with naming_a_full_disk(path), FileLock(lock):
            try:
                yield lock.with_suffix(".part")
                _put_in_place(lock, path)
            finally:
                _clear(lock, path)
    finally:
        lock.unlink(missing_ok=True)


def clear_abandoned(folder: Path) -> list[Path]:
    """Clear away what killed writers left in a folder, and return the paths still being written."""
    under_way = []
    for lock in folder.glob(".*.writing"):
        if match := _LOCK_NAME.fullmatch(lock.name):
            try:
                with FileLock(lock, timeout=0):
                    _clear(lock, folder / match[1])
                lock.unlink(missing_ok=True)
            except OSError:  # The lock is held, or it is another user's.
                under_way.append(folder / match[1])
    return under_way


@contextmanager
def naming_a_full_disk(path: Path | str) -> Iterator[None]:
    """Raise an `OSError` that names `path` if the block fails for lack of room.

    A failed write names no file, and torch and safetensors wrap it in errors of their own.
    """
    try:
        yield
    except Exception as error:
        words = f"{error} {error.__context__}"
        code = next((code for code in NO_ROOM if os.strerror(code) in words), None)
        if code is None:
            raise
        raise OSError(code, os.strerror(code), str(path)) from error


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Make other processes that lock `path` wait until the block ends. `path` need not exist."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        yield


def make_once(path: Path, write: Callable[[Path], object]) -> Path:
    """Call `write` to create the file or folder `path` unless it exists, and return `path`.

    A lock lets only one process write it. Any others wait, and then use the result.
    """
    if not path.exists():
        with locked(path):
            if not path.exists():
                with staged(path) as draft:
                    write(draft)
    return path


def remove(path: Path) -> None:
    """Delete a file, or a folder with all its content. A missing path is not an error."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def files_in(folder: Path) -> list[str]:
    """List a folder's files at any depth by relative path, without a file manager's own."""
    files = (path for path in folder.rglob("*") if path.is_file() and not is_litter(path))
    return sorted(path.relative_to(folder).as_posix() for path in files)


def is_litter(path: Path) -> bool:
    """Tell whether the file is one that a file manager keeps for itself, such as .DS_Store."""
    return bool(_LITTER.fullmatch(path.name))


def _put_in_place(lock: Path, path: Path) -> None:
    """Rename the draft to `path`. A folder that is there must first be moved out of the way."""
    draft, old = lock.with_suffix(".part"), lock.with_suffix(".old")
    while True:
        if draft.is_dir():
            remove(old)
            with suppress(FileNotFoundError):
                path.replace(old)
        try:
            draft.replace(path)
            return
        except OSError as error:
            # These two say that another writer's folder has just arrived there.
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST) or not draft.is_dir():
                raise


def _clear(lock: Path, path: Path) -> None:
    """Remove a write's draft and its old folder. That is put back if nothing has replaced it."""
    draft, old = lock.with_suffix(".part"), lock.with_suffix(".old")
    if old.exists() and draft.exists() and not path.exists():
        old.replace(path)
    remove(old)
    remove(draft)
