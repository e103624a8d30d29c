"""These tests read `dataset.label_texts`, as a user with files of their own does."""

import numpy as np
import pandas as pd
import pytest

import xmtc
from tests.helpers import label_text
from tests.helpers.jobs import compose
from tests.helpers.tables import as_xlsx
from xmtc.errors import XmtcError
from xmtc.methods.base import Runtime
from xmtc.methods.spec import ModelSpec
from xmtc.training.fitting import Fitting
from xmtc.training.settings import TrainSettings

RECORDS = [{"title": "a b", "body": "c", "labels": [n % 2]} for n in range(4)]
WHOLE = {"val_fraction": 0, "min_df": 1, "verbose": False}


@pytest.fixture
def load(write):
    def load(name, content, train=RECORDS, **options):
        texts = write(name, content)
        return xmtc.load_corpus(train, test_fraction=0, label_texts=texts, **WHOLE, **options)

    return load


@pytest.fixture
def converted(write, tmp_path):
    def converted(**changed):
        for name, content in (label_text.converted() | changed).items():
            write(name, content)
        labels = {"train_labels": "trn_X_Y.txt", "test_labels": "tst_X_Y.txt"}
        files = {"test": "tst_X.txt", "label_texts": "Y.txt", "filter": "auto", **labels}
        return xmtc.load_corpus("trn_X.txt", folder=tmp_path, encoding="latin-1", **files, **WHOLE)

    return converted


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Title, Name\ntea green\n\ntea green\n"),
        ("a.txt", "\ufeffTitle, Name\r\ntea green\r\n \r\ntea green"),
        ("a.csv", 'id;body;Title\nx;;"Title, Name"\ny;green;tea\nz;;\nw;tea green;\n'),
        ("a.json", '[{"name": "Title, Name"}, {"name": "tea green"}, {}, {"name": "tea green"}]'),
    ],
)
def test_row_n_is_label_n(load, name, content):
    corpus = load(name, content)
    assert corpus.label_names == ["0", "1", "2", "3"]
    assert corpus.label_set.texts == [["Title, Name"], ["tea green"], [], ["tea green"]]
    assert corpus.counts["labels"] == 4


def test_a_blank_line_at_the_end_gets_a_warning(load):
    corpus = load("a.txt", "tea\nrice\n\n")
    assert len(corpus.label_names) == 3
    assert corpus.warnings == ["a.txt: its last row has no text, but counts as a label"]


def test_a_first_line_that_may_be_a_header_gets_a_warning(load):
    [warning] = load("a.txt", "text\ntea\nrice\n").warnings
    assert "delete it if it is a header" in warning


@pytest.mark.parametrize("kind", [list, pd.Series])
def test_the_texts_may_be_given_in_python(kind):
    corpus = xmtc.load_corpus(RECORDS, test_fraction=0, label_texts=kind(["tea", "rice"]), **WHOLE)
    assert corpus.label_set.texts == [["tea"], ["rice"]]


@pytest.mark.parametrize("texts", [{"tea", "rice"}, {0: "tea", 1: "rice"}])
def test_a_set_or_a_mapping_of_texts_is_refused(texts):
    with pytest.raises(XmtcError, match="as a list, with label 0 first"):
        xmtc.load_corpus(RECORDS, label_texts=texts)


def test_a_label_has_the_fields_of_the_documents_and_is_shown_by_the_first(load):
    table = as_xlsx({"labels": [["title", "body"], ["tea", "green"], ["rice", "long"]]})
    both, titles = load("a.xlsx", table), load("a.xlsx", table, text_fields=["title"])
    assert both.label_set.texts == [["tea green"], ["rice long"]]
    assert titles.label_set.texts == [["tea"], ["rice"]]
    assert both.label_captions == titles.label_captions == ["tea", "rice"]


@pytest.mark.parametrize(
    ("name", "content", "options", "problem"),
    [
        ("a.txt", "only one\n", {}, "labels 0 to 0, but a document has the label '1'"),
        ("a.txt", "\n\n", {}, "holds no text"),
        ("a.txt", "tea\n", {"train": [{"text": "a", "labels": ["tea"]}]}, "use label_set"),
        ("a.jsonl", '{"uid": 1}\n{"uid": 2}\n', {}, "has no column of text; its columns are 'uid'"),
        ("a.csv", 'id,title\n1,"a\nb"\n2,c\n,\n4,d\n', {}, "line 6: follows an empty row"),
        ("a.csv", "id,title\n1,a\n0,b\n", {}, "row n must hold label n; sort the rows by 'id'"),
        ("a.tsv", "0\ta\n1\tb\n", {}, "names no column"),
        ("a.json", '["a", "b"]', {}, "names no column"),
        ("a.txt", "a\nb\n", {"label_set": "b.txt"}, "leave out label_set"),
    ],
)
def test_texts_that_do_not_fit_the_labels_are_refused(load, name, content, options, problem):
    with pytest.raises(XmtcError, match=problem):
        load(name, content, **options)


def test_converted_files_keep_their_rows(converted):
    corpus = converted()
    assert list(corpus.train.texts)[1:3] == ["", "café\x85 cup"]
    assert corpus.label_set.texts[5:] == [["Wait\x85 what"], ["Unused"]]
    assert (corpus.n_untagged, len(corpus.test), corpus.filter.nnz) == (1, 4, 3)


def test_the_header_of_the_labels_must_agree_with_the_texts(converted):
    texts = label_text.converted()["Y.txt"]
    assert len(converted(**{"Y.txt": texts + b"\n\n"}).label_names) == 7
    for broken in (texts.replace(b" &amp; ", b"\n"), texts.replace(b"\n\n", b"\n")):
        with pytest.raises(XmtcError, match=r"has [68] rows, but .* header declares 7 labels"):
            converted(**{"Y.txt": broken})


def test_a_method_gets_the_texts_of_labels_that_have_no_document(converted, tmp_path):
    fitting = Fitting(converted(), TrainSettings(), Runtime(tmp_path, threads=1))
    task = fitting._task(ModelSpec.named("reranker", fitting.corpus.settings))
    assert task.label_texts[3:] == ["Tea, Name", "Tea, Name", "Wait\x85 what", "Unused"]
    assert task.names().labels.indices.tolist() == [0, 1, 3, 4, 5, 6]
    assert np.flatnonzero(task.train.labels.sum(axis=0)).tolist() == [0, 1, 2, 3]


def test_a_share_of_the_labels_keeps_their_texts_and_their_pairs(write, tmp_path):
    for name, content in label_text.raw().items():
        write(name, content)
    files = ["train=trn.json.gz", "test=tst.json.gz", "label_texts=lbl.json.gz", "filter=auto"]
    keys = [f"dataset.{key}" for key in (*files, f"folder={tmp_path}", "text_fields=title")]
    job = ["dataset=custom", *keys, "val_fraction=0", "vocabulary.min_df=1", "label_fraction=0.7"]
    corpus = compose(*job).load_corpus()
    kept = list(map(int, corpus.label_names))
    assert len(kept) == 5
    assert list(map("".join, corpus.label_set.texts)) == [label_text.LABELS[n][0] for n in kept]

    rows = (corpus.test_rows - len(label_text.TRAIN)).tolist()
    pairs = {(rows[row], kept[label]) for row, label in np.argwhere(corpus.filter.toarray())}
    assert pairs == {(r, n) for r, n in [(2, 0), (3, 6), (3, 1)] if r in rows and n in kept}
    assert pairs
