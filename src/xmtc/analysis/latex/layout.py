"""This module fits a table to a page, without making its type smaller than 8 points.

A table takes one column if it can, and otherwise both. If that is too narrow too, its text is
wrapped, and its columns of numbers are divided among panels that stand one below the other.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from xmtc.analysis.latex.text import ems, longest_piece
from xmtc.analysis.page import Page
from xmtc.analysis.tables.cell import Cell

PADDING = 4  # the points on either side of a cell
SMALLEST = 8
_MARK = 3.5  # the points that a footnote sign takes
_SIZES = (9, SMALLEST)
_HEADER = 6  # A header that is wider than so many ems, and than its column's cells, is wrapped.
_TEXT_SHARE = 0.3  # Beside too many numbers, the columns of text keep this share of the width.


class Layout(NamedTuple):
    """A `Layout` says how a table is set.

    Attributes:
        is_wide: True if it spans both columns of the page.
        size: The size of its type, in points.
        widths: The width of each column's text, in points. Any wider cell is wrapped.
        overhangs: The further points after each column, into which its marks hang.
        panels: The columns of each panel. Each starts with all the columns of text.
    """

    is_wide: bool
    size: int
    widths: list[float]
    overhangs: list[float]
    panels: list[list[int]]

    def width_of(self, columns: Sequence[int]) -> float:
        """Return about the points that some columns take, with the space around them."""
        return sum(self.widths[c] + self.overhangs[c] + 2 * PADDING for c in columns)


def fit(
    header: Sequence[str],
    groups: Sequence[str],
    rows: Sequence[Sequence[Cell]],
    n_left: int,
    page: Page,
) -> Layout:
    """Return the layout of a table. `groups` has the title above each column's header, or ""."""
    columns = [[Cell(""), *(row[at] for row in rows)] for at in range(len(header))]
    needs = np.array(list(map(_need, header, columns)))
    overhangs = _MARK * np.array([max(len(c.mark) for c in each) for each in columns], float)
    overhangs[n_left:] = (overhangs[n_left:] - _MARK).clip(min=0)  # The padding holds one mark.
    spans = [
        list(same) for _, same in groupby(range(n_left, len(header)), lambda c: groups[c] or c)
    ]
    for span in spans:
        title = groups[span[0]]
        lack = max(min(ems(title), 2 * _HEADER), longest_piece(title)) - needs[span].sum()
        needs[span] += max(lack - (len(span) - 1) * 2 * PADDING / _SIZES[0], 0) / len(span)

    for is_wide, room in [(False, page.column), (True, page.text)]:
        for size in _SIZES:
            if _padded(size * needs + overhangs) <= room:
                whole = list(range(len(header)))
                return Layout(is_wide, size, list(size * needs), list(overhangs), [whole])

    widths = SMALLEST * needs + overhangs
    for_text = max(page.text - _padded(widths[n_left:]), page.text * _TEXT_SHARE * n_left**0.5)
    widths[:n_left] = _shared_out(widths[:n_left], for_text - 2 * PADDING * n_left)
    panels = _panels(spans, widths, page.text - _padded(widths[:n_left]) + 1e-6)
    panels = [[*range(n_left), *each] for each in panels]
    return Layout(True, SMALLEST, list(widths - overhangs), list(overhangs), panels)


def _need(title: str, cells: Sequence[Cell]) -> float:
    """Return the ems that a column needs, if only its header is wrapped."""
    header = max(min(ems(title), _HEADER), longest_piece(title) if ems(title) > _HEADER else 0)
    return max(header, *(ems(cell.text, cell.bold) for cell in cells))


def _padded(widths: np.ndarray) -> float:
    return float(widths.sum() + 2 * PADDING * len(widths))


def _shared_out(needs: np.ndarray, room: float) -> np.ndarray:
    """Return widths that fit in `room`. Narrow columns get their need, and wide ones the rest."""
    widths = needs.copy()
    for done, column in enumerate(np.argsort(needs)):
        widths[column] = min(needs[column], room / (len(needs) - done))
        room -= widths[column]
    return widths


def _panels(spans: list[list[int]], widths: np.ndarray, room: float) -> list[list[int]]:
    """Divide the spans of columns evenly among the fewest panels that fit in `room`.

    A span stays whole, unless it is too wide for a panel of its own.
    """
    units = []
    for span in spans:
        is_whole = len(span) == 1 or _padded(widths[span]) <= room
        units += [span] if is_whole else _panels([[column] for column in span], widths, room)
    panels: list[list[int]] = [[]]
    for count in range(1, len(units) + 1):
        parts = np.array_split(np.arange(len(units)), count)
        panels = [[column for unit in part for column in units[unit]] for part in parts]
        if all(_padded(widths[panel]) <= room for panel in panels):
            break
    return panels
