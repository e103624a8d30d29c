"""This module reads CSV and TSV files that have a header."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from xmtc.data.formats import limits
from xmtc.data.formats.blocks import ReadOptions, Rows
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables.header import TOP_ROWS, Cells, find_header, under_header

_DELIMITERS = ",;\t|"
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)  # a first line that Excel obeys
_QUOTE_IT = 'put "quotes" around a cell that holds the delimiter, and double those inside it'


def has_header(source: Source, options: ReadOptions) -> bool:
    """Return whether the first lines leave no doubt that the file is a table with a header."""
    if _DECLARATION.fullmatch(source.head[0]):
        return True
    _, top, place, n_known = _survey(source, options)
    above, header, below = top[:place], top[place], top[place + 1 :]
    if len(header) == 1:
        return bool(n_known) and not above
    is_table = 2 * sum(1 < len(row) <= len(header) for row in below) > len(below) or not below
    if above:  # a title is narrower than its table
        is_title = all(sum(map(bool, row)) < len(header) for row in above)
        return n_known > 1 and is_table and is_title and bool(below)
    are_names = all(len(cell.split()) <= 2 and not re.search(r"\d", cell) for cell in header)
    return is_table and (n_known > 1 or (n_known == 1 and are_names and bool(below)))


def rows(source: Source, options: ReadOptions) -> Rows:
    """Return an iterator over the rows under the header, each as a dict by column name."""
    if not source.head:
        return iter(())
    declared = _DECLARATION.fullmatch(source.head[0])
    delimiter = declared[1] if declared else _survey(source, options)[0]
    is_quoted = delimiter != "\t" or _has_valid_quotes(source)
    cells = _cells(source, delimiter, is_quoted)
    if declared:
        next(row for _, row in cells if row)
    return under_header(source, cells, options, _QUOTE_IT)


def _survey(source: Source, options: ReadOptions) -> tuple[str, list[list[str]], int, int]:
    """Find the delimiter that fits the first lines best.

    Return it, the first rows as it splits them, the header's position among those rows, and the
    number of known column names in the header.
    """
    csv.field_size_limit(limits.LINE_BYTES)
    lines, candidates = [line.replace("\r", " ") for line in source.head], []
    for delimiter in _DELIMITERS:
        top = list(islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), TOP_ROWS))
        place, n_known = find_header(top, options)
        width = len(top[place])
        n_alike = Counter(map(len, top))[width] if width > 1 else 0
        # A single column has no delimiter, and its commas need no quotes.
        candidates.append(
            ((n_known, n_alike), (delimiter if width > 1 else "\0", top, place, n_known))
        )
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _has_valid_quotes(source: Source) -> bool:
    """Return whether the quotation marks in a TSV file enclose cells, as they do in CSV.

    Spreadsheets quote such cells. Most other programs do not, so their quotes are part of the text.
    """
    widths: Counter[int] = Counter()

    def lines() -> Iterator[str]:
        for _, line in source.copy().filled_lines():
            widths[line.count("\t")] += 1
            yield line.replace("\r", " ") + "\n"

    try:
        n_rows = sum(1 for _ in csv.reader(lines(), delimiter="\t", strict=True))
    except csv.Error:
        return False
    # If all lines have the same number of tabs, quotes that join lines are two stray ones.
    return len(widths) > 1 or n_rows == widths.total()


def _cells(source: Source, delimiter: str, is_quoted: bool) -> Cells:
    def lines() -> Iterator[str]:
        return (line.replace("\0", " ").replace("\r", " ") + "\n" for _, line in source.lines())

    csv.field_size_limit(limits.LINE_BYTES)
    quoting: Any = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
    reader = csv.reader(
        lines(), delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True
    )
    start = 1
    try:
        for row in reader:
            yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        raise source.error(f"has a stray quote ({error}); {_QUOTE_IT}", start) from None
