"""Opens a file that may be compressed or lie in an archive, as in `Bibtex.zip/Bibtex/data.txt`.

Members are streamed and never written to disk, so their names cannot do harm.
"""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeVar

from xmtc.data.formats import limits
from xmtc.errors import InputError

Member = TypeVar("Member")

XLSX_MEMBER = "xl/workbook.xml"
_DECOMPRESSORS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_REPLACE_IT = "copy or export it again, or if it was downloaded, delete it"


def file_on_disk(path: Path) -> Path | None:
    """The file that holds `path`: itself, or the archive that it leads into."""
    return next((part for part in (path, *path.parents) if part.is_file()), None)


@contextmanager
def open_unpacked(path: Path) -> Iterator[IO[bytes]]:
    """The plain bytes at `path`, or of the only file in the archive at `path`."""
    file = file_on_disk(path)
    if file is None:
        raise InputError(f"{path}: {'is a folder' if path.is_dir() else 'no such file'}")
    wanted = path.relative_to(file).as_posix() if path != file else None
    try:
        with ExitStack() as stack:
            stream = _decompressed(stack.enter_context(file.open("rb")), stack)
            member = _open_member(file, stream, wanted, stack)
            yield _decompressed(member, stack) if member else stream
    except PermissionError:
        raise InputError(f"{file}: no permission to read it") from None
    except _DAMAGE as error:
        raise InputError(f"{file}: is damaged or cut short ({error}); {_REPLACE_IT}") from error


def check_size(path: Path, n_bytes: int) -> None:
    if n_bytes > limits.UNPACKED_BYTES:
        limit = f"{limits.UNPACKED_BYTES >> 30} GiB"
        raise InputError(f"{path}: unpacks to more than the limit of {limit}; use a part of it")


def is_html(start: bytes) -> bool:
    return bool(re.match(rb"(\xef\xbb\xbf)?\s*(<\?xml.*?>\s*)?<(!doctype html|html)", start, re.I))


def _peek(stream: IO[bytes]) -> bytes:
    start = stream.read(512)
    stream.seek(0)
    return start


def _decompressed(stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    start = _peek(stream)
    for magic, decompressor in _DECOMPRESSORS.items():
        if re.match(magic, start):
            return stack.enter_context(decompressor(stream))
    return stream


def _open_member(
    file: Path, stream: IO[bytes], wanted: str | None, stack: ExitStack
) -> IO[bytes] | None:
    """The wanted member of an archive, or None where `file` is no archive."""
    start = _peek(stream)
    if is_html(start):
        raise InputError(f"{file}: is an HTML page, not data; {_REPLACE_IT}")
    if start.startswith(b"PK\x03\x04"):
        archive = stack.enter_context(zipfile.ZipFile(stream))
        names = archive.namelist()
        if {"mimetype", "content.xml"} <= set(names):
            raise InputError(f"{file}: is an OpenDocument file; save it as xlsx or CSV")
        if XLSX_MEMBER in names or all(name.endswith(".npy") for name in names):  # or an .npz file
            stream.seek(0)
            return None
        info = _choose(file, {i.filename: i for i in archive.infolist() if not i.is_dir()}, wanted)
        check_size(file, info.file_size)
        try:
            return stack.enter_context(archive.open(info))
        except RuntimeError as error:  # a password, or a rare compression method
            raise InputError(f"{file}: {error}; unpack it first") from None
    if start[257:263] in (b"ustar\0", b"ustar "):
        member = _choose(file, _list_tar(file, file.stat().st_mtime_ns), wanted)
        return stack.enter_context(tarfile.open(fileobj=stream, mode="r:")).extractfile(member)
    if wanted:
        raise InputError(f"{file}: is no zip or tar archive, so it has no {wanted}; {_REPLACE_IT}")
    return None


@lru_cache(maxsize=8)
def _list_tar(file: Path, _version: int) -> dict[str, tarfile.TarInfo]:
    """Listing a tar file means unpacking all of it, so do it once."""
    members = {}
    with ExitStack() as stack:
        stream = _decompressed(stack.enter_context(file.open("rb")), stack)
        for member in stack.enter_context(tarfile.open(fileobj=stream, mode="r:")):
            check_size(file, member.offset_data + member.size)
            if member.isfile():
                members[member.name] = member
        stream.read(1 << 20)  # on to the end, where the compressor keeps its checksum
    return members


def _choose(file: Path, members: Mapping[str, Member], wanted: str | None) -> Member:
    """`wanted` may leave out leading folders, and may hold wildcards."""
    if wanted and wanted in members:
        return members[wanted]
    names = [name for name in members if not re.search(r"(^|/)(\._|\.DS_Store)", name)]  # macOS's
    matches = [name for name in names if PurePosixPath(name).match(wanted or "*")]
    if len(matches) == 1:
        return members[matches[0]]
    problem = f"has no {wanted or 'files'}" if not matches else "holds several files"
    listing = ", ".join((matches or names)[:8])
    raise InputError(f"{file}: {problem}; name one as {file.name}/NAME, out of: {listing}")
