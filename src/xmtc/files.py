"""This module writes files atomically, so that none is seen half written, and hashes files."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock

# The hash of a file that is larger than this is remembered between jobs.
_REHASH_BYTES = 64 << 20


@contextmanager
def staged(path: Path, unique: bool = False) -> Iterator[Path]:
    """Yield a temporary name for a file or folder, which becomes `path` if the block succeeds.

    The caller must be the only writer of `path`. Where several processes may write it, `unique`
    gives each of them a temporary name of its own.
    """
    draft = path.with_name(f".{path.name}{f'.{os.getpid()}' if unique else ''}.part")
    remove(draft)
    try:
        yield draft
        if draft.is_dir() and path.exists():
            # The old folder is removed only once the new one is in place.
            remove(old := path.with_name(f".{path.name}.old"))
            path.replace(old)
            draft.replace(path)
            remove(old)
        else:
            draft.replace(path)
    finally:
        remove(draft)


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


def write_json(
    path: Path, value: Any, indent: int | None = 2, default: Callable[[Any], Any] | None = None
) -> None:
    """Write `value` atomically as JSON in UTF-8. `default` converts what JSON cannot hold."""
    text = json.dumps(value, indent=indent, ensure_ascii=False, default=default) + "\n"
    with staged(path) as draft:
        # A lone surrogate has no UTF-8 form; its backslash escape is the JSON for it.
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")


def plain_value(value: Any) -> Any:
    """Convert a value for JSON: a set to a list, NumPy's types to Python's, the rest to text."""
    if isinstance(value, set | frozenset):
        return sorted(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def as_cell(text: str) -> str:
    """Return text for a CSV cell, with an apostrophe before anything that looks like a formula."""
    is_formula = re.match(r"\s*[-=+@]|[\t\r]", text) and not re.fullmatch(r"-[\d.]*", text)
    return f"'{text}" if is_formula else text


def user_folder(kind: str) -> Path:
    """Return the default "data" or "cache" folder: $XMTC_DATA or $XMTC_CACHE, or the user's."""
    default = platformdirs.user_data_dir if kind == "data" else platformdirs.user_cache_dir
    return Path(os.getenv(f"XMTC_{kind.upper()}") or default("xmtc")).expanduser()


def fingerprint(*values: Any) -> str:
    """Return a short hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def sha256(path: Path, cache_dir: Path | None = None) -> str:
    """Return a file's SHA-256. With `cache_dir`, a large file is read again only if it changed."""
    stat = path.stat()
    if cache_dir and stat.st_size > _REHASH_BYTES:
        key = fingerprint(str(path.resolve()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        memo = make_once(cache_dir / "digests" / key, lambda new: new.write_text(sha256(path)))
        return memo.read_text()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
