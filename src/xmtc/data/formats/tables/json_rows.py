"""JSON Lines, and one JSON array of objects, which may stand inside an object."""

import codecs
import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from xmtc.data.formats import limits
from xmtc.data.formats.blocks import ReadOptions, Rows
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables.column_roles import TEXT_NAMES, match

_AN_OBJECT = '{"text": ..., "labels": [...]}'
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)  # NaN is an empty cell
_SIGN = re.compile(r"\s*(\S)")
_KEY = re.compile(r'\s*[{,]\s*"((?:[^"\\]|\\.)*)"\s*:\s*')
_OBJECTS = re.compile(r"\[\s*([{\]])")
_KEYS_OF_RECORDS = {"data", "records", "items", "results", "documents", "docs", "rows", "examples"}
_ABOUT_A_COLLECTION = ("name", "title", "description")


def lines(source: Source, options: ReadOptions) -> Rows:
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


def is_wrapped(source: Source, options: ReadOptions) -> bool:
    """Whether it is one object around the records, as in {"count": 2, "data": [{...}, {...}]}."""
    text = next(_decoded(Source(source.path, source.name)), "").lstrip()
    if not (start := _start_of_records(text)):
        return False
    try:
        outer, end = _DECODER.raw_decode(text)
    except (ValueError, RecursionError):  # it is longer than this piece
        return True
    inner = _DECODER.raw_decode(text, start)[0][:1]
    return not text[end:].strip() and not _is_record(
        outer, list(inner[0]) if inner else [], options
    )


def array(source: Source, options: ReadOptions) -> Rows:
    """Decodes one object at a time, so that the array may be of any length."""
    source.unit, number = "record", 1
    pieces = _decoded(source)
    text, expected = next(pieces, ""), "["
    at = start = _start_of_records(text)
    for more in chain([""], pieces, [None]):
        text, at = text[at:] + (more or ""), 0
        while sign := _SIGN.match(text, at):
            if start and not expected:
                return _check_end(source, text[at:], pieces)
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
    if start or expected not in ("", "["):
        raise source.error("the array is cut short; export it again", number)


def _is_record(outer: dict[str, Any], inner: list[str], options: ReadOptions) -> bool:
    """Whether an object is itself the one record. `inner` are the keys of what it lists."""
    if asked := options.layout.text_fields:
        return len(match(asked, list(outer))) > len(match(asked, inner))
    own = set(match(TEXT_NAMES, [key for key in outer if isinstance(outer[key], str)]))
    if own - set(match(_ABOUT_A_COLLECTION, list(outer))):
        return True
    return bool(own) and not set(match(TEXT_NAMES, inner)) - set(match(["name"], inner))


def _start_of_records(text: str) -> int:
    """Where their array starts within an object; 0 if there is no such object."""
    at = empty = 0
    while (key := _KEY.match(text, at)) and key[1] != "text":
        if key[1].lower() in _KEYS_OF_RECORDS and (first := _OBJECTS.match(text, key.end())):
            if first[1] == "{":
                return key.end()
            empty = empty or key.end()
        try:
            _, at = _DECODER.raw_decode(text, key.end())
        except (ValueError, RecursionError):
            break
    return empty


def _check_end(source: Source, text: str, pieces: Iterator[str]) -> None:
    """After its records, an object may have further keys, but no further records."""
    while len(text) <= limits.LINE_BYTES and (more := next(pieces, None)) is not None:
        text += more
    try:
        rest = _DECODER.decode('{"": 0' + text)
        lists = [v for k, v in rest.items() if k.lower() in _KEYS_OF_RECORDS and type(v) is list]
        is_sound = not any(isinstance(item, dict) for item in chain(*lists))
    except (ValueError, RecursionError):
        is_sound = False
    if not is_sound:
        raise source.error("has more than one array of records, or is cut short; save one array")


def _decoded(source: Source) -> Iterator[str]:
    decoder: codecs.IncrementalDecoder = codecs.getincrementaldecoder("utf-8")()
    for data in source.utf8():
        try:
            yield decoder.decode(data)
        except UnicodeDecodeError as error:
            source.remark("is not UTF-8, and was read as Windows-1252")
            decoder = codecs.getincrementaldecoder("cp1252")(errors="replace")
            yield decoder.decode(error.object)
