"""This module reads one input file as numbered lines of text, whatever its encoding."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self

from xmtc.data.formats import limits
from xmtc.data.formats.archives import check_size, open_unpacked
from xmtc.data.formats.decoding import decode_lines, detect_encoding
from xmtc.errors import InputError, SettingError

_CHUNK_BYTES = 1 << 21
_HEAD_LINES = 200
_SETTING = "dataset.encoding (--encoding when predicting)"


@dataclass
class Source:
    """A `Source` is a file to read. It collects the warnings that come up while it is read.

    Args:
        path: The file. It may be compressed, and the path may lead into an archive.
        name: What messages call the file. The default is its path.
        unit: What the numbers in messages count: "line", "row" or "record".
        encoding: Python's name for the file's encoding, or None to have it detected.
    """

    path: Path
    name: str = ""
    unit: str = "line"
    encoding: str | None = None
    # For each kind of warning: how often it came up, and the first line, or file of a folder.
    _oddities: dict[str, tuple[int, int | str]] = field(default_factory=dict, init=False)
    # For the first Windows-1252 line of each piece: how many such lines the piece has.
    _windows_lines: dict[int, int] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.name = self.name or str(self.path)
        if self.encoding is not None:
            self.encoding = str(self.encoding)  # a config gives the name 1252 as a number
            try:
                "".encode(self.encoding)
            except (LookupError, ValueError):
                raise SettingError(
                    f"{self.name}: {self.encoding!r} is not a known text encoding; set {_SETTING} "
                    "to a name such as utf-8, cp1251 or shift_jis"
                ) from None

    def copy(self) -> Self:
        """Return a `Source` for one more pass over the file, whose warnings are not kept here."""
        return replace(self, unit="line")

    def error(self, message: str, line: int | None = None) -> InputError:
        """Return an error whose message starts with the file's name, and the line if given."""
        return InputError(f"{self.name}{f', {self.unit} {line}' if line else ''}: {message}")

    def member(self, name: str) -> "Source":
        """Return the `Source` of a file in this one, which is a folder."""
        return Source(self.path / name, str(Path(self.name, name)), encoding=self.encoding)

    def adopt(self, member: "Source", name: str) -> None:
        """Count the warning about the encoding of one of this folder's files, if it has one."""
        if member._windows_lines:
            self.notice(f"files read as Windows-1252, for lack of {_SETTING}", name)

    def notice(self, what: str, place: int | str) -> None:
        """Count something that deserves a warning, on a line or in a folder's file."""
        count, first = self._oddities.get(what, (0, place))
        self._oddities[what] = (count + 1, first)

    def remark(self, what: str) -> None:
        """Add a warning about the file as a whole."""
        self._oddities[what] = (1, 0)

    @property
    def warnings(self) -> list[str]:
        """Return the warnings so far, one for each kind, with its count and its first line."""
        warnings = []
        for what, (count, first) in self._oddities.items():
            place = repr(first) if isinstance(first, str) else f"on {self.unit} {first}"
            warnings.append(f"{what}: {count:,}, first {place}" if first else what)
        if self._windows_lines:
            count, first = sum(self._windows_lines.values()), min(self._windows_lines)
            warnings.append(
                f"lines that are not UTF-8, read as Windows-1252: {count:,}, first on line {first}"
                f"; if the file has another encoding, name it with {_SETTING}"
            )
        return [f"{Path(self.name).name}: {warning}" for warning in warnings]

    @cached_property
    def start(self) -> bytes:
        """Return the first 64 KiB, unpacked but not decoded."""
        with open_unpacked(self.path) as stream:
            return stream.read(1 << 16)

    @cached_property
    def first_piece(self) -> str:
        """Return the first 2 MiB or so of the text. Unlike `head`, it may end inside a line."""
        return next((piece.decode() for _, piece in self.copy().pieces()), "")

    @cached_property
    def head(self) -> list[str]:
        """Return the first 200 lines that are not blank."""
        return list(islice((line for _, line in self.copy().lines() if line.strip()), _HEAD_LINES))

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield the number and the text of every line, without its line ending."""
        for first, chunk in self.chunks():
            lines: Iterator[str] = map(bytes.decode, chunk[:-1].split(b"\n"))
            # Files that were joined end to end have byte-order marks in the middle too.
            if b"\r" in chunk or codecs.BOM_UTF8[0] in chunk:
                lines = (line.removeprefix("\ufeff").rstrip("\r") for line in lines)
            yield from enumerate(lines, first)

    def filled_lines(self) -> Iterator[tuple[int, str]]:
        """Yield the lines that are not blank, as `lines` does, and warn of the blank ones."""
        for number, line in self.lines():
            if line.strip():
                yield number, line
            else:
                self.notice("blank lines skipped", number)

    def chunks(self) -> Iterator[tuple[int, bytes]]:
        """Yield runs of whole lines in UTF-8, each with the number of its first line.

        Every run ends in a line feed, even if the file does not.
        """
        rest, number, piece = b"", 1, b""
        for number, piece in self.pieces():
            end = piece.rfind(b"\n") + 1
            if len(rest) + (piece.find(b"\n") if end else len(piece)) > limits.LINE_BYTES:
                limit = f"{limits.LINE_BYTES >> 20} MiB"
                raise self.error(f"is longer than {limit}; put one document on each line", number)
            if end:
                yield number, rest + piece[:end]
                rest = b""
            rest += piece[end:]
        if rest:
            yield number + piece.count(b"\n"), rest + b"\n"

    def pieces(self) -> Iterator[tuple[int, bytes]]:
        """Yield the text in pieces of valid UTF-8, each with the number of its first line.

        A piece may end inside a line, but not inside a character. A byte-order mark at the start
        is dropped. If the file's lines end in a carriage return alone, those become line feeds.
        """
        if self.start.startswith(b"\xd0\xcf\x11\xe0"):
            raise self.error("is an old or password-protected Office file; save it as xlsx or CSV")
        has_cr_endings = self.start.count(b"\r") > 2 * self.start.count(b"\n")
        is_utf16 = not self.encoding and detect_encoding(self.start) == "utf_16"
        encoding, number = "utf_16" if is_utf16 else self.encoding, 1
        # A UTF-16 text that was truncated inside an emoji is no reason to refuse the file.
        errors = "replace" if is_utf16 else "strict"
        pieces = self._raw_pieces()
        if encoding:
            pieces = (text.encode() for text in codecs.iterdecode(pieces, encoding, errors))
        try:
            for index, data in enumerate(pieces):
                data = data.replace(b"\r", b"\n") if has_cr_endings else data
                piece, windows_lines = (data, []) if encoding else decode_lines(data)
                if index == 0:
                    piece = piece.removeprefix(codecs.BOM_UTF8)
                    self._require_text(piece)
                if windows_lines:
                    self._windows_lines[number + windows_lines[0]] = len(windows_lines)
                yield number, piece
                number += piece.count(b"\n")
        except UnicodeError as error:
            raise self._decoding_error(error, str(encoding), number) from None

    def _require_text(self, start: bytes) -> None:
        """Refuse zero bytes, which mean a binary file, or UTF-16 or UTF-32 that was misread."""
        if b"\0" in start[:256]:
            raise self.error(
                "is neither text nor a known kind of archive (it has zero bytes); save it as UTF-8 "
                f"text, or name its encoding, such as utf-32, with {_SETTING}"
            )

    def _raw_pieces(self) -> Iterator[bytes]:
        """Yield the unpacked bytes in pieces that end with a line, unless the line is very long."""
        with open_unpacked(self.path) as stream:
            while data := stream.read(_CHUNK_BYTES) + stream.readline(_CHUNK_BYTES):
                for _ in range(3):  # the continuation bytes that finish a UTF-8 character
                    if not data.endswith(b"\n") and b"\x80" <= stream.peek(1)[:1] < b"\xc0":
                        data += stream.read(1)
                check_size(self.path, stream.tell())
                yield data

    def _decoding_error(self, error: UnicodeError, encoding: str, first_line: int) -> InputError:
        place, cause = self.name, str(error)
        if isinstance(error, UnicodeDecodeError):
            line = first_line + error.object[: error.start].decode(encoding, "ignore").count("\n")
            place, cause = f"{self.name}, line {line}", error.reason
        return InputError(
            f"{place}: cannot be read as {encoding} ({cause}); name its encoding with {_SETTING}"
        )
