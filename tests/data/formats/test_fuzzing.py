"""Only an `XmtcError` comes of a damaged file, and no small file takes hours or gigabytes."""

import json
import re
import subprocess
import sys

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from scipy.sparse import csr_array

import xmtc
from tests.data.formats.mutations import zip_members
from tests.helpers import ROOT
from tests.helpers.packing import as_npz, as_zip
from tests.helpers.reading import read
from tests.helpers.tables import as_xlsx
from xmtc.data.formats import markup
from xmtc.errors import XmtcError

TEXTS = {"a.txt": "the tea\nthe bread\n"}
MARKET = "%%MatrixMarket matrix"
ARFF = "@relation 'a: -C 1'\n@attribute a {0,1}\n@attribute b real\n@data\n"


def test_seeded_damage_gives_only_our_own_errors():
    arguments = ["--seed=0", "--cases=150", "--longest=20000"]
    command = [sys.executable, "-m", "tests.data.formats.fuzzing", *arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.match(r"150 cases: \d{2,} read, \d{2,} refused, 0 failed", done.stdout)


def _changed(data, member, old, new):
    members = zip_members(data)
    assert old in members[member]
    return as_zip(members | {member: members[member].replace(old, new)})


def _npz(member, old, new):
    return _changed(as_npz(csr_array(np.eye(2))), member, old, new)


def _parquet(labels):
    file = pyarrow.BufferOutputStream()
    pyarrow.parquet.write_table(pyarrow.table({"text": ["the tea"], "labels": labels}), file)
    return file.getvalue().to_pybytes()


def _far_row():
    book = as_xlsx({"Sheet": [["text", "labels"], ["the tea", "a"]]})
    return _changed(book, "xl/worksheets/sheet1.xml", b'<row r="2"', b'<row r="99999999999"')


def _wide_header():
    return f"text,labels,{','.join(f'c{n}' for n in range(5000))}\n" + "the tea,a\n" * 1100


DAMAGED = {
    "no valid sparse matrix": lambda: TEXTS | {"train_labels": _npz("data.npy", b"}", b" ")},
    "no valid sparse": lambda: TEXTS | {"train_labels": _npz("format.npy", b"NUMPY", b"")},
    "zero byte; export": lambda: (
        TEXTS | {"train_labels": f"{MARKET} coordinate real general\n%{'a' * 300}\n2 5 1\n1 1 1\0"}
    ),
    "matrix of 0 by 5": lambda: TEXTS | {"train_labels": f"{MARKET} array real general\n0 5\n1\n"},
    "not a valid Parquet": lambda: {"a": _parquet(pyarrow.array([2**31 - 1], pyarrow.date32()))},
    "valid Parquet": lambda: {"a": _parquet(pyarrow.array([b"\xff"]).view(pyarrow.string()))},
    "row past number": lambda: {"a.xlsx": _far_row()},
    "like many rows before it": lambda: {"a.csv": _wide_header()},
    "line 5: has a stray quote": lambda: {"a.arff": f"{ARFF}1\r,'1'\n"},
    "is not XML": lambda: {"a.arff": ARFF, "label_xml": '<?xml version="1.0" encoding="x"?><a/>'},
    "rows are numbered": lambda: {
        "a.txt": "a\tthe tea\nb\tthe bread\n",
        **dict.fromkeys(["train_rows", "test_rows"], "9" * 5000),
    },
}


@pytest.mark.parametrize("message", DAMAGED)
def test_damage_that_a_library_chokes_on_is_named(message, write):
    (_, train), *others = ((name, write(name, data)) for name, data in DAMAGED[message]().items())
    with pytest.raises(XmtcError, match=message):
        xmtc.load_corpus(train, **dict(others), verbose=False)


def test_a_list_of_any_depth_is_refused_as_a_label(write):
    for depth in range(sys.getrecursionlimit() - 150, sys.getrecursionlimit()):
        with pytest.raises(XmtcError, match=r"not a label|not JSON"):
            read(write("a.jsonl", f'{{"text": "a", "labels": {"[" * depth}{"]" * depth}}}'))


@pytest.mark.parametrize(
    "cell", [f"{{'a': {{0x{'f' * 5000}: 1}}}}", "{'a': f'" + "{a}" * 300_000 + "'}"], ids=len
)
def test_a_literal_that_python_cannot_handle_is_plain_text(cell, write):
    path = write("a.jsonl", json.dumps({"labels": ["a"], "notes": cell}))
    assert read(path) == [(cell, ["a"])]


# Without a guard, each of the following takes minutes or hours.


@pytest.mark.parametrize(
    "line", ["1 1:1\n" + " " * 500_000 + "x", "TY  - " + " " * 60_000 + "x"], ids=len
)
def test_a_long_run_of_spaces_is_passed_over(line, write):
    assert read(write("a.txt", f"the tea\nthe bread\nthe salt\n{line}"))[0] == ("the tea", [])


def test_a_long_run_of_quotes_is_one_label(write):
    cell = "(" + "\\'" * 300_000 + ")"
    assert read(write("a.jsonl", json.dumps({"text": "a", "labels": cell}))) == [("a", [cell])]


def test_a_name_with_many_numbers_is_read(write):
    name, records = "1 " * 60 + "x", [{"text": "the tea", "labels": ["a"]}] * 3
    names = write("names.csv", f"uri,name\na,{name}\nb,bread\n")
    assert xmtc.load_corpus(records, label_names=names, verbose=False).label_captions == [name]


@pytest.mark.parametrize(
    "nest",
    [
        "<div>" * 100_000,
        "<p><span>" + "<span>" * 100_000 + "</i>" * 100_000,
        "<p>" + "".join(f"<b a={n}>" for n in range(5000)) + "<p> " * 5000,
        "<select>" + "<option></option>" * 30_000 + "</select>",
        f"<p {' '.join(f'a{n}' for n in range(200_000))}>",
    ],
    ids=["blocks", "stray ends", "formatting", "options", "attributes"],
)
def test_a_deep_page_gives_the_text_of_a_shallow_one(nest):
    page = f'<meta charset="cp1251">чай{nest}t<b title="a>b">e</b>a<script>a<b</script><p>bread'
    assert markup.to_text(page) == markup.to_text(page.encode("cp1251")) == "чай\ntea\nbread"
