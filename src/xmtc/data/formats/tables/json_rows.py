"""This module reads JSON Lines, and JSON arrays of objects, which may be wrapped in an object.

Arrays are streamed with the standard library's decoder, one record at a time. The streaming parser
ijson cannot take its place, because it refuses what real exports hold: a bare NaN, as Python writes
for a missing number, and raw tabs or line breaks inside strings.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from xmtc.data.formats import limits
from xmtc.data.formats.blocks import Rows
from xmtc.data.formats.options import ReadOptions
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables.column_names import TEXT_NAMES, count_known, label_columns, match
from xmtc.data.formats.tables.sample import Sample

_AN_OBJECT = '{"text": ..., "labels": [...]}'
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)  # NaN is an empty cell
_SIGN = re.compile(r"\s*(\S)")
_KEY = re.compile(r'\s*[{,]\s*"((?:[^"\\]|\\.)*)"\s*:\s*')
_OBJECT = re.compile(r"\[\s*\{")
_OBJECTS = re.compile(r"\[\s*[{\]]")
_DEEPEST_WRAPPER, _MOST_KEYS = 6, 100
_KEYS_OF_RECORDS = {"data", "records", "items", "results", "documents", "docs", "rows", "examples"}
_ABOUT_A_COLLECTION = ("name", "title", "description")


class _Start(NamedTuple):
    """A `_Start` is an array's offset in a text, the number of objects around it, and its key."""

    offset: int
    depth: int
    key: str = ""


def lines(source: Source, options: ReadOptions) -> Rows:
    """Yield the number and the object of each line of a JSON Lines file."""
    for number, line in source.filled_lines():
        try:
            fields = _DECODER.decode(line)
        except (ValueError, RecursionError) as error:
            problem = f"is not JSON ({getattr(error, 'msg', error)})"
            if line.strip() == "{":
                problem = "starts an object of several lines that holds no array of records"
            raise source.error(
                f"{problem}; write one whole object on each line, or one array", number
            ) from None
        if not isinstance(fields, dict):
            raise source.error(f"is not a JSON object; write {_AN_OBJECT} on each line", number)
        yield number, fields


def is_wrapped(source: Source, options: ReadOptions) -> bool:
    """Return whether the file is one object around its records, as {"data": [{...}, {...}]} is."""
    text = source.first_piece.lstrip()
    start, _, key = _start_of_records(text, options)
    if not start:
        return False
    try:
        outer, end = _DECODER.raw_decode(text)
    except (ValueError, RecursionError):  # the object goes on past the first piece
        return True
    inner = _first_keys(text, start)
    if key not in _KEYS_OF_RECORDS and _has_parts(outer, inner, options):
        return False
    return not text[end:].strip() and not _is_record(outer, inner, options)


def array(source: Source, options: ReadOptions) -> Rows:
    """Yield the objects of a JSON array, each with its number, counted from 1.

    They are decoded one at a time, so the array may be of any length.
    """
    source.unit, number = "record", 1
    pieces = (piece.decode() for _, piece in source.pieces())
    text, expected = next(pieces, ""), "["
    at = start = (wrapped := _start_of_records(text, options)).offset
    keys = _first_keys(text, start)
    for more in chain([""], pieces, [None]):
        text, at = text[at:] + (more or ""), 0
        while sign := _SIGN.match(text, at):
            if start and not expected:
                return _check_end(source, text[at:], pieces, wrapped.depth, keys)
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


def _has_parts(outer: dict[str, Any], inner: list[str], options: ReadOptions) -> bool:
    """Return whether `outer` is a record with an array of parts, such as its comments.

    It then has the fields of a record, and its parts have neither labels nor a title.
    """
    fields = [key for key, value in outer.items() if isinstance(value, str) or key == "id"]
    are_records = label_columns(inner, is_exact=True) or match(["title"], inner)
    is_asked = match(options.layout.text_fields, fields) and "id" in map(str.lower, fields)
    return count_known(fields, options.names) > 0 and bool(is_asked or not are_records)


def _is_record(outer: dict[str, Any], inner: list[str], options: ReadOptions) -> bool:
    """Return whether `outer` is itself the file's only record, and not a wrapper around records.

    `inner` holds the keys of the first object in the array that `outer` contains.
    """
    if asked := [field.partition(".")[0] for field in options.layout.text_fields]:
        asked += options.layout.text_fields
        return len(match(asked, list(outer))) > len(match(asked, inner))
    text_keys = set(match(TEXT_NAMES, [key for key in outer if isinstance(outer[key], str)]))
    if text_keys - set(match(_ABOUT_A_COLLECTION, list(outer))):
        return True
    return bool(text_keys) and not set(match(TEXT_NAMES, inner)) - set(match(["name"], inner))


def _start_of_records(text: str, options: ReadOptions) -> _Start:
    """Find the array of records in a wrapping object. Its offset is 0 if there is none.

    It is the first array of objects under a usual key, or else whose objects have text.
    """
    arrays = []
    for start in _arrays_in(text):
        if start.key in _KEYS_OF_RECORDS and _OBJECT.match(text, start.offset):
            return start
        arrays.append(start)
    filled = [start for start in arrays if _OBJECT.match(text, start.offset)]
    by_shape = (start for start in filled if _has_text(text, start.offset, options))
    empty = (start for start in arrays if start.key in _KEYS_OF_RECORDS)
    return next(chain(by_shape, empty), _Start(0, 0))


def _arrays_in(text: str, at: int = 0, depth: int = 1) -> Iterator[_Start]:
    """Yield the start of each array that is empty or holds objects."""
    for _ in range(_MOST_KEYS):
        if not (key := _KEY.match(text, at)) or key[1] == "text":
            return
        if _OBJECTS.match(text, key.end()):
            yield _Start(key.end(), depth, key[1].lower())
        elif text.startswith("{", key.end()) and depth < _DEEPEST_WRAPPER:
            yield from _arrays_in(text, key.end(), depth + 1)
        try:
            _, at = _DECODER.raw_decode(text, key.end())
        except (ValueError, RecursionError):
            return


def _first_object(text: str, start: int) -> dict[str, Any]:
    """Return the first object of the array at `start`, or an empty one if it is not whole."""
    if first := _OBJECT.match(text, start):
        with suppress(ValueError, RecursionError):
            return _DECODER.raw_decode(text, first.end() - 1)[0]
    return {}


def _first_keys(text: str, start: int) -> list[str]:
    return list(_first_object(text, start))


def _has_text(text: str, start: int, options: ReadOptions) -> bool:
    """Return whether the array's first object seems to be a document, and not a label."""
    sample = Sample([_first_object(text, start)])
    names = [name for name in sample.names if name.lower() not in ("id", "name", "label")]
    is_named = count_known(names, options.names) > 0
    return is_named or any(sample.is_prose(name, 4) for name in [*sample.names, *sample.nested])


def _check_end(
    source: Source, text: str, pieces: Iterator[str], depth: int, keys: list[str]
) -> None:
    """Check the rest of a wrapping object: it may have further keys, but no further records."""
    while len(text) <= limits.LINE_BYTES and (more := next(pieces, None)) is not None:
        text += more
    arrays: dict[str, Any] = {}
    try:
        rest = _DECODER.decode('{"": ' * depth + "0" + text)
        for _ in range(depth):
            arrays |= {k: v[0] for k, v in rest.items() if v and isinstance(v, list)}
            rest = rest[""]
        is_valid = not any(
            isinstance(first, dict) and (key.lower() in _KEYS_OF_RECORDS or {*first} == {*keys})
            for key, first in arrays.items()
        )
    except (ValueError, RecursionError, AttributeError, KeyError):
        is_valid = False
    if not is_valid:
        raise source.error("has more than one array of records, or is cut short; save one array")
