"""This module reads Excel's xlsx workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from typing import Any

from xmtc.data.formats.archives import XLSX_MEMBER, ZIP_START, check_zip_size, open_unpacked
from xmtc.data.formats.blocks import Rows
from xmtc.data.formats.options import ReadOptions
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables.header import TOP_ROWS, Cells, find_header, under_header
from xmtc.data.formats.tables.number_formats.display import displayed
from xmtc.data.formats.values import Displayed
from xmtc.errors import InputError

_LAST_ROW = 1 << 22  # four times as many as Excel allows


def is_xlsx(source: Source) -> bool:
    """Return whether the file is a zip file that holds a workbook."""
    if not source.start.startswith(ZIP_START):
        return False
    with open_unpacked(source.path) as stream, zipfile.ZipFile(stream) as archive:
        return XLSX_MEMBER in archive.namelist()


def rows(source: Source, options: ReadOptions) -> Rows:
    """Yield the rows of `options.sheet`, or else of the only sheet with known column names."""
    source.unit = "row"
    known = {}
    for name, cells in sheets(source):
        if top := [row for _, row in islice((c for c in cells if any(c[1])), TOP_ROWS)]:
            known[name] = find_header(top, options)[1]
    wanted = [name for name, n in known.items() if min(n, 2) == min(max(known.values()), 2)]
    if options.sheet is not None and known:
        wanted = [name for name in known if name.casefold() == options.sheet.casefold()]
    if known and len(wanted) != 1:
        setting = options.setting("sheet")
        raise source.error(f"has the sheets {', '.join(map(repr, known))}; name one with {setting}")
    for name, cells in sheets(source):
        if name in wanted:
            yield from under_header(source, cells, options, too_wide=None)


def sheets(source: Source) -> Iterator[tuple[str, Cells]]:
    """Yield the name and the filled rows of each visible sheet. A formula gives its saved value."""
    import openpyxl

    def cells(sheet: Any) -> Cells:
        sheet.reset_dimensions()  # some programs declare a sheet's size wrongly
        # openpyxl makes up the rows that a file leaves out, up to whatever number it gives.
        rows = sheet.iter_rows()
        numbered = filter(itemgetter(1), enumerate(islice(rows, _LAST_ROW), 1))
        while True:
            try:
                number, row = next(numbered, (0, ()))
                if not number and next(rows, None) is not None:
                    raise ValueError(f"it has a row past number {_LAST_ROW:,}")
                shown = list(map(_shown, row))
            except Exception as error:
                raise _damaged(source, error) from error
            if not number:
                return
            yield number, shown

    with open_unpacked(source.path) as stream:
        with zipfile.ZipFile(stream) as archive:
            check_zip_size(source.path, archive)
        try:
            with warnings.catch_warnings(action="ignore"):  # about styles that it does not know
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        except Exception as error:  # openpyxl passes on whatever its parsers raise
            raise _damaged(source, error) from error
        yield from ((s.title, cells(s)) for s in book.worksheets if s.sheet_state == "visible")


def _shown(cell: Any) -> str:
    """Return a cell as the spreadsheet displays it. An error, such as #N/A, is an empty cell."""
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, str):
        value = value.replace("_x000D_", "")  # how Excel writes a carriage return
        if not (cell.has_style and value):
            return value
    elif isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    text = displayed(value, cell.number_format or "General")
    return text if isinstance(value, str) or text.isdecimal() else Displayed(text)


def _damaged(source: Source, error: Exception) -> InputError:
    return source.error(f"is not a valid xlsx file ({error}); save it again from the spreadsheet")
