"""This module reads a file of label names as rows of cells, in each way that may be meant."""

import csv
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from xmtc.data.formats import foreign
from xmtc.data.formats.label_names import headings
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables import spreadsheet
from xmtc.data.formats.values import as_text

_OPENS_JSON = re.compile(r"""\s*(\{\s*(["'].*?["']\s*:|$)|\[\s*([{\[]\s*["\d]|".*?"\s*,|\{?$))""")
_DEEPEST = 4  # levels of nested objects
_WIDEST = 500  # columns
_LISTS = ("synonyms", "broader", "narrower", "related")  # Their cells keep all of a JSON list.
END_OF_ITEM = "\0"  # In such a cell, it follows each item.


class Grid(NamedTuple):
    """A `Grid` is one reading of a file.

    Attributes:
        rows: The cells of each row, without spaces around them.
        columns: The names of the columns if the format states them, as JSON's objects do. If it is
            None, one of the first rows may be a header.
        is_ordered: True if row n may stand for the label n.
    """

    rows: list[list[str]]
    columns: list[str] | None = None
    is_ordered: bool = True


class _Object(dict[str, Any]):
    """An `_Object` is a JSON object that remembers all the values of a key that is repeated."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


class _Item(str):
    """An `_Item` is one of the several values that a cell will hold."""


def grids(source: Source, tidied: Callable[[list[str]], list[str]] = list) -> Iterator[Grid]:
    """Yield a grid for each sheet or delimiter, or for the shape of the file's JSON.

    The lines of a text file first go through `tidied`.
    """
    if spreadsheet.is_xlsx(source):
        for _, cells in spreadsheet.sheets(source):
            rows = dict(cells)  # An empty row may stand for a label without a name.
            yield _grid(rows.get(number + 1, ()) for number in range(max(rows, default=0)))
        return
    if found := foreign.recognise(source):
        raise source.error(
            f"is {found.name}, which xmtc does not read; export the vocabulary as SKOS, or as "
            "CSV with columns such as uri,label_en"
        )
    lines = tidied([line.replace("\r", " ") for _, line in source.lines()])
    if (value := _json(source, lines)) is not None:
        yield from _json_grids(value)
        return
    is_one_line = sum(bool(line.strip()) for line in lines) == 1  # It may list all the labels.
    widest = None if is_one_line else _WIDEST
    yield _grid((map(_unescaped, line.split("\t")) for line in lines), widest)
    for delimiter in ",;\t|":
        if any(delimiter in line for line in lines):
            with suppress(csv.Error):
                ended = (f"{line}\n" for line in lines)
                yield _grid(csv.reader(ended, delimiter=delimiter, skipinitialspace=True), widest)


def _unescaped(cell: str) -> str:
    """Undo the doubling of quotes in a cell of a TSV file. Any other quotes belong to the name."""
    is_escaped = '""' in cell[1:-1] and re.fullmatch(r'"(?:[^"]|"")*+"', cell)
    return cell[1:-1].replace('""', '"') if is_escaped else cell


def _json(source: Source, lines: list[str]) -> dict[str, Any] | list[Any] | None:
    """Return the value of a JSON file, or the values of JSON Lines, or None for any other text."""
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    is_lines = 2 * sum(line.lstrip().startswith('{"') for _, line in filled) > len(filled)
    try:
        value = json.loads("\n".join(lines), object_pairs_hook=_Object, strict=False)
        return value if isinstance(value, dict | list) else None
    except (ValueError, RecursionError) as error:
        problem, line_number = getattr(error, "msg", error), getattr(error, "lineno", None)
    values = []
    for number, line in filled:
        try:
            values.append(json.loads(line, strict=False))
        except (ValueError, RecursionError) as error:
            if values:
                problem, line_number = getattr(error, "msg", error), number
            if is_lines or _OPENS_JSON.match(filled[0][1]):
                raise source.error(
                    f"is not JSON ({problem}); export it again", line_number
                ) from None
            return None
    is_list_of_names = len(values) == len(lines) and all(isinstance(v, str) for v in values)
    return values if is_list_of_names or any(isinstance(v, dict | list) for v in values) else None


def _json_grids(value: Any) -> Iterator[Grid]:
    if isinstance(value, list):
        if any(isinstance(item, dict) for item in value):
            yield _records(item if isinstance(item, dict) else {"name": item} for item in value)
        else:
            rows = _grid(map(_first, item) if isinstance(item, list) else [item] for item in value)
            yield rows._replace(columns=[])
        return
    # An object is a wrapper around the records, a mapping from label to name, or the only record.
    wrapped = [entry for entry in value.values() if _holds_records(entry)]
    if len(wrapped) == 1:
        yield from _json_grids(wrapped[0])
    else:
        entries = (
            {"": key, **(entry if _has_fields(entry) else {"name": entry})}
            for key, entry in value.pairs
        )
        yield _records(entries)._replace(is_ordered=False)
    if any(map(headings.is_id, value)):
        yield _records([value])


def _records(objects: Iterable[dict[str, Any]]) -> Grid:
    records = list(map(_record, objects))
    columns = list(dict.fromkeys(key for record in records for key in record))[:_WIDEST]
    return _grid([record.get(c) for c in columns] for record in records)._replace(columns=columns)


def _record(fields: dict[str, Any]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for path, value in _flattened(fields):
        record[path] = as_text(record.get(path)) + value if isinstance(value, _Item) else value
    return record


@lru_cache(maxsize=_WIDEST)
def _takes_a_list(path: str) -> bool:
    return headings.role_of(path) in _LISTS


def _flattened(value: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Yield each plain value with its path, such as "prefLabel en".

    A list of synonyms or links gives all its items, and any other list its first.
    """
    if depth > _DEEPEST:
        return
    if isinstance(value, list) and _takes_a_list(path):
        for item in value:
            for inner, text in _flattened(item, path, depth + 1):
                yield inner, _Item(as_text(text) + END_OF_ITEM)
    elif isinstance(value, list):
        tagged = [item for item in value if _language_and_text(item)]
        for item in tagged or value[:1]:
            yield from _flattened(item, path, depth + 1)
    elif depth and (pair := _language_and_text(value)):
        yield f"{path} {pair[0]}", pair[1]
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _flattened(item, f"{path} {key}".strip(), depth + 1)
    else:
        yield path, value


def _language_and_text(value: Any) -> tuple[str, str] | None:
    """Return the two parts of a value such as {"@language": "en", "@value": "tea"}."""
    if not isinstance(value, dict) or len(value) != 2:
        return None
    (tag, language), (_, text) = sorted(value.items(), key=lambda pair: "lang" not in pair[0])
    is_pair = "lang" in tag and isinstance(language, str) and isinstance(text, str)
    return (language, text) if is_pair else None


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and _has_fields(value[0])


def _has_fields(value: Any) -> bool:
    """Return whether `value` is an object, and more than a name in one or several languages."""
    if not isinstance(value, dict) or _language_and_text(value):
        return False
    return not all(re.fullmatch(r"(?!id)[a-z]{2}(-\w+)?", key) for key in value)


def _first(value: Any) -> Any:
    return next((item for _, item in _flattened(value)), None)


def _grid(rows: Iterable[Iterable[Any]], widest: int | None = _WIDEST) -> Grid:
    texts = (map(as_text, islice(row, widest)) for row in rows)
    return Grid([[unicodedata.normalize("NFC", cell).strip() for cell in row] for row in texts])
