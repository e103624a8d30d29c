"""This module finds the header of a CSV file or a sheet, and names the cells under it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from xmtc.data.formats.blocks import Rows
from xmtc.data.formats.options import ReadOptions
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables.column_names import count_known, has_usual_word
from xmtc.data.formats.tables.sample import Repeat
from xmtc.data.formats.values import excerpt, words_in

Cells = Iterator[tuple[int, list[str]]]  # each row's number and its cells

TOP_ROWS = 40  # the header must be among this many first rows
# Short rows are filled up, so a small file with a very wide header could take gigabytes.
_SHORTEST_SHARE, _MOST_MISSING = 0.01, 5_000_000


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


def given_columns(first_row: Sequence[str], options: ReadOptions) -> Sequence[str]:
    """Return the user's names for the columns, unless this file plainly has a header of its own."""
    return () if count_known(first_row, ()) > 1 else options.columns


def are_names(row: Sequence[str]) -> bool:
    """Return whether every cell could name a column: it has a few words, and is no number."""
    names = [cell.strip() for cell in row if cell.strip()]
    is_name = re.compile(
        r"[#@]?[^\W\d][\w.:/#()\[\]-]{0,40}( [\w.:/#()\[\]-]{1,40}){0,3}"
    ).fullmatch
    return len(names) >= len(row) - 1 and all(map(is_name, names))


def guess_columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return names for the columns of a table without a header, as an example for a message."""
    columns = list(zip(*rows, strict=False))
    sizes = [sum(len(words_in(cell)) for cell in cells) for cells in columns]
    kinds = [len(set(cells)) for cells in columns]
    names = [f"column{at + 1}" for at in range(len(columns))]
    text = max(range(len(columns)), key=sizes.__getitem__)
    # Labels repeat more than ids do, and ids tend to come first.
    others = sorted(set(range(len(columns))) - {text}, key=lambda at: (kinds[at], -at))
    names[text] = "text"
    if len(others) in (1, 2):  # With more columns, only the user can tell which has the labels.
        for at, name in zip(others, ["labels", "id"], strict=False):
            names[at] = name if name == "labels" or kinds[at] == len(rows) else names[at]
    return names


def under_header(source: Source, cells: Cells, options: ReadOptions, too_wide: str | None) -> Rows:
    """Yield the rows under the header, each as a dict by column name.

    A row with more cells than the header is an error, and `too_wide` is the remedy that its message
    gives. If `too_wide` is None, the extra cells are ignored with a warning.
    """
    filled = (pair for pair in cells if any(map(str.strip, pair[1])))
    top = list(islice(filled, TOP_ROWS))
    if not top:
        return
    header, first = _header(source, top, options)
    positions = distinct_names(header)
    width, named = len(header), set(positions.values())
    end = max(named, default=0) + 1  # Columns past the last one with a name are never read.
    unnamed, n_missing = [at for at in range(1, end) if at not in named], 0
    widths: Counter[int] = Counter()
    first_of_width: dict[int, tuple[int, list[str]]] = {}
    for number, row in chain(top[first:], filled):
        if row == header:
            source.notice("repeats of the header skipped", number)
            continue
        widths[len(row)] += 1
        first_of_width.setdefault(len(row), (number, row))
        is_wide = len(row) > end and any(map(str.strip, row[end:]))
        if is_wide and too_wide and any(map(str.strip, row[width:])):
            problem = f"has {len(row)} cells, but the header has {width}"
            raise source.error(f"{problem}; {too_wide}", number)
        if len(row) < end:
            n_missing += end if _SHORTEST_SHARE * end > len(row) else 0
            if n_missing > _MOST_MISSING and too_wide:
                problem = (
                    f"has {len(row)} cells, like many rows before it, but the header has {end:,}"
                )
                raise source.error(f"{problem}; check that the header is right", number)
            row = row + [""] * (end - len(row))
        if is_wide or (unnamed and any(row[at].strip() for at in unnamed)):
            source.notice("rows with a cell in a column without a name, which is ignored", number)
        yield number, {name: row[at] for name, at in positions.items()}
    if too_wide and len(widths) > 1:
        usual = width if width in widths else widths.most_common(1)[0][0]
        number, row = next(pair for n, pair in first_of_width.items() if n != usual)
        source.remark(
            f"rows that do not have {usual} cells, so that cells may be in the wrong column: "
            f"{widths.total() - widths[usual]:,}, first on line {number}, which has {len(row)} "
            f"({_listing(row)}); {too_wide}"
        )


def _listing(row: Sequence[str]) -> str:
    return ", ".join(excerpt(cell, 20) for cell in row[:6]) + (", ..." if len(row) > 6 else "")


def _header(
    source: Source, top: Sequence[tuple[int, list[str]]], options: ReadOptions
) -> tuple[list[str], int]:
    """Return the columns' names, and the position among the `top` rows of the first record."""
    if columns := given_columns(top[0][1], options):
        return list(columns), 0
    place, n_known = find_header([row for _, row in top], options)
    number, header = top[place]
    is_long = any(len(words_in(cell)) > 5 or len(cell) > 60 for cell in header)
    if not n_known and (is_long or not has_usual_word(header)):
        if is_long:
            names = guess_columns([row for _, row in top[place:] if len(row) == len(header)])
            raise source.error(
                f"seems to have no header, since its first row has {excerpt(max(header, key=len))}"
                f"; name its columns in order, as with {options.setting('columns', names)}, or if "
                f"that row is the header, name the text with {options.setting('text_fields')}",
                number,
            )
        source.remark(
            f"{source.unit} {number} ({_listing(header)}) has no usual column name, but was taken "
            f"for the header; if it is a record, name the columns with {options.setting('columns')}"
            f", or set {options.setting('format')}"
        )
    for above, _ in top[:place]:
        source.notice("rows above the header skipped", above)
    return header, place + 1


def distinct_names(header: Sequence[str]) -> dict[str, int]:
    """Return the position of each named column. A repeated name gets its column's number added."""
    names: dict[str, int] = {}
    for at, name in enumerate(map(str.strip, header)):
        if name in names:
            repeat = Repeat(f"{name} {at + 1}")
            repeat.heading = name
            names[repeat] = at
        elif name:
            names[name] = at
    return names
