"""JSON Lines: `{"text": ..., "labels": [...]}`, and the Extreme Classification Repository's
`{"uid": ..., "title": ..., "content": ..., "target_ind": [...]}`.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from xmtc.data.formats.contents import Contents, Hints, Record, text_contents
from xmtc.data.source import Source

_TEXT_FIELDS = ("title", "abstract", "content", "text")
_LABEL_FIELDS = ("labels", "target_ind")


def read(source: Source, hints: Hints) -> Contents:
    def records() -> Iterator[Record]:
        for number, line in source.filled_lines():
            try:
                fields = _parse(line)
                labels = [] if hints.ignore_labels else _labels(fields, hints)
                yield Record(_text(fields, hints), labels, fields.get("id", fields.get("uid")))
            except ValueError as error:
                raise source.error(str(error), number) from None

    return text_contents(records())


def _parse(line: str) -> dict[str, Any]:
    try:
        # pandas writes NaN for an empty cell.
        fields = json.loads(line, strict=False, parse_constant=lambda _: None)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        raise ValueError(f"is not JSON ({cause}); write one whole object on each line") from None
    if not isinstance(fields, dict):
        raise ValueError('is not a JSON object; write {"text": ..., "labels": [...]} on each line')
    return fields


def _text(fields: dict[str, Any], hints: Hints) -> str:
    names = [name for name in hints.text_fields or _TEXT_FIELDS if name in fields]
    if not names and hints.ignore_labels:  # new documents need not be laid out as the old ones
        names = [name for name in _TEXT_FIELDS if name in fields]
    if not names:
        wanted = " or ".join(f'"{name}"' for name in hints.text_fields or ["text"])
        raise ValueError(
            f"has no {wanted} among its keys ({', '.join(fields)}); "
            "add it, or name the keys with dataset.text_fields=[a,b]"
        )
    for name in names:
        if isinstance(fields[name], list | dict):
            raise ValueError(f'"{name}" is a list or an object; write it as one string')
    return "\n".join(str(fields[name]) for name in names if fields[name] is not None)


def _labels(fields: dict[str, Any], hints: Hints) -> list[str]:
    names = [hints.label_field] if hints.label_field else _LABEL_FIELDS
    labels: Any = next((fields[name] for name in names if fields.get(name) is not None), [])
    if isinstance(labels, str) and re.search(r"[,;|\s]", labels):
        raise ValueError(
            f'{labels[:60]!r} may be one label or several; write a list, as ["a", "b"]'
        )
    labels = labels if isinstance(labels, list) else [labels]
    for label in labels:
        if type(label) not in (str, int):
            raise ValueError(
                f"has the label {json.dumps(label)[:60]}; use strings or whole numbers"
            )
    return [name for label in labels if (name := str(label).strip())]
