"""JSON Lines, and one JSON array of objects."""

import codecs
import json
import re
from collections.abc import Iterator
from itertools import chain

from xmtc.data import limits
from xmtc.data.formats.contents import Hints, Rows
from xmtc.data.source import Source

_AN_OBJECT = '{"text": ..., "labels": [...]}'
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)  # NaN is an empty cell
_SIGN = re.compile(r"\s*(\S)")


def lines(source: Source, hints: Hints) -> Rows:
    for number, line in source.filled_lines():
        try:
            fields = _DECODER.decode(line)
        except (ValueError, RecursionError) as error:
            problem = f"is not JSON ({getattr(error, 'msg', error)})"
            raise source.error(
                f"{problem}; write one whole object on each line, or one array", number
            ) from None
        if not isinstance(fields, dict):
            raise source.error(f"is not a JSON object; write {_AN_OBJECT} on each line", number)
        yield number, fields


def array(source: Source, hints: Hints) -> Rows:
    """Decodes one object at a time, so that the array may be of any length."""
    source.unit, number = "record", 1
    text, at, expected = "", 0, "["
    for more in chain(_decoded(source), [None]):
        text, at = text[at:] + (more or ""), 0
        while sign := _SIGN.match(text, at):
            if sign[1] not in expected:
                raise source.error(
                    f"is not a JSON object in an array; write [{_AN_OBJECT}]", number
                )
            if sign[1] != "{":
                at, expected = sign.end(), {"[": "{]", ",": "{]", "]": ""}[sign[1]]
                continue
            try:
                fields, at = _DECODER.raw_decode(text, sign.start(1))
            except (ValueError, RecursionError) as error:
                if more is None or len(text) - at > limits.LINE_BYTES:
                    cause = f"{getattr(error, 'msg', error)}, or over {limits.LINE_BYTES >> 20} MiB"
                    raise source.error(f"is not JSON ({cause}); export it again", number) from None
                break  # the rest of it may be yet to come
            yield number, fields
            number, expected = number + 1, ",]"
    if expected not in ("", "["):
        raise source.error("the array is cut short; export it again", number)


def _decoded(source: Source) -> Iterator[str]:
    decoder: codecs.IncrementalDecoder = codecs.getincrementaldecoder("utf-8")()
    for data in source.utf8():
        try:
            yield decoder.decode(data)
        except UnicodeDecodeError as error:
            source.remark("is not UTF-8, and was read as Windows-1252")
            decoder = codecs.getincrementaldecoder("cp1252")(errors="replace")
            yield decoder.decode(error.object)
