"""This module keeps what can be made again in the cache folder, and checks it on every use."""

import hashlib
import logging
import os
from collections.abc import Callable
from pathlib import Path

import platformdirs

from xmtc.files.atomic import locked, staged
from xmtc.files.hashes import checksum, fingerprint

logger = logging.getLogger(__name__)

# The hash of a file that is larger than this is remembered between jobs.
_REHASH_BYTES = 64 << 20


def user_folder(kind: str) -> Path:
    """Return the default "data" or "cache" folder: $XMTC_DATA or $XMTC_CACHE, or the user's."""
    default = platformdirs.user_data_dir if kind == "data" else platformdirs.user_cache_dir
    return Path(os.getenv(f"XMTC_{kind.upper()}") or default("xmtc")).expanduser()


def cached(path: Path, write: Callable[[Path], object]) -> Path:
    """Return `path`, after calling `write` to create that file or folder unless it is intact.

    A lock lets only one process write it. Any others wait, and then use the result.
    """
    record = path.with_name(f".{path.name}.checksum")
    if _is_intact(path, record):
        return path
    with locked(path):
        if not _is_intact(path, record):
            if path.exists() and record.exists():
                logger.warning(f"{path} is damaged, so it is made again")
            with staged(path) as draft:
                write(draft)
                record.write_text(checksum(draft))
    return path


def sha256(path: Path, cache_dir: Path | None = None) -> str:
    """Return a file's SHA-256. With `cache_dir`, a large file is read again only if it changed."""
    stat = path.stat()
    if cache_dir and stat.st_size > _REHASH_BYTES:
        key = fingerprint(str(path.resolve()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        memo = cached(cache_dir / "digests" / key, lambda new: new.write_text(sha256(path)))
        return memo.read_text()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_intact(path: Path, record: Path) -> bool:
    try:
        return record.read_bytes() == checksum(path).encode()
    except FileNotFoundError:
        return False
