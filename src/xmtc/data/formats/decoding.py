"""This module turns bytes into text. Libraries do all the guessing.

One call to charset_normalizer names a file's encoding. Only UTF-16 can then be trusted for the
whole file: one of single bytes may have been joined from UTF-8 and Windows-1252 exports, which no
sample can rule out. So ftfy decodes such a file line by line, and leaves valid UTF-8 as it is.
"""

import codecs
import math
import re

# Given a free choice, charset_normalizer takes short Windows-1252 files for cp1250 or Big5.
_CANDIDATES = ["utf_8", "utf_16", "cp1252"]
# A sample that ends inside a character fits no encoding. This one ends with a pair of bytes that
# ends a character in every candidate: two ASCII bytes, or a pair with a zero byte (UTF-16). Failing
# that, it is the first four bytes.
_SAMPLE = re.compile(rb"(?:(?:[^\0]{2}){0,2048}(?:[\0-\x7f]{2}|.\0|\0.)|.{0,4})", re.DOTALL)


def detect_encoding(start: bytes) -> str | None:
    """Return the encoding that best fits the start of a file, or None if no candidate does."""
    from charset_normalizer import from_bytes

    sample = next(_SAMPLE.finditer(start))[0]
    # Under a finite threshold, valid text that is full of symbols may be refused as noise.
    best = from_bytes(sample, cp_isolation=_CANDIDATES, threshold=math.inf).best()
    return best.encoding if best else None


def is_plainly_unicode(start: bytes) -> bool:
    """Tell whether a file starts with a byte-order mark, or with UTF-8 that is not just ASCII."""
    is_utf8 = "\ufffd" not in start.decode(errors="replace")[:-1]  # Its last letter may be cut.
    return start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or (
        is_utf8 and not start.isascii()
    )


def decode_lines(data: bytes) -> tuple[bytes, list[int]]:
    """Return `data` in UTF-8, with the positions of the lines that were read as Windows-1252."""
    if data.isascii():
        return data, []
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
