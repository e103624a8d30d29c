"""This module opens a file that may be compressed, or be a member of a zip or tar archive.

A path leads into an archive as into a folder: `Bibtex.zip/Bibtex/data.txt`. No file is ever made
under a member's name, so a name such as `../x` cannot do harm.

A compressed tar archive can only be read from its start, and readers open a file several times. So
the members that are wanted are first copied into a plain tar archive, in one pass.
"""

import io
import lzma
import re
import tarfile
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeVar, cast

from xmtc.data.formats import limits
from xmtc.errors import InputError
from xmtc.files import NO_ROOM, naming_a_full_disk
from xmtc.support.progress import progress_bar

Member = TypeVar("Member")

ZIP_START = b"PK\x03\x04"
XLSX_MEMBER = "xl/workbook.xml"
# xopen takes whatever starts with "BZh" for bzip2, but a text may start so too.
_TEXT_LIKE_BZIP2 = re.compile(rb"BZh(?![1-9](1AY&SY|\x17rE8P))")
_CHUNK_BYTES = 1 << 16
_REPLACE_IT = "copy or export it again, or if it was downloaded, delete it"


class _Nameless(io.BufferedReader):
    """A `_Nameless` stream hides its name, so that xopen goes by the content and not the suffix."""

    name = ""


def file_on_disk(path: Path) -> Path | None:
    """Return `path` if it is a file, or the archive that it leads into, or else None."""
    return next((part for part in (path, *path.parents) if part.is_file()), None)


@contextmanager
def open_unpacked(path: Path) -> Iterator[io.BufferedReader]:
    """Open the file at `path` as a stream of uncompressed bytes.

    If `path` is an archive with one file in it, that file is opened. Damage that shows while the
    caller reads the stream is raised as an `InputError`.
    """
    file = file_on_disk(path)
    if file is None:
        raise InputError(f"{path}: {'is a folder' if path.is_dir() else 'no such file'}")
    with _reporting_damage(file), ExitStack() as stack:
        stream = _decompressed(stack.enter_context(file.open("rb")), stack)
        member = _open_member(file, stream, member_name(path, file), stack)
        yield _decompressed(member, stack) if member else stream


def can_be_opened(path: Path) -> bool:
    """Tell whether `path` is a file, or leads to one in an archive."""
    with suppress(InputError), open_unpacked(path):
        return True
    return path.is_file()  # Its reader will say what is wrong with it.


def member_name(path: Path, file: Path) -> str | None:
    """Return the part of `path` that leads into the archive `file`, or None if there is none."""
    return path.relative_to(file).as_posix() if path != file else None


def is_compressed_tar(file: Path) -> bool:
    with _reporting_damage(file), ExitStack() as stack:
        raw = stack.enter_context(file.open("rb"))
        return not _is_tar(_peek(raw)) and _is_tar(_decompressed(raw, stack).read(512))


def copy_members(file: Path, wanted: Collection[str | None], target: IO[bytes]) -> None:
    """Write the wanted members of a compressed tar archive to `target`, as a plain tar archive.

    This reads `file` once, from its start to its end.
    """
    names: dict[str, None] = {}
    with _reporting_damage(file), ExitStack() as stack:
        raw = stack.enter_context(file.open("rb"))
        stream = _decompressed(raw, stack)
        packed = stack.enter_context(tarfile.open(fileobj=stream, mode="r|", bufsize=_CHUNK_BYTES))
        plain = stack.enter_context(tarfile.open(fileobj=target, mode="w"))
        options = {"unit": "B", "unit_scale": True, "delay": 2, "leave": False}
        bar = stack.enter_context(progress_bar(file.name, file.stat().st_size, **options))
        for member in packed:
            check_size(file, max(member.offset_data, plain.offset) + member.size)
            if member.isfile():
                names[member.name] = None
                if any(_fits(member.name, name) for name in wanted):
                    copy = tarfile.TarInfo(member.name)
                    copy.size = member.size
                    plain.addfile(copy, packed.extractfile(member))
            bar.update(raw.tell() - bar.n)
        stream.read(1 << 20)  # reach the end, so that the decompressor verifies its checksum
    for name in wanted:
        _choose(file, names, name)  # Only here can its error list all that the archive holds.


def check_size(path: Path, n_bytes: int) -> None:
    """Raise an `InputError` if `n_bytes` of unpacked data are past the limit."""
    if n_bytes > limits.UNPACKED_BYTES:
        limit = f"{limits.UNPACKED_BYTES >> 30} GiB"
        raise InputError(f"{path}: unpacks to more than the limit of {limit}; use a part of it")


def check_zip_size(path: Path, archive: zipfile.ZipFile) -> None:
    """Apply `check_size` to a zip file that is read as a whole, such as a workbook."""
    check_size(path, sum(info.file_size for info in archive.infolist()))


def is_html(start: bytes) -> bool:
    """Return whether a file that begins with `start` is an HTML page, such as a login form."""
    text = start.decode("utf-8-sig", errors="replace")
    return bool(re.match(r"\s*(<\?xml.*?>\s*)?<(!doctype html|html)", text, re.IGNORECASE))


@contextmanager
def _reporting_damage(file: Path) -> Iterator[None]:
    """Turn the errors of reading and unpacking `file` into an `InputError`."""
    try:
        yield
    except PermissionError:
        raise InputError(f"{file}: no permission to read it") from None
    except _damage_errors() as error:
        if getattr(error, "errno", None) in NO_ROOM:  # The fault lies with where it is unpacked.
            raise
        raise InputError(f"{file}: is damaged or cut short ({error}); {_REPLACE_IT}") from error


def _damage_errors() -> tuple[type[Exception], ...]:
    """Return the exceptions that reading a damaged file raises, which have no common base."""
    from xopen import isal_zlib, zlib_ng, zstd

    # xopen installs its two faster gzip libraries on some processors only.
    gzip_errors = [library.error for library in (zlib, isal_zlib, zlib_ng) if library]
    archive_errors = (zipfile.BadZipFile, tarfile.TarError)
    return (EOFError, OSError, lzma.LZMAError, zstd.ZstdError, *gzip_errors, *archive_errors)


def _peek(stream: IO[bytes]) -> bytes:
    start = stream.read(512)
    stream.seek(0)
    return start


def _decompressed(stream: Any, stack: ExitStack) -> io.BufferedReader:
    from xopen import xopen

    nameless = stack.enter_context(_Nameless(stream))
    if _TEXT_LIKE_BZIP2.match(_peek(nameless)):
        return nameless
    return cast(io.BufferedReader, stack.enter_context(xopen(nameless, "rb", threads=0)))


def _open_member(
    file: Path, stream: IO[bytes], wanted: str | None, stack: ExitStack
) -> IO[bytes] | None:
    """Open the wanted member of an archive, or return None if `file` is not an archive."""
    start = _peek(stream)
    if is_html(start):
        raise InputError(f"{file}: is an HTML page, not data; {_REPLACE_IT}")
    if start.startswith(ZIP_START):
        archive = stack.enter_context(zipfile.ZipFile(stream))
        names = archive.namelist()
        if {"mimetype", "content.xml"} <= set(names):
            raise InputError(f"{file}: is an OpenDocument file; save it as xlsx or CSV")
        # Workbooks and .npz files are zip files too, but their readers need them whole.
        if XLSX_MEMBER in names or all(name.endswith(".npy") for name in names):
            stream.seek(0)
            return None
        info = _choose(file, {i.filename: i for i in archive.infolist() if not i.is_dir()}, wanted)
        check_size(file, info.file_size)
        try:
            return stack.enter_context(archive.open(info))
        except RuntimeError as error:  # a password, or a rare compression method
            raise InputError(f"{file}: {error}; unpack it first") from None
    if _is_tar(start):
        version = file.stat().st_mtime_ns
        if is_compressed_tar(file):
            plain = _temporary_copy(file.absolute(), version, wanted)
            return plain.extractfile(_choose(file, _files_in(plain), wanted))
        member = _choose(file, _list_tar(file.absolute(), version), wanted)
        check_size(file, member.size)
        return stack.enter_context(tarfile.open(fileobj=stream, mode="r:")).extractfile(member)
    if wanted:
        problem = f"is not a zip or tar archive, so it has no {wanted}"
        raise InputError(f"{file}: {problem}; {_REPLACE_IT}")
    return None


def _is_tar(start: bytes) -> bool:
    return start[257:263] in (b"ustar\0", b"ustar ")


def _files_in(archive: tarfile.TarFile) -> dict[str, tarfile.TarInfo]:
    return {member.name: member for member in archive if member.isfile()}


@lru_cache(maxsize=8)
def _list_tar(file: Path, _version: int) -> dict[str, tarfile.TarInfo]:
    """Return the files in a plain tar archive, by name.

    `_version` is the time of the archive's last change, and serves only as part of the cache's key.
    """
    with tarfile.open(file, mode="r:") as archive:
        return _files_in(archive)


@lru_cache(maxsize=2)
def _temporary_copy(file: Path, _version: int, wanted: str | None) -> tarfile.TarFile:
    """Return a plain tar archive with the wanted member, whose file vanishes with the result."""
    with naming_a_full_disk(f"{tempfile.gettempdir()} ($TMPDIR)"), ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryFile())
        copy_members(file, [wanted], scratch)
        scratch.seek(0)
        archive = tarfile.TarFile(fileobj=scratch)
        weakref.finalize(archive, stack.pop_all().close)
    return archive


def _fits(name: str, wanted: str | None) -> bool:
    return name == wanted or PurePosixPath(name).match(wanted or "*")


def _choose(file: Path, members: Mapping[str, Member], wanted: str | None) -> Member:
    """Return the one member that `wanted` names, or the only member if `wanted` is None.

    `wanted` may leave out leading folders, and may hold wildcards.
    """
    if wanted and wanted in members:
        return members[wanted]
    # macOS adds hidden files of metadata to the archives that it makes.
    names = [name for name in members if not re.search(r"(^|/)(\._|\.DS_Store)", name)]
    matches = [name for name in names if _fits(name, wanted)]
    if len(matches) == 1:
        return members[matches[0]]
    problem = f"has no {wanted or 'files'}" if not matches else "holds several files"
    listing = ", ".join((matches or names)[:8])
    raise InputError(f"{file}: {problem}; name one as {file.name}/NAME, out of: {listing}")
