"""This module reads the file of `dataset.label_texts`, whose row n holds the text of label n."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from xmtc.data.formats import markup
from xmtc.data.formats.blocks import Rows, check_declared
from xmtc.data.formats.options import ReadOptions
from xmtc.data.formats.readers import TABLES, choose_format_without_labels
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables import column_names, roles
from xmtc.data.formats.tables.sample import FIRST_RECORDS, Sample
from xmtc.data.formats.values import as_text

_GRIDS = ("csv", "xlsx")  # Their readers skip empty rows.


class LabelTexts(NamedTuple):
    """`LabelTexts` describe each label in words. Two labels may have the same text, or none.

    Attributes:
        titles: Each label's first field that is not empty, by which people know the label.
        rests: Each label's further fields, joined by spaces.
    """

    titles: list[str]
    rests: list[str]


def read_label_texts(source: Source, options: ReadOptions, format: str) -> LabelTexts:
    """Read a text on each line, or a table with the same text fields as the documents have.

    `format` is the dataset's. If it is "text", a .txt file is never taken for a table.
    """
    name, texts = _table_format(source, format), LabelTexts([], [])
    for parts in _records(source, name, options) if name else _lines(source, options):
        title, *rest = [part for part in map(str.strip, parts) if part] or [""]
        texts.titles.append(title)
        texts.rests.append(" ".join(rest))
    if not any(texts.titles):
        raise source.error("holds no text; give the text of label n in row n, counted from 0")
    check_declared(source, None, labels=len(texts.titles))
    return texts


def _table_format(source: Source, format: str) -> str | None:
    """Return the format of a table, or None for a file with a text on each line."""
    suffixes = {suffix.lower() for suffix in source.path.suffixes}
    if format == "text" and ".txt" in suffixes:
        return None
    name = choose_format_without_labels(source, ReadOptions())
    # Any line of a text file may have commas, or look like a header.
    if suffixes & {".csv", ".tsv"} if name == "csv" else name in TABLES:
        return name
    if ".json" in suffixes or (".tsv" in suffixes and "\t" in "".join(source.head)):
        raise source.error("names no column; call the texts title, or give one text on each line")
    return None


def _lines(source: Source, options: ReadOptions) -> Iterator[Sequence[str]]:
    if first := column_names.match(column_names.TEXT_NAMES, source.head[:1]):
        source.remark(
            f"its first line, {first[0]!r}, is label 0's text; delete it if it is a header"
        )
    is_html = markup.holds_html("text", source.head, options)
    return ([markup.to_text(line) if is_html else line] for _, line in source.lines())


def _records(source: Source, name: str, options: ReadOptions) -> Iterator[Sequence[str]]:
    numbered = TABLES[name].rows(source, ReadOptions())
    rows = (row for _, row in (_without_gaps(source, numbered) if name in _GRIDS else numbered))
    sample = Sample(list(islice(rows, FIRST_RECORDS)))
    wanted = (options.known or options.layout).text_fields
    fields = [field for each in wanted for field in sample.find(each)]
    if not (fields := fields or column_names.match(column_names.TEXT_NAMES, sample.names)):
        raise source.error(
            f"has no column of text; {roles.listing(sample)}; call it title, or as the documents do"
        )
    paths = [(sample[f].path, markup.holds_html(f, sample[f].texts, options)) for f in fields]
    for row in _in_order(source, chain(sample.rows, rows), column_names.id_column(sample.names)):
        cells = ((_as_words(path.value_in(row)), is_html) for path, is_html in paths)
        yield [markup.to_text(cell) if is_html else cell for cell, is_html in cells]


def _in_order(
    source: Source, rows: Iterator[dict[str, Any]], id_column: str | None
) -> Iterator[dict[str, Any]]:
    """Pass the rows on, but refuse them if their ids are the labels' numbers in another order."""
    ids = []
    for row in rows:
        yield row
        ids.append(as_text(row.get(id_column or "")).strip())
        if not ids[-1].isdecimal():  # These ids are not the numbers, so no more need be kept.
            yield from rows
            return
    if ids != (numbers := list(map(str, range(len(ids))))) and set(ids) == set(numbers):
        raise source.error(f"row n must hold label n; sort the rows by {id_column!r}")


def _without_gaps(source: Source, rows: Rows) -> Rows:
    """Pass the rows on, but refuse an empty one among them, which may or may not be a label."""
    last, n_breaks = None, 0
    for number, row in rows:
        if last and number > last + n_breaks + 1:
            problem = "follows an empty row; delete that, or if it is a label, give it a text"
            raise source.error(problem, number)
        last, n_breaks = number, sum(as_text(cell).count("\n") for cell in row.values())
        yield number, row


def _as_words(value: object) -> str:
    return " ".join(map(as_text, value)) if isinstance(value, list) else as_text(value)
