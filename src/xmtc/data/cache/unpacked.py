"""This module unpacks what a dataset needs of a compressed tar archive, once, into the cache."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from xmtc.data.formats.archives import copy_members, file_on_disk, is_compressed_tar, member_name
from xmtc.files import cached, fingerprint, sha256

logger = logging.getLogger(__name__)


def unpacked_copies(paths: Iterable[Path], cache_dir: Path) -> dict[Path, Path]:
    """Return the path of a copy in the cache for each path that leads into a compressed tar."""
    paths_by_file = defaultdict(list)
    for path in paths:
        paths_by_file[file_on_disk(path)].append(path)
    copies: dict[Path, Path] = {}
    for file, inside in paths_by_file.items():
        if file and is_compressed_tar(file):
            copy = _unpack(file, [member_name(path, file) for path in inside], cache_dir)
            copies |= {path: copy / path.relative_to(file) for path in inside}
    return copies


def _unpack(archive: Path, members: Sequence[str | None], cache_dir: Path) -> Path:
    """Return a plain tar archive of these members. It keeps the name, which messages show."""

    def write(folder: Path) -> None:
        logger.info(f"Unpacking {archive.name}")
        folder.mkdir()
        with (folder / archive.name).open("wb") as target:
            copy_members(archive, members, target)

    key = fingerprint(sha256(archive, cache_dir), archive.name, members)
    return cached(cache_dir / "unpacked" / key, write) / archive.name
