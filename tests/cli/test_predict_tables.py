"""These tests tag a table's records with `xmtc predict`, and write the tags to a file."""

import csv
import tracemalloc

import pytest

from tests.helpers import toy
from tests.helpers.jobs import predict, xmtc
from tests.helpers.tables import SAVED, as_csv
from xmtc.data.formats import blocks

NEW = [
    ["Nr", "Kopf", "Notiz"],
    ["007", "topic1word0 topic1word1", "x"],
    ["=1+1", "zzz", ""],
    ["9", "", ""],
]


def test_predict_reuses_the_columns_carries_ids_and_gives_reasons(table_run, write):
    tagged, unknown, empty = predict(
        table_run.path, write("new", as_csv(NEW)), "--threshold", "auto"
    )
    assert (tagged["id"], tagged["labels"], tagged["names"]) == ("007", ["bread"], ["Brot, frisch"])
    assert (unknown["labels"], unknown["reason"], empty["reason"]) == (
        [],
        "no known word",
        "no text",
    )
    [first, *_] = predict(table_run.path, write("new", as_csv(NEW)), "--threshold", 2)
    assert first["reason"] == "no label scores high enough"


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.json", "titled.csv", "unicode.txt"])
def test_predict_reads_every_kind_of_table(table_run, write, name):
    records = list(toy.records(5, seed=3))
    lines = predict(table_run.path, write(name, SAVED[name](records)))
    assert lines == predict(table_run.path, write("plain", SAVED["a.jsonl"](records)))
    assert [line["id"] for line in lines] == [record["id"] for record in records]


def test_predict_says_when_it_guesses_and_takes_lines_with_tabs(table_run, write, capsys):
    lines = predict(table_run.path, write("a", '{"id": 1, "title": "topic1word0"}\n{"id": 2}\n'))
    assert [line.get("reason") for line in lines] == [None, "no text"]
    assert "lacks 'Kopf', which the model was trained on" in capsys.readouterr().err
    assert predict(table_run.path, write("b", "A1\ttopic1word0\n"))[0]["id"] == "A1"
    assert (
        predict(table_run.path, write("c", "topic1word0 topic1word1\tphoto\n"))[0]["labels"][0]
        == "bread"
    )


def test_other_columns_can_be_named_but_must_exist(table_run, write):
    path = write("new.csv", as_csv(NEW))
    assert predict(table_run.path, path, "--id-field", "Notiz")[0]["id"] == "x"
    with pytest.raises(SystemExit, match="has no column 'Typo'"):
        predict(table_run.path, path, "--text-field", "Typo")


def test_no_cell_of_the_output_is_a_formula(table_run, write, tmp_path):
    new = write("new.csv", as_csv([*NEW, ["-x", "odd", ""]]))
    assert (
        xmtc("predict", table_run.path, new, "--top-k", 1, "--output", tmp_path / "to/tags.csv")
        == ""
    )
    with (tmp_path / "to/tags.csv").open(encoding="utf-8-sig", newline="") as file:
        found = [(row["id"], row["labels"]) for row in csv.DictReader(file)]
    assert found == [("007", "bread"), ("'=1+1", ""), ("9", ""), ("'-x", "'@sum")]


def test_a_failure_leaves_the_earlier_output_as_it_was(table_run, write):
    old, bad = write("out/tags.jsonl", "old"), write("a", '{"text": "odd"}\n' * 5000 + "{")
    with pytest.raises(SystemExit, match="line 5001"):
        xmtc("predict", table_run.path, bad, "--output", old)
    assert [path.read_text() for path in old.parent.iterdir()] == ["old"]
    with pytest.raises(SystemExit, match="would replace the input"):
        xmtc("predict", table_run.path, old, "--output", old)


@pytest.mark.parametrize(
    ("name", "content"),
    [("new", ""), ("new.jsonl", ""), ("new.txt", "\n"), ("new.csv", "Nr,Kopf\n"), ("a.json", "[]")],
)
def test_a_file_without_records_is_valid_and_says_so(table_run, write, capsys, name, content):
    output = write("tags.csv", "yesterday's")
    xmtc("predict", table_run.path, write(name, content), "--output", output)
    assert output.read_text("utf-8-sig") == "id,labels,names,scores,reason\n"
    assert f"{name}: has no records" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        *((f"new.{suffix}", "", []) for suffix in ("csv", "TSV", "xlsx", "parquet", "jsonl.gz")),
        ("new.csv", "\ufeff\r\n", []),
        ("new", "", ["--format", "xlsx"]),
    ],
)
def test_an_empty_table_is_a_failed_export(table_run, write, name, content, options):
    output = write("tags.csv", "yesterday's")
    with pytest.raises(SystemExit, match=f"{name}: is empty"):
        xmtc("predict", table_run.path, write(name, content), "--output", output, *options)
    assert output.read_text() == "yesterday's"


def test_memory_does_not_grow_with_the_number_of_records(table_run, write, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_ROWS", 512)  # Smaller blocks need fewer records.

    def peak(n_records):
        path = write("many.csv", "Nr,Kopf\n" + f"1,topic1word0 {'-' * 1000}\n" * n_records)
        tracemalloc.start()
        xmtc("predict", table_run.path, path, "--output", tmp_path / "tags.jsonl")
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(1)
    assert peak(6_000) < 1.2 * peak(2_000)
