import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers.packing import as_zip
from tests.helpers.reading import label_names, read, rows
from xmtc.data.corpus import load_corpus
from xmtc.data.dataset import Dataset
from xmtc.data.download import Downloader
from xmtc.data.settings import CorpusSettings
from xmtc.errors import InputError

HEADER = """% a comment
@RELATION demo

@attribute size numeric
@ATTRIBUTE 'cast iron' {0,1}
@attribute wet {YES, NO}
@attribute tea\t{0, 1}
@data
"""
XML = """<?xml version="1.0"?><labels xmlns="http://mulan.sourceforge.net/labels">
<label name="tea"><label name="cast iron"/></label></labels>"""
LABELS = ["cast iron", "tea"]
DENSE = "0.5,1,NO,1\n\n0, 0, 'YES', 0\n"


@pytest.mark.parametrize("data", [DENSE, "{3 1, 0 0.5,1 1,2 NO}\n% why\n{}\n"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_dense_and_sparse_rows_with_labels_anywhere(write, data, newline):
    path = write("a", "\ufeff" + (HEADER + data).replace("\n", newline))
    assert read(path, label_attributes=LABELS) == [({0: 0.5}, LABELS), ({1: 1.0}, [])]


@pytest.mark.parametrize("prefix", ["", "all.zip/"])
def test_the_xml_is_found_beside_the_file(write, tmp_path, prefix):
    files = {"demo-train.arff": HEADER + DENSE, "demo.xml": XML}
    for name, content in ({"all.zip": as_zip(files)} if prefix else files).items():
        write(name, content)
    paths = dict.fromkeys(["train", "test"], prefix + "demo-train.arff")
    dataset = Dataset("demo", tmp_path, paths).fetch(Downloader())
    corpus = load_corpus(dataset, tmp_path / "cache", CorpusSettings(val_fraction=0))
    assert label_names(corpus, corpus.train) == [LABELS, []]
    assert rows(corpus.test.features) == [{0: 0.5}, {1: 1.0}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "?,1,NO,1\n", "line 9: 'size' is '\\?'; replace it with a number"),
        (HEADER + "NaN,1,NO,1\n", "line 9: 'size' is 'NaN'"),
        (HEADER + "1,2,NO,1\n", "line 9: 'cast iron' is '2'; replace it with one of 0, 1"),
        (HEADER + "1,1\n", "line 9: has 2 values"),
        (HEADER + "{0 1,1", "line 9: is not a whole sparse row"),
        (HEADER + "{4 1}", "line 9: there is no attribute 4"),
        (HEADER.replace("numeric", "string"), "line 4: attribute 'size' is not numeric"),
        (HEADER.replace("tea", "coffee"), "has no attribute 'tea'"),
        (HEADER.replace("@data", ""), "ends before @data"),
    ],
)
def test_bad_input_names_file_line_and_remedy(write, content, message):
    with pytest.raises(InputError, match=f"bad.arff.*{message}"):
        read(write("bad.arff", content), label_attributes=LABELS)


def test_labels_are_never_guessed(write):
    with pytest.raises(InputError, match=r"dataset\.label_xml"):
        read(write("a", HEADER + DENSE))


values = st.floats(width=32, allow_nan=False, allow_infinity=False).filter(bool)


@given(
    st.lists(st.tuples(st.dictionaries(st.integers(0, 4), values), st.booleans(), st.booleans()))
)
def test_any_rows_round_trip(write, documents):
    lines = [
        "@relation r",
        *(f"@attribute f{i} real" for i in range(5)),
        "@attribute y {0,1}",
        "@data",
    ]
    for features, has_label, is_sparse in documents:
        cells = features | {5: int(has_label)}
        pairs = "{" + ",".join(f"{column} {value!r}" for column, value in cells.items()) + "}"
        lines.append(pairs if is_sparse else ",".join(repr(cells.get(i, 0)) for i in range(6)))
    expected = [(features, ["y"] * has_label) for features, has_label, _ in documents]
    assert read(write("a", "\n".join(lines)), label_attributes=["y"]) == expected
