"""This module finds the header of a CSV file or a sheet, and names the cells under it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from xmtc.data.formats.blocks import ReadOptions, Rows
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables.column_roles import count_known

Cells = Iterator[tuple[int, list[str]]]  # each row's number and its cells

TOP_ROWS = 40  # the header must be among this many first rows


def find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> tuple[int, int]:
    """Return the header's position among a table's first rows, and its number of known names.

    Any rows above the header are a title. If no row has a known column name, the header is the
    first row of full width.
    """
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    known = [count_known(row, options.names) for row in rows]
    usual = max(Counter(filter(None, widths)).most_common(), key=lambda p: p[::-1], default=(0, 0))
    first_full = next((at for at, width in enumerate(widths) if width >= usual[0]), 0)
    # Below the first full row, one known name is not enough: it may be a label called "name".
    fitting = (
        at
        for at, n in enumerate(known)
        if (n > 1 and widths[at] >= usual[0]) or (n and at == first_full)
    )
    place = next(fitting, next((at for at, n in enumerate(known) if n > 1), first_full))
    return place, known[place] if rows else 0


def under_header(source: Source, cells: Cells, options: ReadOptions, too_wide: str | None) -> Rows:
    """Yield the rows under the header, each as a dict by column name.

    A row with more cells than the header is an error, and `too_wide` is the remedy that its message
    gives. If `too_wide` is None, the extra cells are ignored with a warning.
    """
    filled = ((number, row) for number, row in cells if any(cell.strip() for cell in row))
    top = list(islice(filled, TOP_ROWS))
    if not top:
        return
    place, n_known = find_header([row for _, row in top], options)
    if not n_known:
        source.notice("rows without a usual name that were taken for the header", top[place][0])
    for number, _ in top[:place]:
        source.notice("rows above the header skipped", number)
    header = top[place][1]
    names = _distinct_names(header)
    named = set(names.values())
    for number, row in chain(top[place + 1 :], filled):
        if row == header:
            source.notice("repeats of the header skipped", number)
            continue
        if too_wide and any(cell.strip() for cell in row[len(header) :]):
            problem = f"has {len(row)} cells, but the header has {len(header)}"
            raise source.error(f"{problem}; {too_wide}", number)
        if any(cell.strip() for at, cell in enumerate(row) if at and at not in named):
            source.notice("rows with a cell in a column without a name, which is ignored", number)
        yield number, {name: row[at] if at < len(row) else "" for name, at in names.items()}


def _distinct_names(header: Sequence[str]) -> dict[str, int]:
    """Return the position of each named column. A repeated name gets its column's number added."""
    names: dict[str, int] = {}
    for at, name in enumerate(map(str.strip, header)):
        if name:
            names[f"{name} {at + 1}" if name in names else name] = at
    return names
