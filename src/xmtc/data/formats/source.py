"""One input file, as numbered lines of text."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from xmtc.data.formats import limits
from xmtc.data.formats.archives import check_size, open_unpacked
from xmtc.errors import InputError

_CHUNK_BYTES = 1 << 21
_HEAD_LINES = 200


@dataclass
class Source:
    """A file to read, with what was noticed on the way.

    Args:
        path: May be compressed, or lead into an archive.
        name: What messages call it; by default its path.
        unit: What its reader counts.
    """

    path: Path
    name: str = ""
    unit: str = "line"
    encoding: str | None = None
    _oddities: dict[str, tuple[int, int]] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.name = self.name or str(self.path)

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(f"{self.name}{f', {self.unit} {line}' if line else ''}: {message}")

    def notice(self, what: str, line: int) -> None:
        """Count something that does not stop the reading but that the user should hear of."""
        count, first = self._oddities.get(what, (0, line))
        self._oddities[what] = (count + 1, first)

    def remark(self, what: str) -> None:
        """The same, for something that is on no line."""
        self._oddities[what] = (1, 0)

    @property
    def warnings(self) -> list[str]:
        return [
            f"{Path(self.name).name}: {what}"
            + (f": {count:,}, first on {self.unit} {first}" if first else "")
            for what, (count, first) in self._oddities.items()
        ]

    @cached_property
    def start(self) -> bytes:
        """The first bytes, as they are."""
        with open_unpacked(self.path) as stream:
            return stream.read(1 << 16)

    @cached_property
    def head(self) -> list[str]:
        """The first lines that are not blank."""
        lines = Source(self.path, self.name).lines()  # a copy, so that nothing is noticed twice
        return list(islice((line for _, line in lines if line.strip()), _HEAD_LINES))

    def chunks(self) -> Iterator[tuple[int, bytes]]:
        """Runs of whole lines, each ending in a line feed, with the number of the first."""
        number, rest = 1, b""
        for data in self.utf8():
            end = data.rfind(b"\n") + 1
            if len(rest) + (data.find(b"\n") if end else len(data)) > limits.LINE_BYTES:
                limit = f"{limits.LINE_BYTES >> 20} MiB"
                raise self.error(f"is longer than {limit}; put one document on each line", number)
            if end:
                yield number, rest + data[:end]
                number, rest = number + data.count(b"\n"), b""
            rest += data[end:]
        if rest:
            yield number, rest + b"\n"

    def lines(self) -> Iterator[tuple[int, str]]:
        """Every line with its number, without its line ending."""
        for first, chunk in self.chunks():
            for number, raw in enumerate(chunk[:-1].split(b"\n"), first):
                try:
                    line = raw.decode()
                except UnicodeDecodeError:
                    self.notice("lines that are not UTF-8, read as Windows-1252", number)
                    line = raw.decode("cp1252", errors="replace")
                # Files joined end to end have byte-order marks in the middle too.
                yield number, line.removeprefix("\ufeff").rstrip("\r")

    def filled_lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank."""
        for number, line in self.lines():
            if line.strip():
                yield number, line
            else:
                self.notice("blank lines skipped", number)

    def utf8(self) -> Iterator[bytes]:
        """The content without a byte-order mark, with line feeds, and from UTF-16 if need be."""
        is_utf16 = self.start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        if self.start.startswith(b"\xd0\xcf\x11\xe0"):
            raise self.error("is an old or password-protected Office file; save it as xlsx or CSV")
        if not is_utf16 and b"\0" in self.start[:256]:
            raise self.error("is neither text nor a known kind of archive; save it as UTF-8 text")
        returns_only = self.start.count(b"\r") > 2 * self.start.count(b"\n")
        decoder = codecs.getincrementaldecoder("utf-16")(errors="replace")
        with open_unpacked(self.path) as stream:
            if self.start.startswith(codecs.BOM_UTF8):
                stream.read(len(codecs.BOM_UTF8))
            while data := stream.read(_CHUNK_BYTES):
                check_size(self.path, stream.tell())
                if is_utf16:
                    data = decoder.decode(data).encode()
                yield data.replace(b"\r", b"\n") if returns_only else data
