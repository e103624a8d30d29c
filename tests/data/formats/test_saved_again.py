"""A file that is saved in another way gives the same documents, or an error with the cause."""

import json
from itertools import product

import pytest

from tests.helpers.reading import read
from tests.helpers.tables import as_csv
from xmtc.errors import InputError

DOCUMENTS = [
    ('Crème brûlée, the "easy" way', ["café", "cast iron"]),
    ("Größe der Pfanne; 28 cm", ["cast iron"]),
    ("A loaf\nin two lines", ["bread", "C#"]),
    ("Tea | coffee", ["café", "bread"]),
]
ENCODINGS = ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-32"]
REFUSED_ENCODINGS = {"utf-16-le", "utf-32"}
WAYS = list(
    product(ENCODINGS, ["\n", "\r\n", "\r"], [str.lower, str.upper, str.title], *[(0, 1)] * 2)
)


def saved(delimiter, line_end, case, has_title, has_empty_rows):
    header = [case(name) for name in ("id", "text", "tags")]
    if delimiter:
        rows = [header, *([n, text, "; ".join(y)] for n, (text, y) in enumerate(DOCUMENTS))]
        lines, empty = [as_csv([row], delimiter)[:-1] for row in rows], ["", 2 * delimiter]
    else:
        rows = (dict(zip(header, [n, *d], strict=True)) for n, d in enumerate(DOCUMENTS))
        lines, empty = [json.dumps(row, ensure_ascii=False) for row in rows], ["", " "]
    if has_empty_rows:
        lines = [*lines[:2], *empty, *lines[2:], *empty]
    title = ["Export of the kitchen library", ""] if has_title else []
    return line_end.join([*title, *lines, ""])


@pytest.mark.parametrize(
    ("name", "delimiter"), [*product(["a.csv"], ",;|"), ("a.tsv", "\t"), ("a.jsonl", None)]
)
def test_every_way_to_save_a_file(write, name, delimiter):
    for encoding, *way in WAYS:
        path, has_title = write(name, saved(delimiter, *way).encode(encoding)), way[2]
        if encoding in REFUSED_ENCODINGS:
            with pytest.raises(InputError, match=r"name its encoding.*dataset\.encoding"):
                read(path)
        elif has_title and not delimiter:
            with pytest.raises(InputError, match="line 1: is not JSON"):
                read(path)
        else:
            assert read(path) == DOCUMENTS, (encoding, *way)
