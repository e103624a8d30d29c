"""These tests follow a table's text columns from its file to `Texts.fields`."""

import json

import numpy as np
import pytest

from tests.helpers.tables import as_csv
from xmtc import load_corpus
from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.fields import Heading
from xmtc.data.formats import blocks
from xmtc.data.texts import Texts

ROWS = [["Größe 東京", "two\nlines"], ["", "no title"], ["no abstract", ""], ["", ""], ["whole"]]


def training_texts(train, **settings):
    return load_corpus(train, test_fraction=0, val_fraction=0, min_df=1, **settings).train.texts


def test_fields_survive_a_selection_and_encoding():
    texts = Texts.of_fields(ROWS)
    assert list(texts) == ["Größe 東京\ntwo\nlines", "no title", "no abstract", "", "whole"]
    some = texts.take(np.array([4, 0, 2])).take(slice(2))
    assert list(some.fields()) == [ROWS[4], ROWS[0]]
    assert list(some.whole().fields()) == ROWS
    documents = Vocabulary(["no"], [2], 5).encode(texts)
    assert list(documents.take(np.array([1, 2])).texts.fields()) == ROWS[1:3]
    assert list(Texts.of(["a\nb", ""]).fields()) == [["a\nb"], [""]]
    assert list(Texts.of_fields([]).fields()) == []


@pytest.mark.parametrize(
    ("columns", "are_named", "places"),
    [
        (("Abstract", "TITLE"), True, [1, 0]),
        (("title",), False, [0]),
        (("notes", "title", "abstract"), True, [1, 0, 1]),
        (("Kopf", "Rumpf"), True, [0, 1]),
        (("Rumpf", "title"), True, [1, 0]),
        (("abstract", "Kopf"), True, [1, 0]),
        (("headline", "body"), False, None),
        (("Kopf",), True, None),
        ((), False, None),
    ],
)
def test_columns_go_to_fields_by_name_or_else_by_position(columns, are_named, places):
    assert Heading(columns, are_named).places(["title", "abstract"]) == places
    assert Heading(columns, are_named).places(["title"]) is None


def test_all_training_files_follow_the_first_table(write, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_ROWS", 1)
    files = [
        write("a.txt", "__label__x plain line\n"),
        write("b.csv", "title,abstract,labels\nt1,a1,x\n,a2,y\n"),
        write("c.csv", "labels,Body,Abstract,Title\nx,b3,a3,t3\n"),
        write("d.csv", "title,labels\nt4,y\n"),
        write("e.csv", "headline,body,labels\nh5,b5,y\n"),
    ]
    expected = [["plain line"], ["t1", "a1"], ["", "a2"], ["t3", "a3\nb3"], ["t4", ""], ["h5\nb5"]]
    for _ in ("parsed", "cached"):
        assert list(training_texts(files).fields()) == expected


def test_fields_survive_merged_rows_and_a_refit(write):
    rows = [[n, f"title {n}", f"abstract {n}", label] for n in range(8) for label in "xy"]
    path = write("a.csv", as_csv([["id", "title", "abstract", "label"], *rows]))
    corpus = load_corpus(path, test_fraction=0)
    assert (corpus.layout.merged_rows, len(corpus.val)) == (True, 2)
    assert sorted(corpus.merged().train.texts.fields()) == [row[1:3] for row in rows[::2]]


def test_fields_survive_a_file_of_labels(write):
    path, labels = write("a.csv", "title,abstract\nt1,a1\nt2,\n"), write("labels", "x\ny\n")
    assert list(training_texts(path, train_labels=labels).fields()) == [["t1", "a1"], ["t2", ""]]


def test_odd_cells_do_not_shift_the_fields():
    records = [
        {"title": "<p></p>", "abstract": "a1", "labels": ["x"]},
        {"title": "<p>t2 &amp; é</p>", "abstract": ["a", 2], "labels": ["x"]},
        {"abstract": "half \ud83d", "labels": ["y"]},
    ]
    texts = training_texts(records)
    assert list(texts) == ["\na1", "t2 & é\na\n2", "half ?"]
    assert list(texts.fields()) == [["", "a1"], ["t2 & é", "a\n2"], ["", "half ?"]]


def test_a_late_text_key_joins_the_last_field(write):
    records = [{"title": f"t{n}", "abstract": "a", "labels": ["x"]} for n in range(1001)]
    records[-1]["body"] = "late"
    texts = training_texts(write("a.jsonl", "\n".join(map(json.dumps, records))))
    assert list(texts.fields())[-2:] == [["t999", "a"], ["t1000", "a\nlate"]]
