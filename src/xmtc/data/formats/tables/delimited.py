"""This module reads CSV and TSV files."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from xmtc.data.formats import limits
from xmtc.data.formats.blocks import Rows
from xmtc.data.formats.options import ReadOptions
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables.header import (
    TOP_ROWS,
    Cells,
    are_names,
    find_header,
    given_columns,
    under_header,
)
from xmtc.data.formats.values import excerpt, words_in

_DELIMITERS = ",;\t|"
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)  # a first line that Excel obeys
_DIGIT = re.compile(r"\d")
_QUOTE_IT = 'put "quotes" around a cell that holds the delimiter, and double those inside it'


def has_header(source: Source, options: ReadOptions) -> bool:
    """Return whether the first lines leave no doubt that the file is a table with a header."""
    if _DECLARATION.fullmatch(source.head[0]):
        return True
    delimiter, top, place, n_known = _survey(source, options)
    above, header, below = top[:place], top[place], top[place + 1 :]
    if len(header) == 1:
        return bool(n_known) and not above
    # In prose, a space follows each comma.
    is_prose = delimiter != "\t" and any(f"{delimiter} " in s for s in source.head[: place + 1])
    is_marked = not is_prose and looks_like_a_header(header, below, delimiter)
    widths = [len(_without_empty_end(row, len(header))) for row in below]
    is_table = 2 * sum(1 < width <= len(header) for width in widths) > len(below) or not below
    if above:  # a title is narrower than its table
        is_title = all(sum(map(bool, row)) < len(header) for row in above)
        return is_table and is_title and bool(below) and (n_known > 1 or is_marked)
    if n_known:
        are_short = all(len(cell.split()) <= 2 and not re.search(r"\d", cell) for cell in header)
        # The other names may be any labels, each above a column of 0 and 1.
        is_grid = not is_prose and len(header) > 3 and set(widths) == {len(header)}
        return is_table and (n_known > 1 or (are_short and bool(below)) or is_marked or is_grid)
    # With two or three cells, LibMultiLabel's lines may start with a document of one word.
    may_be_lines = delimiter == "\t" and len(header) < 4 and not options.ignore_labels
    return is_table and is_marked and not may_be_lines


def looks_like_a_header(header: list[str], below: list[list[str]], delimiter: str) -> bool:
    """Return whether a row of short names stands above rows that look otherwise."""
    rows = [row for row in below if len(_without_empty_end(row, len(header))) == len(header)]
    if not are_names(header) or 2 * len(rows) <= len(below):
        return False
    if delimiter == "\t" and len(header) < 4 and any(" " in name.strip() for name in header):
        return False

    columns = list(zip(header, *rows, strict=False))
    shapes = ([re.sub(r"\d+", "0", cell) for cell in column] for column in columns)
    if any(name and name in cells for name, *cells in shapes):  # as "doc1" is like "doc2"
        return False

    # A column stands out if its cells have more words than its name, or digits where that has none.
    is_longer = has_digits = False
    for name, *cells in columns:
        if filled := [cell for cell in cells if cell.strip()]:
            gains = [len(words_in(cell)) - len(name.split()) for cell in filled]
            is_longer |= min(gains) > 0 or sum(gains) > 3 * len(filled)
            has_digits |= all(map(_DIGIT.search, filled)) and not _DIGIT.search(name)
    if delimiter in "\t|" and len(header) < 4:  # Lines of an id and a text look much the same.
        return is_longer and (has_digits or len(rows) > 2)
    return is_longer or has_digits


def rows(source: Source, options: ReadOptions) -> Rows:
    """Return an iterator over the rows under the header, each as a dict by column name."""
    if not source.head:
        return iter(())
    declared = _DECLARATION.fullmatch(source.head[0])
    delimiter = declared[1] if declared else _survey(source, options)[0]
    is_quoted = options.quotes
    if is_quoted is None:
        is_quoted = delimiter != "\t" or _has_valid_quotes(source)
    cells = _cells(source, delimiter, is_quoted, options)
    if declared:
        next(row for _, row in cells if row)
    return under_header(source, cells, options, _QUOTE_IT)


def _survey(source: Source, options: ReadOptions) -> tuple[str, list[list[str]], int, int]:
    """Find the delimiter that fits the first lines best.

    Return it, the first rows as it splits them, the header's position among those rows, and the
    number of known column names in the header.
    """
    lines, candidates = [line.replace("\r", " ") + "\n" for line in source.head], []
    for delimiter in _DELIMITERS:
        reader = _reader(lines, delimiter, options.quotes is not False, strict=False)
        top = list(islice(reader, TOP_ROWS))
        columns = given_columns(top[0], options)
        place, n_known = (0, 0) if columns else find_header(top, options)
        width = len(columns or top[place])
        is_split = max(map(len, top)) > 1 and width > 1
        n_alike = sum(is_split and len(_without_empty_end(row, width)) == width for row in top)
        is_tight = not any(f"{delimiter} " in line for line in lines[:TOP_ROWS])  # unlike prose
        # A single column has no delimiter, and its commas need no quotes.
        candidates.append(
            ((n_known, n_alike, is_split, is_tight), delimiter if is_split else "\0", top, place)
        )
    (n_known, *_), delimiter, top, place = max(candidates, key=lambda candidate: candidate[0])
    return delimiter, top, place, n_known


def _without_empty_end(row: list[str], width: int) -> list[str]:
    """Return the row without empty cells past `width`, as a delimiter at its end leaves one."""
    return row if any(row[width:]) else row[:width]


def _reader(lines: Iterable[str], delimiter: str, is_quoted: bool, strict: bool = True) -> Any:
    csv.field_size_limit(limits.LINE_BYTES)
    quoting: Any = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
    return csv.reader(
        lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=strict
    )


def _has_valid_quotes(source: Source) -> bool:
    """Return whether the quotation marks in a TSV file enclose cells, as they do in CSV.

    Spreadsheets quote such cells. Most other programs do not, so their quotes are part of the text.
    """
    if not any(b'"' in piece for _, piece in source.copy().pieces()):
        return False
    widths: Counter[int] = Counter()

    def lines() -> Iterator[str]:
        for _, line in source.copy().filled_lines():
            widths[line.count("\t")] += 1
            yield line.replace("\r", " ") + "\n"

    try:
        rows = Counter(len(row) - 1 for row in csv.reader(lines(), delimiter="\t", strict=True))
    except csv.Error:
        return False
    # If all lines have the same number of tabs, quotes that join lines are two stray ones, unless
    # each row is wider than a line.
    return len(widths) > 1 or rows.total() == widths.total() or min(rows) > max(widths)


def _cells(source: Source, delimiter: str, is_quoted: bool, options: ReadOptions) -> Cells:
    lines = (line.replace("\0", " ").replace("\r", " ") + "\n" for _, line in source.lines())
    reader = _reader(lines, delimiter, is_quoted)
    no_quotes = f"if quotes are plain text in this file, set {options.setting('quotes', 'false')}"
    start, n_broken, swallowed = 1, 0, []
    try:
        for row in reader:
            if reader.line_num > start:
                n_broken += 1
                if _holds_records(row, delimiter):
                    swallowed.append((start, reader.line_num, next(c for c in row if "\n" in c)))
            yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        line = next(text for number, text in source.copy().lines() if number == start)
        problem = f"has a stray quote ({error}) in the row {excerpt(line)}"
        raise source.error(f"{problem}; {_QUOTE_IT}; {no_quotes}", start) from None
    # Where cells often have line breaks, a few of them look like records by chance.
    if options.quotes is None and 2 * len(swallowed) > n_broken:
        first, last, cell = swallowed[0]
        source.remark(
            f"a stray quote seems to have swallowed several records: lines {first} to {last} were "
            f"read as one, with the cell {excerpt(cell)} (such rows: {len(swallowed):,}); "
            f"{_QUOTE_IT}; {no_quotes}"
        )


def _holds_records(row: list[str], delimiter: str) -> bool:
    """Return whether each line of a row would be a row of the same width without the quotes."""
    text = delimiter.join(re.sub(r"&#?\w+;", "&", cell) for cell in row)  # without HTML entities
    lines = [line for line in text.split("\n") if line.strip()]
    n_whole = sum(line.count(delimiter) >= len(row) - 1 for line in lines)
    # In prose, a space follows each comma.
    n_tight = sum(line.count(delimiter) > line.count(f"{delimiter} ") for line in lines)
    return len(lines) > 1 and n_whole == n_tight == len(lines)
