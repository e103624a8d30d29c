import bz2
import gzip
import json
import lzma
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers.packing import as_tar, as_zip
from tests.helpers.reading import read
from xmtc.data.formats.options import Layout
from xmtc.data.formats.readers import choose_format
from xmtc.data.formats.source import Source
from xmtc.errors import InputError, SettingError

DOCUMENTS = [("Crème brûlée", ["u:a", "u:b"]), ("no labels", []), ("", ["u:b"])]
FILES = {
    "jsonl": "".join(json.dumps({"text": t, "labels": y}) + "\n" for t, y in DOCUMENTS),
    "libmultilabel": "u:a u:b\tCrème brûlée\n\tno labels\nu:b\t\n",
    "libmultilabel with ids": "7\tu:a u:b\tCrème brûlée\n8\t\tno labels\n9\tu:b\t\n",
    "fasttext": "__label__u:a __label__u:b Crème brûlée\n no labels\n__label__u:b\n",
    "annif": "Crème brûlée\t<u:a> <u:b>\nno labels\t\n\t<u:b>\n",
}
SAVED = {
    "plain": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no last newline": lambda text: text[:-1].encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n  \n")).encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "gz": lambda text: gzip.compress(text.encode()),
    "bz2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "zip": lambda text: as_zip({"a/data": text, "__MACOSX/a/._data": "x"}),
    "gz in tar": lambda text: as_tar({"data.gz": gzip.compress(text.encode())}),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", FILES)
def test_every_format_reads_the_same_however_it_was_saved(write, name, saved):
    path = write("data", SAVED[saved](FILES[name]))
    assert choose_format(Source(path), "auto") == name.split()[0]
    assert read(path) == DOCUMENTS


def test_skipped_lines_and_guessed_encodings_are_reported(write):
    source = Source(write("a.txt", "a\tone\n\nb\ttwo é\n\n".encode("cp1252")))
    read(source)
    assert source.warnings == [
        "a.txt: blank lines skipped: 2, first on line 2",
        "a.txt: lines that are not UTF-8, read as Windows-1252: 1, first on line 3; "
        "if the file has another encoding, name it with dataset.encoding "
        "(--encoding when predicting)",
    ]


def test_the_repositorys_raw_json(write):
    line = (
        '{"uid": "B0", "title": "A", "content": "b", "target_ind": [3, 10], "target_rel": [1, 1]}'
    )
    assert read(write("trn.json", line)) == [("A\nb", ["3", "10"])]


def test_json_keys_can_be_named(write):
    path = write("a", '{"body": "b", "head": "h", "text": "no", "tags": ["007", "NA"]}')
    assert read(path, layout=Layout(None, ["head", "body"], ["tags"])) == [("h\nb", ["007", "NA"])]


def test_tabs_and_odd_line_breaks_inside_a_text_stay_in_it(write):
    path = write("a", "1\ta\tone\n2\tb\ttwo\tthree\u2028four\rfive\x85\n")
    assert read(path) == [("one", ["a"]), ("two\tthree\u2028four\rfive\x85", ["b"])]


def test_commas_separate_labels_only_if_all_are_numbers(write):
    assert read(write("a", "1,2\tone\n3\ttwo\n"))[0][1] == ["1", "2"]
    assert read(write("b", "10,000 b\tone\nc\ttwo\n"))[0][1] == ["10,000", "b"]


def test_fasttext_labels_may_stand_anywhere_but_not_inside_a_word(write):
    assert read(write("a", "a__label__b c __label__d\n")) == [("a__label__b c", ["d"])]


@pytest.mark.parametrize("line", ["10:30 is the time", "2024", "{braces} first", "# 1", "1 2 3 go"])
def test_plain_sentences_are_not_mistaken_for_another_format(write, line):
    assert read(write("a", line)) == [(line, [])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a"}\n{"text": "b"\n', "line 2: is not JSON"),
        ('{"text": "a"}\n\n[1]\n', "line 3: is not a JSON object"),
        ('{"text": "a"}\n{"other": "b"}\n', r"line 2: has no \"text\".*\(other\)"),
        ('{"text": {"en": "a", "de": "b"}}\n', r"line 1: .* dataset.text_fields=\[text.en\]"),
        ('{"text": "a", "labels": [["x"]]}\n', "line 1: .* use strings"),
        ("a\tone\nb\ttwo\nbroken line\n", "line 3: has too few tabs; write labels<TAB>text"),
        ("a long text that comes first\tlabel\n", r"text before its labels.*=\[text,labels\]"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "neither text nor"),
        ("<!DOCTYPE html><p>Sign in", "is an HTML page"),
    ],
)
def test_bad_input_names_file_line_and_remedy(write, content, message):
    with pytest.raises(InputError, match=f"bad.txt.*{message}"):
        read(write("bad.txt", content))


def test_the_format_can_be_set_by_hand(write):
    path = write("a", "a long text that comes first\tlabel\n")
    assert read(path, "annif") == [("a long text that comes first", ["label"])]
    with pytest.raises(SettingError, match="one of auto, csv"):
        read(path, "yaml")
    with pytest.raises(SettingError, match="Did you mean annif"):
        read(path, "anif")


def test_a_real_annif_file(shared):
    path = shared / "samples/annif_documents.tsv"
    documents = read(path)
    assert len(documents) == len(path.read_bytes().splitlines())
    assert documents[1] == ("Oulunlinnan salakäytävä", ["http://www.yso.fi/onto/yso/p7346"])


words = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8)
documents = st.lists(st.tuples(st.lists(words).map(" ".join), st.lists(words)), min_size=1)


@given(st.lists(st.tuples(st.text(), st.lists(words)), min_size=1), st.booleans())
def test_any_json_lines_round_trip(write, documents, ascii_only):
    lines = (json.dumps({"text": t, "labels": y}, ensure_ascii=ascii_only) for t, y in documents)
    composed = [(text, [normalize("NFC", label) for label in y]) for text, y in documents]
    assert read(write("a", "\n".join(lines))) == composed


@given(documents)
def test_any_tabbed_and_fasttext_lines_round_trip(write, documents):
    documents = [(text, ["x", *(f"{y}y" for y in labels)]) for text, labels in documents]
    tabbed = "".join(f"id\t{' '.join(y)}\t{text}\n" for text, y in documents)
    prefixed = "".join(f"__label__{' __label__'.join(y)} {text}\n" for text, y in documents)
    spaced = Layout(label_separator="space")
    assert read(write("a", tabbed), "libmultilabel", layout=spaced) == documents
    assert read(write("b", prefixed), "fasttext") == documents
