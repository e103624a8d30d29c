"""This module writes a file or a folder under a temporary name, so that none is seen half written.

A write to NAME uses up to three hidden names beside it, with a number of its own. The number
starts with a hash of the machine's name.

- `.NAME.NUMBER.part` is the draft.
- `.NAME.NUMBER.old` is the folder that the draft replaces, between the two renames.
- `.NAME.NUMBER.writing` is locked for as long as the write lasts. The system frees the lock if the
  writer is killed, so the next write in that folder can tell what is abandoned, and clear it away.
"""

import errno
import os
import platform
import re
import secrets
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_LOCK_NAME = re.compile(r"\.(.+)\.(\d+)\.writing", re.DOTALL)
_HOST = f"{zlib.crc32(platform.node().encode()) % 10**6:06}"
_DAY_SECONDS = 24 * 60 * 60
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# The file managers of macOS, Windows and KDE leave these in any folder that they show.
_LITTER = re.compile(r"\.DS_Store|\._.*|(eh)?thumbs\.db|desktop\.ini|\.directory", re.IGNORECASE)


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield a temporary name for a file or folder, which becomes `path` if the block succeeds.

    Several processes may write the same path, and the last one to finish wins.
    """
    clear_abandoned(path)
    lock = path.with_name(f".{path.name}.{_HOST}{secrets.randbits(32)}.writing")
    with naming_a_full_disk(path), ExitStack() as stack:
        stack.callback(lock.unlink, missing_ok=True)
        with suppress(OSError):  # Where locks do not work, an abandoned draft merely stays.
            stack.enter_context(FileLock(lock))
        stack.callback(_clear, lock, path)
        yield lock.with_suffix(".part")
        _put_in_place(lock, path)


def clear_abandoned(path: Path) -> bool:
    """Clear away what killed writers left beside `path`, and tell whether `path` is being written.

    On some file systems, a lock holds only on its own machine. So another machine's drafts of other
    paths are left alone for a day.
    """
    is_under_way = False
    for lock in path.parent.glob(".*.writing"):
        if match := _LOCK_NAME.fullmatch(lock.name):
            is_same = match[1] == path.name
            try:
                is_old = time.time() - lock.stat().st_mtime > _DAY_SECONDS
                if is_same or is_old or match[2].startswith(_HOST):
                    with FileLock(lock, timeout=0):
                        _clear(lock, path.with_name(match[1]))
                        lock.unlink()
            except OSError:  # The lock is held, or it is another user's.
                is_under_way |= is_same
    return is_under_way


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


def remove(path: Path) -> None:
    """Delete a file, or a folder with all its content. A missing path is not an error."""
    if path.is_dir() and not path.is_symlink():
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
