"""This module reads JSON Lines, and JSON arrays of objects, which may be wrapped in an object.

Arrays are streamed with the standard library's decoder, one record at a time. The streaming parser
ijson cannot take its place, because it refuses what real exports hold: a bare NaN, as Python writes
for a missing number, and raw tabs or line breaks inside strings.
"""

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
    """Yield the number and the object of each line of a JSON Lines file."""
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
    """Return whether the file is one object around its records, as {"data": [{...}, {...}]} is."""
    text = source.first_piece.lstrip()
    if not (start := _start_of_records(text)):
        return False
    try:
        outer, end = _DECODER.raw_decode(text)
    except (ValueError, RecursionError):  # the object goes on past the first piece
        return True
    inner = _DECODER.raw_decode(text, start)[0][:1]
    return not text[end:].strip() and not _is_record(
        outer, list(inner[0]) if inner else [], options
    )


def array(source: Source, options: ReadOptions) -> Rows:
    """Yield the objects of a JSON array, each with its number, counted from 1.

    They are decoded one at a time, so the array may be of any length.
    """
    source.unit, number = "record", 1
    pieces = (piece.decode() for _, piece in source.pieces())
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
                break  # the rest of the record may be in the next piece
            yield number, fields
            number, expected = number + 1, ",]"
    if start or expected not in ("", "["):
        raise source.error("the array is cut short; export it again", number)


def _is_record(outer: dict[str, Any], inner: list[str], options: ReadOptions) -> bool:
    """Return whether `outer` is itself the file's only record, and not a wrapper around records.

    `inner` holds the keys of the first object in the array that `outer` contains.
    """
    if asked := options.layout.text_fields:
        return len(match(asked, list(outer))) > len(match(asked, inner))
    text_keys = set(match(TEXT_NAMES, [key for key in outer if isinstance(outer[key], str)]))
    if text_keys - set(match(_ABOUT_A_COLLECTION, list(outer))):
        return True
    return bool(text_keys) and not set(match(TEXT_NAMES, inner)) - set(match(["name"], inner))


def _start_of_records(text: str) -> int:
    """Return the offset of the array of records in a wrapping object, or 0 if there is none."""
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
    """Check the rest of a wrapping object: it may have further keys, but no further records."""
    while len(text) <= limits.LINE_BYTES and (more := next(pieces, None)) is not None:
        text += more
    try:
        rest = _DECODER.decode('{"": 0' + text)
        lists = [v for k, v in rest.items() if k.lower() in _KEYS_OF_RECORDS and type(v) is list]
        is_valid = not any(isinstance(item, dict) for item in chain(*lists))
    except (ValueError, RecursionError):
        is_valid = False
    if not is_valid:
        raise source.error("has more than one array of records, or is cut short; save one array")
