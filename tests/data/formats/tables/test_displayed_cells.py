"""A workbook's cells read as the spreadsheet displays them."""

import io
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers.packing import as_zip
from tests.helpers.reading import read
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables import spreadsheet
from xmtc.data.formats.tables.number_formats.display import displayed
from xmtc.errors import InputError

EVENING = datetime(2021, 3, 7, 18, 5, 9)
PHONE = "[<=9999999]###-####;(###) ###-####"
CELLS = [
    (4.6, "000.0", "004.6"),
    (4, "000.00#", "004.00"),
    (621.38, "000.0##", "621.38"),
    (1234.5, "00", "1235"),
    (2.675, "0.00", "2.68"),
    (0.5, "#.##", ".5"),
    (12.5, ".00", "12.50"),
    (-4.6, "000.0", "-004.6"),
    (-0.001, "0.0", "0.0"),
    (1234567, "#,##0", "1,234,567"),
    (123, "#,##0", "123"),
    (12_200_000, '0.0,,"M"', "12.2M"),
    (0.256, "0.0%", "25.6%"),
    (1234, "00-000", "01-234"),
    (1234, r"00\.00\.00", "00.12.34"),
    (7, '"A"000', "A007"),
    (7, '"No. 0; "0', "No. 0; 7"),
    (7, '"DDC "General', "DDC 7"),
    (9.5, "#,##0.00 [$€-407]", "9.50 €"),
    (-5, "0_);[Red](0)", "(5)"),
    (0, '0;-0;"none"', "none"),
    (-3, "0;0-;0;@", "3-"),
    (1234.5, openpyxl.styles.numbers.BUILTIN_FORMATS[44], "$1,234.50"),
    (5551234, PHONE, "555-1234"),
    (2125551234, PHONE, "(212) 555-1234"),
    (12345, "0.00E+00", "1.23E+04"),
    (0.0009999, "0.0E+00", "1.0E-03"),
    (12345, "##0.0E+0", "12.3E+3"),
    (1.75, "# ?/?", "1 3/4"),
    (2, "# ?/?", "2"),
    (0.5, "?/16", "8/16"),
    (0.1 + 0.2, "General", "0.3"),
    (0.00001, "General", "0.00001"),
    (9780306406157, "General", "9780306406157"),
    (4.6, "@", "4.6"),
    (True, "General", "TRUE"),
    ("004.60", "0.0", "004.60"),
    ("tea", '"#"@', "#tea"),
    ("tea", "yy/mm/dd@", "tea"),
    (date(2021, 3, 7), "dd.mm.yyyy", "07.03.2021"),
    (date(2021, 3, 7), "mm-dd-yy", "2021-03-07"),  # the system's short date
    (date(2021, 3, 7), "[$-409]dddd, mmmm d;@", "Sunday, March 7"),
    (EVENING, "d-mmm-yy h:mm AM/PM", "7-Mar-21 6:05 PM"),
    (EVENING, "yyyy-mm-dd hh:mm:ss", "2021-03-07 18:05:09"),
    (datetime(2021, 3, 7, 23, 59, 59, 900_000), "d/m h:mm:ss", "8/3 0:00:00"),
    (time(0, 2, 3, 450_000), "mm:ss.00", "02:03.45"),
    (timedelta(hours=30, minutes=4), "[h]:mm", "30:04"),
]


def workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for number, row in enumerate(rows, 1):
        for column, (value, code) in enumerate(row, 1):
            book.active.cell(number, column, value).number_format = code
    book.save(file)
    return file.getvalue()


def test_each_cell_reads_as_it_is_displayed(write):
    path = write("a.xlsx", workbook([[cell[:2]] for cell in CELLS]))
    shown = [row[0] for _, rows in spreadsheet.sheets(Source(path)) for _, row in rows if row]
    assert [(*cell[:2], text) for cell, text in zip(CELLS, shown, strict=True)] == CELLS


def test_class_marks_keep_their_zeros(write):
    rows = [[("text", "@"), ("class", "@")], [("networks", "@"), (4.6, "000.0")]]
    assert read(write("a.xlsx", workbook(rows))) == [("networks", ["004.6"])]


def test_a_style_that_the_workbook_lacks_is_damage(write):
    with zipfile.ZipFile(io.BytesIO(workbook([[(4.6, "000.0")]]))) as book:
        parts = {name: book.read(name).replace(b' s="1"', b' s="99"') for name in book.namelist()}
    with pytest.raises(InputError, match=r"a\.xlsx: is not a valid xlsx file"):
        read(write("a.xlsx", as_zip(parts)))


PIECES = [*'0#?.,;%/@"\\_*[]- 1ymdhs', "E+", "[h]", "[<5]", "AM/PM", "General"]
VALUES = st.floats() | st.integers() | st.datetimes() | st.times() | st.timedeltas() | st.text()


@given(VALUES, st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_value_can_be_shown_in_any_format(value, code):
    assert isinstance(displayed(value, code), str)
