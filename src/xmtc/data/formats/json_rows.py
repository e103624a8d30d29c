"""JSON Lines, and one JSON array of objects."""

import json
from types import SimpleNamespace

import ijson

from xmtc.data import limits
from xmtc.data.formats.contents import Hints, Rows
from xmtc.data.source import Source

_AN_OBJECT = '{"text": ..., "labels": [...]}'


def lines(source: Source, hints: Hints) -> Rows:
    for number, line in source.filled_lines():
        try:
            # pandas writes NaN for an empty cell.
            fields = json.loads(line, strict=False, parse_constant=lambda _: None)
        except (ValueError, RecursionError) as error:
            problem = f"is not JSON ({getattr(error, 'msg', error)})"
            raise source.error(f"{problem}; write one whole object on each line", number) from None
        if not isinstance(fields, dict):
            raise source.error(f"is not a JSON object; write {_AN_OBJECT} on each line", number)
        yield number, fields


def array(source: Source, hints: Hints) -> Rows:
    source.unit, number, n_bytes = "record", 0, 0
    chunks = source.utf8()

    def read(size: int) -> bytes:
        nonlocal n_bytes
        if n_bytes > limits.LINE_BYTES:
            raise source.error(f"is longer than {limits.LINE_BYTES >> 20} MiB", number + 1)
        data = next(chunks, b"") if size else b""
        n_bytes += len(data)
        return data

    try:
        items = ijson.items(SimpleNamespace(read=read), "item", use_float=True)
        for number, fields in enumerate(items, 1):
            if not isinstance(fields, dict):
                raise source.error(f"is not a JSON object; write {_AN_OBJECT}", number)
            n_bytes = 0
            yield number, fields
    except (ijson.JSONError, UnicodeDecodeError) as error:
        cause = str(error).partition("\n")[0].partition("\\n")[0]
        problem = f"is not JSON from record {number + 1:,} on ({cause})"
        raise source.error(f"{problem}; write an array of objects, in UTF-8") from None
