"""These tests tag folders, HTML and tables with unusual headers."""

import io
import json
import sys

import pandas as pd
import pytest

import xmtc as api
from tests.helpers import toy
from tests.helpers.jobs import predict
from tests.helpers.tables import as_csv
from xmtc.errors import SettingError
from xmtc.files import read_json, sha256, write_json

BREAD = "topic1word0 topic1word1 topic1word2"
# Read as words, the attribute says tea more loudly than the text says bread.
PAGE = '<p title="topic4word0 topic4word1 topic4word2 topic4word3">topic1word0</p>'


@pytest.fixture(scope="module")
def html_model(tmp_path_factory):
    records = [r | {"title": "a", "text": f"<p>{r['text']}</p>"} for r in toy.records(200, seed=0)]
    folder = tmp_path_factory.mktemp("html") / "model"
    api.fit(api.load_corpus(records), "ridge", threads=1).save(folder)
    return folder


def best(lines):
    return [line["labels"][0] for line in lines]


def test_a_model_remembers_which_text_was_html(html_model, write):
    assert best(api.Tagger.load(html_model).predict([PAGE])) == ["bread"]
    rows = [{"title": "a", "text": PAGE}, {"title": PAGE, "text": ""}]
    assert best(predict(html_model, write("a", json.dumps(rows)))) == ["bread", "tea"]
    assert best(predict(html_model, write("b", PAGE))) == ["bread"]
    assert best(predict(html_model, write("c", json.dumps([{"body": PAGE}])))) == ["bread"]
    assert best(predict(html_model, write("b", PAGE), "--markup", "none")) == ["tea"]


def test_a_model_from_before_html_was_read_takes_tags_as_words(html_model, write, tmp_path):
    api.Tagger.load(html_model).save(old := tmp_path / "old")
    tagging, manifest = read_json(old / "tagging.json"), read_json(old / "model.json")
    del tagging["layout"]["html_fields"]
    write_json(old / "tagging.json", tagging)
    manifest["sha256"]["tagging.json"] = sha256(old / "tagging.json")
    write_json(old / "model.json", manifest)
    path = write("a", json.dumps([{"text": PAGE}]))
    assert best(api.Tagger.load(old).predict([PAGE])) == best(predict(old, path)) == ["tea"]
    assert best(predict(old, path, "--markup", "html")) == ["bread"]


def test_a_folder_and_a_single_page_are_tagged(table_run, write, tmp_path):
    write("new/b.txt", "topic4word0\ntopic4word1")
    write("new/b.key", "an old label")
    page = write("new/a/page.html", f"<html>{PAGE}")
    lines = predict(table_run.path, tmp_path / "new")
    assert ([line["id"] for line in lines], best(lines)) == (
        ["a/page.html", "b.txt"],
        ["bread", "tea"],
    )
    assert best(predict(table_run.path, page)) == ["bread"]
    with pytest.raises(SystemExit, match="would replace the input"):
        predict(table_run.path, tmp_path / "new", "-o", write("new/b.tsv", "labels"))


@pytest.mark.parametrize("delimiter", ",;\t")
def test_an_unusual_header_on_standard_input_is_no_record(table_run, monkeypatch, delimiter):
    table = as_csv([["ref", "memo"], ["A1", BREAD], ["A2", BREAD]], delimiter)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(table.encode())))
    assert best(predict(table_run.path, "-")) == ["bread", "bread"]


@pytest.mark.parametrize(
    "lines",
    [
        ["Hello, world", f"Yes, {BREAD}"],
        ["x1\thello", f"x2\t{BREAD}"],
        ["one", BREAD],
        ["ann\thello", "bob\tgood day to you"],
    ],
)
def test_a_short_first_line_is_no_header(table_run, write, lines):
    assert len(predict(table_run.path, write("a", "\n".join(lines)))) == 2


def test_the_columns_of_a_table_without_a_header_can_be_named(table_run, write):
    [line] = predict(table_run.path, write("a", f"{BREAD},A7\n"), "--columns", "Kopf,Nr")
    assert (line["id"], line["labels"][0]) == ("A7", "bread")


def test_python_takes_ids(html_model):
    tagger, texts = api.Tagger.load(html_model), pd.Series([BREAD, BREAD], index=[70, 30])
    assert [line["id"] for line in tagger.predict(texts)] == [1, 2]
    for ids in (texts.index, texts.index.to_numpy(), iter([70, 30])):
        assert json.dumps([line["id"] for line in tagger.predict(texts, ids=ids)]) == "[70, 30]"
    with pytest.raises(SettingError, match="2 texts, but 1 id"):
        tagger.predict(texts, ids=[1])


def test_long_text_that_a_model_has_no_column_for_is_pointed_out(table_run, write, capsys):
    predict(table_run.path, write("a", f"title,plot\none,{BREAD} {BREAD} {BREAD}\n"))
    assert "set --text-field title --text-field plot" in capsys.readouterr().err
