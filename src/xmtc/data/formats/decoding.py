"""This module turns a file's bytes into UTF-8, and leaves all guessing to two libraries.

charset_normalizer names the encoding, unless the user has. That settles it for UTF-16. Any other
file may have been joined from UTF-8 and Windows-1252 exports, which no sample can rule out, so
what is not plain UTF-8 is decoded line by line, by ftfy.
"""

import codecs
import math
import re
from contextlib import suppress

# Given a free choice, charset_normalizer takes short Windows-1252 files for cp1250 or Big5.
_CANDIDATES = ["utf_8", "utf_16", "cp1252"]
_ASCII = bytes(range(128))
_SAMPLE_BYTES = 1 << 12
# A sample that ends inside a character fits no encoding. So it ends with a pair of bytes that ends
# a character in every candidate: two ASCII bytes, or the first pair with a zero byte (UTF-16).
_WHOLE_CHARACTERS = re.compile(rb"(?:[^\0]{2})*(?:[\0-\x7f]{2}|.\0|\0.)", re.DOTALL)


class Transcoder:
    """A `Transcoder` converts the consecutive pieces of one file to UTF-8 with line feeds.

    Args:
        encoding: The file's encoding, or None to detect it in the first piece that is not ASCII.
        has_cr_endings: True if the file's lines end in a carriage return alone.
    """

    def __init__(self, encoding: str | None, has_cr_endings: bool) -> None:
        self.encoding: str | None = encoding or "ascii"  # until another byte turns up
        self._is_given = encoding is not None
        self._decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
        self._has_cr_endings = has_cr_endings

    def convert(self, data: bytes) -> tuple[bytes, list[int]]:
        """Return `data` in UTF-8, and the positions of its lines that were read as Windows-1252.

        Empty `data` marks the end of the file. Raises `UnicodeError` if the encoding does not fit.
        """
        if self._decoder is None and self.encoding == "ascii" and not data.isascii():
            self.encoding = _detect(data)
            if self.encoding == "utf_16":
                # A text that was truncated inside an emoji is no reason to refuse the file.
                self._decoder = codecs.getincrementaldecoder("utf_16")(errors="replace")
        if self._decoder:
            text = self._decoder.decode(data, final=self._is_given and not data)
            data = text.encode()
        if self._has_cr_endings:
            data = data.replace(b"\r", b"\n")
        if self._decoder or data.isascii():
            return data, []
        if self.encoding == "utf_8":
            with suppress(UnicodeDecodeError):
                data.decode()  # a check only: valid UTF-8 passes unchanged
                return data, []
        return _convert_by_line(data)


def _detect(data: bytes) -> str | None:
    """Return the candidate that best fits up to 4 KiB from the first byte that is not ASCII.

    Return None if no candidate fits. That is common in joined files, because UTF-8 uses bytes that
    Windows-1252 leaves undefined.
    """
    from charset_normalizer import from_bytes

    sample = _WHOLE_CHARACTERS.match((data.lstrip(_ASCII) + b"\n\n")[:_SAMPLE_BYTES])
    # Under a finite threshold, valid text that is full of symbols may be refused as noise.
    matches = from_bytes(sample[0] if sample else b"", cp_isolation=_CANDIDATES, threshold=math.inf)
    best = matches.best()
    return best.encoding if best else None


def _convert_by_line(data: bytes) -> tuple[bytes, list[int]]:
    """Keep each line that is valid UTF-8, and convert the others from Windows-1252."""
    from ftfy import guess_bytes

    lines, windows_lines = data.split(b"\n"), []
    for position, line in enumerate(lines):
        if not line.isascii():
            # After a line feed, ftfy's other two guesses, UTF-16 and Mac Roman, never apply.
            text, encoding = guess_bytes(b"\n" + line.removeprefix(codecs.BOM_UTF8))
            lines[position] = text[1:].encode()
            if not encoding.startswith("utf-8"):
                windows_lines.append(position)
    return b"\n".join(lines), windows_lines
