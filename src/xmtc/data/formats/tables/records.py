"""This module turns the rows of a table, in whatever format, into documents."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

from xmtc.data.formats.blocks import Contents, Layout, ReadOptions, Record, Rows, text_contents
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables import column_roles, label_cells
from xmtc.data.formats.tables.column_roles import Unclear, as_text

_FIRST_RECORDS = 1000  # the keys of this many records count as a JSON file's columns


@dataclass(frozen=True)
class TableFormat:
    """A `TableFormat` is the reader for one format of tables. Calling it reads a file.

    Args:
        rows: The function that yields a file's rows, each as a dict by column name.
    """

    rows: Callable[[Source, ReadOptions], Rows]

    def __call__(self, source: Source, options: ReadOptions) -> Contents:
        rows = self.rows(source, options)
        top = list(islice(rows, _FIRST_RECORDS))
        layout = _find_layout(source, top, options)
        if layout.label_separator == "auto" and layout.label_fields:
            layout = replace(layout, label_separator=choose_separator([(self, source)], options))
        records = _records(source, chain(top, rows), layout, options)
        return replace(text_contents(records), layout=layout)


def choose_separator(tables: Sequence[tuple[TableFormat, Source]], options: ReadOptions) -> str:
    """Return one label separator for all the files of a dataset, judged by all their cells."""
    cells: Counter[str] = Counter()
    n_columns = 0
    for table, original in tables:
        source = original.copy()  # so that this pass does not count each warning again
        rows = table.rows(source, options)
        top = list(islice(rows, _FIRST_RECORDS))
        columns = _find_layout(source, top, options).label_fields
        n_columns = max(n_columns, len(columns))
        if not columns or _has_lists_only(top, columns):
            continue
        for _, row in chain(top, rows):
            plain = (row.get(c) for c in columns if label_cells.as_list(row.get(c)) is None)
            cells.update(text for cell in plain if (text := as_text(cell).strip()))
    try:
        return label_cells.choose_separator(cells, n_columns)
    except Unclear as error:
        raise tables[0][1].error(str(error)) from None


def _has_lists_only(top: Sequence[tuple[int, dict[str, Any]]], columns: Sequence[str]) -> bool:
    """Return whether the first rows' labels are all lists, so that no separator need be sought."""
    kinds = {type(row.get(column)) for _, row in top for column in columns}
    return kinds - {type(None)} == {list}


def _find_layout(
    source: Source, top: Sequence[tuple[int, dict[str, Any]]], options: ReadOptions
) -> Layout:
    """Return `options.layout` as this file spells the names, with the unnamed roles filled in."""
    given = options.layout
    if not top:
        return Layout(label_separator="none")
    columns = list(dict.fromkeys(key for _, row in top for key in row))
    listing = f"its columns are {', '.join(repr(column[:40]) for column in columns[:20])}"

    def lacking(wanted: Sequence[str]) -> str:
        return ", ".join(repr(name) for name in wanted if not column_roles.match([name], columns))

    def named(setting: str, wanted: Sequence[str]) -> list[str]:
        absent = lacking(wanted)
        if absent and (not options.ignore_labels or set(wanted) <= set(options.required)):
            option = "the option" if options.ignore_labels else f"dataset.{setting}"
            raise source.error(f"has no column {absent}; {listing}; correct {option}")
        return column_roles.match(wanted, columns)

    ids = named("id_field", [given.id_field] if given.id_field else [])
    texts, labels = (
        named("text_fields", given.text_fields),
        named("label_fields", given.label_fields),
    )
    free = [column for column in columns if column not in (*ids, *texts, *labels)]
    id_field = ids[0] if ids else column_roles.id_column(free)
    try:
        labels = labels or column_roles.label_columns(
            [column for column in free if column != id_field]
        )
    except Unclear as error:
        if not options.ignore_labels:
            raise source.error(str(error)) from None
    texts = texts or column_roles.text_columns(columns, id_field, labels)
    if not texts:
        option = "--text-field" if options.ignore_labels else "dataset.text_fields=[a,b]"
        raise source.error(
            f"has no column of text by a usual name; {listing}; name it with {option}"
        )
    if absent := lacking(given.text_fields):
        used = ", ".join(map(repr, texts))
        source.remark(f"lacks {absent}, which the model was trained on; the text is from {used}")
    unused = [column for column in columns if column not in (id_field, *texts, *labels)]
    labels = [] if options.ignore_labels else labels
    return Layout(id_field, texts, labels, given.label_separator, unused)


def _records(source: Source, rows: Rows, layout: Layout, options: ReadOptions) -> Iterator[Record]:
    """Yield a `Record` for each row.

    A late JSON record may have a usual text key that the first records lacked. Its value joins the
    text, unless the user has named the text columns.
    """
    keys, columns = None, list(layout.text_fields)
    separator = layout.label_separator
    for number, row in rows:
        if row.keys() != keys:
            keys = row.keys()
            late = [k for k in keys if k not in (*layout.label_fields, *layout.unused_fields)]
            usual = (
                column_roles.match(column_roles.TEXT_NAMES, late)
                if not options.layout.text_fields
                else []
            )
            columns = [c for c in dict.fromkeys([*layout.text_fields, *usual]) if c in row]
        try:
            if not columns and not options.ignore_labels:
                names = " or ".join(f'"{name}"' for name in layout.text_fields)
                raise ValueError(f"has no {names} among its keys ({', '.join(row)}); add it")
            labels = [
                label
                for column in layout.label_fields
                for label in label_cells.labels_in(row.get(column), column, separator)
            ]
            text = "\n".join(filter(None, (_text(row[column], column) for column in columns)))
        except ValueError as error:
            raise source.error(str(error), number) from None
        yield Record(text, labels, _id(row.get(layout.id_field)) if layout.id_field else None)


def _text(cell: Any, column: str) -> str:
    if isinstance(cell, dict) and cell and all(str(key).isdecimal() for key in cell):
        raise ValueError(f'"{column}" is a whole column; from pandas, save with orient="records"')
    parts = cell if isinstance(cell, list) else [cell]
    if any(isinstance(part, list | dict) for part in parts):
        raise ValueError(f'"{column}" is nested; write it as one string')
    return "\n".join(map(as_text, parts))


def _id(cell: Any) -> str | int | None:
    return cell if type(cell) is int else None if cell is None else as_text(cell)
