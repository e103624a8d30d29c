"""A table's fields are found by their paths, their names and their content."""

import json

import pytest

from tests.helpers.exports import EXPECTED, TEXTS, clean, documents, json_lines, load, table
from tests.helpers.tables import as_csv
from xmtc.errors import InputError


def task(text, labels):
    marks = [{"kind": "choice", "value": {"picked": labels}}]
    return {"data": {"ref": text[:9], "text": text}, "reviews": [{"marks": marks}, {"marks": []}]}


@pytest.mark.parametrize("in_cells", [None, json.dumps, repr])
@pytest.mark.parametrize("path", ["reviews.marks.value.picked", "Reviews.0.marks.value.*"])
def test_a_path_leads_to_text_ids_and_labels(write, in_cells, path):
    content = json_lines(task)
    if in_cells:
        content = as_csv(
            [["data", "reviews"], *(map(in_cells, task(*d).values()) for d in EXPECTED)]
        )
    corpus = load(
        write("a", content), text_fields="data.text", id_field="data.ref", label_fields=path
    )
    assert (documents(corpus), corpus.warnings) == (EXPECTED, [])
    assert corpus.first_ids == [text[:9] for text in TEXTS[:3]]


def test_errors_name_the_paths_that_exist(write):
    path = write("a", json_lines(task))
    with pytest.raises(
        InputError, match=r"label_fields=\['reviews.marks.value.picked'\] for .*'rail'"
    ):
        load(path)
    with pytest.raises(InputError, match=r"no column 'data.txt'; its columns are .*'data.text'"):
        load(path, text_fields=["data.txt"])


@pytest.mark.parametrize(
    "record",
    [
        lambda t, y: {"fields": {"summary": t, "labels": y, "owner": {"name": "someone"}}},
        lambda t, y: {"title": {"rendered": t, "protected": False}, "meta": {"tags": y}},
        lambda t, y: {"dc.title": t, "dc.subject": y},
        lambda t, y: {"review": t, "stars": 4, "topic_names": y},
    ],
)
def test_fields_are_found_at_any_depth(write, record):
    assert clean(write("a", json_lines(record))) == EXPECTED


@pytest.mark.parametrize(
    "wrap", [lambda r: {"n": 6, "trips": r}, lambda r: {"a": {"b": r, "n": 6}}]
)
def test_records_may_be_wrapped_under_any_key(write, wrap):
    records = [{"text": text, "tags": labels} for text, labels in EXPECTED]
    assert clean(write("a", json.dumps({"legend": [{"name": "bus"}], **wrap(records)}))) == EXPECTED
    with pytest.raises(InputError, match="more than one array"):
        load(write("a", json.dumps({"train": records, "test": records})))


@pytest.mark.parametrize(
    ("header", "fields"),
    [
        (["Abstract Note", "Title", "Journal Title"], ["Title", "Abstract Note"]),
        (["Abstract", "Document Title", "Journal Title"], ["Document Title", "Abstract"]),
        (["x.abstract[en]", "x.title[en]", "x.source"], ["x.title[en]", "x.abstract[en]"]),
        (["Body", "Subject", "Sender name"], ["Subject", "Body"]),
    ],
)
def test_qualified_names_count_if_their_cells_are_prose(write, header, fields):
    rows = ([text, text[4:], "The Transport Review", ";".join(y)] for text, y in EXPECTED)
    corpus = load(write("a.csv", as_csv([[*header, "x.keywords"], *rows])))
    assert (corpus.layout.text_fields, corpus.warnings) == (fields, [])


def test_a_small_test_file_is_read_like_the_training_file(write):
    rows = ([f"<p>{text}</p>", 2020, int("bus" in y), int("rail" in y)] for text, y in EXPECTED)
    train = write("a.csv", as_csv([["memo", "year", "bus", "rail"], *rows]))
    corpus = load(train, test=write("b.csv", "memo,year,bus,rail\nfish &amp; chips,1,1,0\n"))
    assert documents(corpus, corpus.test) == [("fish & chips", ["bus"])]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_a_table_without_a_header_needs_names(write, name):
    rows = [[text, ";".join(labels), f"d{n}"] for n, (text, labels) in enumerate(EXPECTED)]
    path = write(name, as_csv(rows, "," if name == "a.csv" else "\t"))
    with pytest.raises(InputError, match=r"no header.*columns=\['text', 'labels', 'id'\]"):
        load(path)
    assert clean(path, columns=["text", "labels", "id"]) == EXPECTED


def test_a_table_from_web_of_science_is_refused_by_name_until_its_columns_are_named(write):
    rows = (f"J\tWriter, A\t{text}\t{'; '.join(labels)}\t\t\n" for text, labels in EXPECTED)
    path = write("a.txt", ("PT\tAU\tTI\tDE\tAB\n" + "".join(rows)).encode("utf-16"))
    with pytest.raises(InputError, match=r"Web of Science.*text_fields=\['TI', 'AB'\]"):
        load(path)
    assert clean(path, text_fields=["TI", "AB"], label_fields=["DE"]) == EXPECTED


def test_only_the_records_with_a_value_are_read(write):
    path = write("a", json_lines(lambda t, y: {"text": t, "tags": y, "m": {"ok": len(y) > 1}}))
    assert clean(path, where="m.ok=true") == [d for d in EXPECTED if len(d[1]) > 1]
    with pytest.raises(InputError, match=r"no record has 'yes' under 'm.ok', but 'False', 'True'"):
        load(path, where="m.ok=yes")


PAGE = "<h1>Caf&eacute;</h1><p>H<sub>2</sub>O and\n<b>t</b>ea<br>milk</p><script>go()</script>"


def test_a_column_of_html_becomes_text_and_the_others_stay(write):
    rows = [["Why <b></b>?", PAGE, "a"], ["two", "<p>b</p>", "b"], ["three", "1 <x and y", "a"]]
    path = write("a.csv", as_csv([["title", "body", "tags"], *rows]))
    texts = ["Why <b></b>?\nCafé\nH2O and tea\nmilk", "two\nb", "three\n1 <x and y"]
    assert [text for text, _ in clean(path)] == texts
    assert clean(path, markup="none")[0][0] == f"Why <b></b>?\n{PAGE}"
    assert clean(path, markup="html")[0][0].startswith("Why ?\nCafé")


def test_lines_of_html_become_text_too(write):
    assert clean(write("a", "a\t<p>one</p>\nb\ttwo<br>three\n")) == [
        ("one", ["a"]),
        ("two\nthree", ["b"]),
    ]


def test_the_three_forms_of_archaeology_give_one_corpus(shared):
    folder = shared / "data/archaeology"
    first, *others = (clean(folder / f"documents.{form}.gz") for form in ("tsv", "csv", "jsonl"))
    assert len(first) == 6404
    assert others == [first, first]


def test_biology_has_its_titles_and_its_content_as_text(shared):
    found = clean(shared / "data/biology/biology.csv.zip")
    title, paragraph, *_ = found[0][0].split("\n")
    assert (len(found), len({label for _, labels in found for label in labels})) == (13196, 678)
    assert title.startswith("What is the criticality")
    assert paragraph.startswith("In prokaryotic translation")


def test_a_setting_for_tables_is_not_ignored_in_silence(write):
    [warning] = load(write("a", "a\tone\nb\ttwo\n"), text_fields=["body"]).warnings
    assert "dataset.text_fields has no effect" in warning
    assert clean(write("b", table(";".join)), text_fields=["text"]) == EXPECTED


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("text,subject,year_class\none,air law; sea law,Q1\n", [("one", ["air law", "sea law"])]),
        ("text,target,seen,is_reply\none,1,0,1\n", [("one", ["1"])]),
        ("text,own tags,other tags\none,a,\n", [("one", ["a"])]),
        ('{"title": "one", "tags": ["a"], "comments": [{"body": "two"}]}', [("one", ["a"])]),
    ],
)
def test_the_likelier_field_is_taken(write, content, expected):
    assert documents(load(write("a", content))) == expected


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": "a", "guess": {"tags": ["x"]}, "truth": {"tags": ["y"]}}, "'guess.tags' or"),
        ({"d1": {"text": "a", "tags": ["x"]}, "d2": {"text": "b"}}, "a key for each record"),
    ],
)
def test_rival_nested_fields_are_not_joined(write, record, message):
    with pytest.raises(InputError, match=message):
        load(write("a", json.dumps(record)))
