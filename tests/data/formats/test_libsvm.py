from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_svmlight_file

from tests.helpers.reading import read, rows
from xmtc.data.formats import source as source_module
from xmtc.data.formats.source import Source
from xmtc.errors import InputError

BODY = "0,2 0:0.5 3:-2e1\n 1:1\n1\n"
ROWS = [({0: 0.5, 3: -20.0}, ["0", "2"]), ({1: 1.0}, []), ({}, ["1"])]


@pytest.mark.parametrize(
    "content",
    [
        BODY,
        "3 4 3\n" + BODY,
        "\ufeff" + BODY,
        "\ufeff3 4 3\r\n" + BODY.replace("\n", "\r\n"),
        "\n3 4 3\n" + BODY.replace("\n", "\n\n"),
        "3 4 3\n" + BODY + "\n\n",
        "# made by hand\n" + BODY.replace("1:1", "1:1 # why"),
        BODY.replace(" ", "\t"),
        BODY.replace("0,2", "0, 2").replace(" 1:1", "1:1"),
        BODY.replace("0:0.5 3:-2e1", "3:-20 0:.25 0:+.25"),
    ],
    ids=repr,
)
def test_ordinary_variants_read_the_same(write, content):
    assert read(write("a", content)) == ROWS


@pytest.mark.parametrize("content", ["3 2 1\n0 1:1\n\n0 0:1\n\n", "0 1:1\n \n0 0:1\n"])
def test_a_document_with_neither_labels_nor_features_is_kept(write, content):
    assert read(write("a", content)) == [({1: 1}, ["0"]), ({}, []), ({0: 1}, ["0"])]


def test_a_blank_line_without_a_header_is_reported(write):
    source = Source(write("a", "0 1:1\n\n0 0:1\n"))
    assert len(read(source)) == 2
    assert source.warnings == ["a: blank lines skipped: 1, first on line 2"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("4 4 3\n" + BODY, "line 1: the header promises 4 documents but 3 follow"),
        ("2 4 3\n" + BODY, "line 1: the header promises 2 documents but 3 follow"),
        ("3 2 3\n" + BODY, "line 2: at '3:-2e1': the index is above 2, what the header declares"),
        ("3 4 2\n" + BODY, "line 2: at '2': a label is above 1"),
        ("99999999999999 4 3\n" + BODY, "line 1: declares 99,999,999,999,999 rows, past the limit"),
        ("3 4 2000000000\n" + BODY, "line 1: declares 2,000,000,000 labels, past the limit"),
        (BODY + "0 99999999999999999999999:1\n", "line 4: .* above 50,000,000, the limit"),
        (BODY + "4294967297 1:1\n", "line 4: .* above 10,000,000, the limit"),
        (BODY + "0 1:nan\n", "line 4: at '1:nan': the value is not a finite number"),
        (BODY + "0 1:1e99\n", "line 4: .* not a finite number"),
        (BODY + "0 1:\n", "line 4: .* not a finite number"),
        (BODY + "0 1:0,5\n", "line 4: .* not a finite number"),
        (BODY + "0 1:1 7\n", "line 4: at '7': write each feature as index:value"),
        (BODY + "0 -1:1\n", "line 4: .* index:value"),
        (BODY + "cat 1:1\n", "line 4: at 'cat': labels must be whole numbers"),
    ],
)
def test_bad_input_names_file_line_and_remedy(write, content, message):
    with pytest.raises(InputError, match=f"bad.txt, {message}"):
        read(write("bad.txt", content))


def test_rows_and_line_numbers_hold_across_chunks(write, monkeypatch):
    monkeypatch.setattr(source_module, "_CHUNK_BYTES", 16)
    assert read(write("a", "60 4 3\n" + BODY * 20)) == ROWS * 20
    with pytest.raises(InputError, match="line 61"):
        read(write("b", BODY * 20 + "0 1:x\n"))


def test_a_real_libsvm_file_reads_as_in_scikit_learn(shared):
    path = shared / "samples/yeast_libsvm.txt"
    X, Y = load_svmlight_file(path, multilabel=True, zero_based=True, dtype=np.float32)
    features, labels = zip(*read(path), strict=True)
    assert list(features) == rows(X)
    assert [tuple(map(float, row)) for row in labels] == Y


values = st.floats(width=32, allow_nan=False, allow_infinity=False)
row = st.tuples(
    st.dictionaries(st.integers(0, 10**6), values), st.lists(st.integers(0, 999).map(str))
)


@given(st.lists(row, min_size=1), st.sampled_from(["{!r}", "{:.12e}", "{:.60f}"]), st.booleans())
def test_any_rows_round_trip(write, documents, number, header):
    lines = [
        ",".join(labels) + " " + " ".join(f"{i}:{number.format(v)}" for i, v in features.items())
        for features, labels in documents
    ]
    text = "\n".join([f"{len(lines)} 1000001 1000"] * header + lines)
    assert read(write("a", text), "sparse") == documents


@given(st.text("0123456789 ,:.-+e#\n\r\tx\x0c", max_size=60))
def test_any_text_is_read_or_refused_in_words(write, text):
    with suppress(InputError):
        assert all(np.isfinite(list(f.values())).all() for f, _ in read(write("a", text), "sparse"))
