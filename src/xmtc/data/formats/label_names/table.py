"""This module finds a vocabulary's header, its column of labels and its columns of names."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from xmtc.data.formats.label_names import headings
from xmtc.data.formats.label_names.grids import Grid

_SAMPLE = 200  # this many cells show whether a column holds words or codes
_CODE = re.compile(r"<?\w+:\S+|[\W\d]*|\S*\d\S*( [\W\d]+)?")  # a URI, a number or a notation


class Table(NamedTuple):
    """A `Table` is a grid's header, which is empty if it has none, and the rows under it."""

    header: list[str]
    rows: list[list[str]]

    @property
    def width(self) -> int:
        return len(self.header) or max(map(len, self.rows[:_SAMPLE]), default=0)

    def column(self, at: int) -> Iterable[str]:
        return (row[at] if at < len(row) else "" for row in self.rows)

    def sample(self, at: int) -> list[str]:
        return list(islice(filter(None, self.column(at)), _SAMPLE))

    def has_words(self, at: int) -> bool:
        """Return whether the column holds words, rather than codes or nothing."""
        cells = self.sample(at)
        return 2 * sum(bool(_CODE.fullmatch(cell[:200])) for cell in cells) < len(cells)


def split_header(grid: Grid, labels: set[str]) -> Table:
    """Return the table under the header, which is the first row of several cells, if any is."""
    if grid.columns is not None:
        return Table(grid.columns, grid.rows)
    wide = (at for at, row in enumerate(grid.rows[:40]) if sum(map(bool, row)) > 1)
    if (at := next(wide, None)) is None:
        return Table([], grid.rows)
    cells = [cell for cell in grid.rows[at] if cell]
    n_known = len({cell.casefold() for cell in cells if headings.is_known(cell)})
    is_data = any(cell in labels or _CODE.fullmatch(cell[:200]) for cell in cells)
    # In a list of names, one such as "Smith, title" may come at any place but is no header.
    widths = Counter(len(row) > 1 for row in grid.rows[at : at + _SAMPLE] if any(row))
    if widths[True] > widths[False] and (n_known > 1 or (n_known and not is_data)):
        return Table(grid.rows[at], [r for r in grid.rows[at + 1 :] if r and r != grid.rows[at]])
    return Table([], grid.rows)


def key_column(table: Table, labels: set[str]) -> int | None:
    """Return the column with the most labels, if it has most of them or they fill most of it."""
    rows = (row for row in table.rows if sum(map(bool, row)) > 1)
    cells = {(at, as_label(cell, labels)) for row in rows for at, cell in enumerate(row)}
    found = Counter(at for at, label in cells if label in labels)
    key = min(found, key=lambda at: (-found[at], at), default=None)
    is_enough = key is not None and 2 * found[key] > min(len(labels), len(table.rows))
    return key if is_enough else None


def name_columns(table: Table, key: int | None) -> dict[str, int]:
    """Return the column of names for each language.

    If no heading tells, it is the first column of words, or else of anything but ids.
    """
    header = table.header
    columns: dict[str, int] = {}
    for at, heading in enumerate(header):
        language = headings.language_of(heading)
        # "label" may head the key or a notation, and "label_id" may or may not be Indonesian.
        is_unsure = not language or headings.is_id(heading)
        if language is not None and not (is_unsure and (at == key or not table.has_words(at))):
            columns.setdefault(language, at)
    if columns:
        return columns
    coded = {at for at, h in enumerate(header) if headings.is_id(h) or headings.is_language(h)}
    others = [at for at in range(table.width) if at != key and at not in coded and table.sample(at)]
    named = [at for at, heading in enumerate(header) if headings.language_of(heading) == ""]
    best = [
        *(at for at in named if at in others),
        *filter(table.has_words, others),
        *others,
        *(at for at in named if at == key),  # the labels are names already
    ]
    return {"": best[0]} if best else {}


def as_label(cell: str, labels: set[str]) -> str:
    """Return the label that a key stands for. Annif writes its labels as <uri>."""
    return cell if cell in labels else cell.removeprefix("<").removesuffix(">")
