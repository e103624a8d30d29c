"""This module reads the cells of a label set's table that hold lists, references or a status."""

import re
from collections import defaultdict
from collections.abc import Iterable

from xmtc.data.formats.label_names.columns import Columns
from xmtc.data.formats.label_names.grids import END_OF_ITEM
from xmtc.data.formats.label_names.matching import bare
from xmtc.data.formats.label_names.table import Table
from xmtc.data.formats.labels.splitting import splitter
from xmtc.data.formats.source import Source
from xmtc.data.formats.values import as_text, excerpt, structure, truth

_RETIRED = re.compile(
    r"(.*[#/:])?(deprecated|obsolete|retired|withdrawn|inactive|deleted|superseded|replaced"
    r"|discontinued|archived|veraltet)\b.*"
)
_IN_USE = re.compile(
    r"(.*[#/:])?(active|current|valid|approved|accepted|published|released|stable|ok|in use|aktiv"
    r"|-|n/?a|nan|null|none|)"
)
_NOTHING = re.compile(r"-*|n/?a|na[nt]|null|none|\\n|0000-00-00.*")
_DATE = re.compile(r"\d{4}(-\d\d.*)?|\d\d?[./]\d\d?[./]\d{2,4}")


def read(source: Source, table: Table, columns: Columns, role: str, at: int) -> list[list[str]]:
    """Return the values of each cell in a column. A status has one if it says "deprecated"."""
    cells = list(table.column(at))
    if role == "notation":
        return [[cell] if cell else [] for cell in cells]
    if role == "synonyms":
        # Commas separate synonyms only if nothing else does, and if no name is like "Iron, cast".
        names = (
            name for each in columns.names.values() or [columns.key] for name in table.column(each)
        )
        has_signs = any("|" in cell or ";" in cell for cell in cells)
        signs = ["|", ";"] if has_signs or any("," in name for name in names) else [","]
        return [_items(cell, signs) for cell in cells]
    if role in ("broader", "narrower", "related"):
        return _references(source, table, columns, at)
    if role in ("ended", "use"):
        return [[cell] if cell else [] for cell in _endings(table, columns, role, cells)]
    retired = {cell for cell in dict.fromkeys(cells) if _is_retired(source, role, cell)}
    return [[cell] if cell in retired else [] for cell in cells]


def _items(cell: str, separator: str | list[str]) -> list[str]:
    """Split a cell, which may be a list from JSON or one that is written out as in Python."""
    items: Iterable[object]
    if END_OF_ITEM in cell:
        items = cell.split(END_OF_ITEM)
    elif isinstance(listed := structure(cell), list):
        items = listed
    else:
        items = splitter(separator)(cell)
    return list(filter(None, (as_text(item).strip() for item in items)))


def _references(source: Source, table: Table, columns: Columns, at: int) -> list[list[str]]:
    """Return the labels that each cell refers to, by their ids, notations or names."""
    keys = list(map(bare, table.column(columns.key)))

    def resolved(handle: int) -> list[list[str | None]]:
        owners = defaultdict(set)
        for key, value in zip(keys, table.column(handle), strict=True):
            owners[bare(value)].add(key)
        labels = {value: min(each) for value, each in owners.items() if value and len(each) == 1}
        return [_looked_up(cell, labels) for cell in table.column(at)]

    def n_found(rows: list[list[str | None]]) -> int:
        return sum(label is not None for row in rows for label in row)

    rows = max(map(resolved, columns.handles), key=n_found)
    if lost := [cell for cell, row in zip(table.column(at), rows, strict=True) if None in row]:
        source.remark(
            f"cells under {table.header[at]!r} that refer to no label of the file, or to several: "
            f"{len(lost):,}, such as {excerpt(lost[0].replace(END_OF_ITEM, ' ').strip())}"
        )
    return [list(filter(None, row)) for row in rows]


def _looked_up(cell: str, labels: dict[str, str]) -> list[str | None]:
    """Return the label of each reference. A cell is split only as far as it takes to find them."""
    parts = [cell] if cell else []
    for separator in (["|", ";"], ["comma"], ["space"]):
        split = ([part] if bare(part) in labels else _items(part, separator) for part in parts)
        if separator == ["space"]:  # "cast iron" must not be taken for "iron".
            split = (s if all(bare(x) in labels or ":" in x for x in s) else [""] for s in split)
        parts = [part for each in split for part in each]
    return [labels.get(bare(part)) for part in parts]


def _endings(table: Table, columns: Columns, role: str, cells: list[str]) -> list[str]:
    """Return each row's successor or the date of its end, and "" for a label that is in use.

    A column "use" names no successors if it says yes or no, or if it would leave no label in use.
    """
    handles = [set(map(bare, row)) for row in zip(*map(table.column, columns.handles), strict=True)]
    held = set[str]().union(*handles)
    cells = ["" if _NOTHING.fullmatch(cell.casefold()) else bare(cell) for cell in cells]
    endings = [
        "" if cell in own or (truth(cell) is False and cell not in held) else cell
        for cell, own in zip(cells, handles, strict=True)
    ]
    # A lone 1 may be an id, but then it is that of another row.
    are_links = endings == cells and held.issuperset(filter(None, cells))
    are_flags = not are_links and all(truth(cell) is not None for cell in cells)
    return [""] * len(cells) if role == "use" and (are_flags or all(endings)) else endings


def _is_retired(source: Source, role: str, cell: str) -> bool:
    """Tell whether a cell of the column "deprecated", "active" or "status" retires its label."""
    word = cell.casefold()
    if _RETIRED.fullmatch(word) or (role == "deprecated" and _DATE.fullmatch(word)):
        return True
    if _IN_USE.fullmatch(word):
        return False
    if role != "status" and (says_yes := truth(word)) is not None:
        return says_yes == (role == "deprecated")
    source.remark(
        "has a status that is not understood, so the labels with it stay in use; write deprecated "
        "or active"
    )
    return False
