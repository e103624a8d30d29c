import gzip
import io
import json
from collections import Counter

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import toy
from tests.helpers.reading import label_names, read, rows
from tests.helpers.tables import SAVED, as_csv, as_xlsx
from xmtc.data.corpus import load_corpus
from xmtc.data.dataset import Dataset
from xmtc.data.formats import limits
from xmtc.data.formats.labels.separators import Unclear, choose_for_cells
from xmtc.data.formats.labels.style import cell_reader
from xmtc.data.formats.options import Layout
from xmtc.data.formats.source import Source
from xmtc.data.formats.values import as_text
from xmtc.data.settings import Splitting
from xmtc.errors import InputError

RECORDS = [
    *toy.records(60, seed=0),
    {"id": "0042", "text": 'Crème, "brûlée"; or not', "labels": ["007", "NA", "None"]},
    {"id": "0043", "text": "still to be tagged", "labels": []},
]


def content(path):
    dataset = Dataset(
        "x", path.parent, {"train": path.name}, splitting=Splitting(skip_untagged=True)
    )
    corpus = load_corpus(dataset, path.parent / "cache")
    parts = corpus.train, corpus.val, corpus.test
    return (
        corpus.label_names,
        corpus.featuriser,
        [(rows(p.features), rows(p.labels)) for p in parts],
    )


@pytest.mark.parametrize("name", SAVED)
def test_a_table_gives_the_same_corpus_however_it_was_saved(write, name):
    found = content(write(name, SAVED[name](RECORDS)))
    assert found == content(toy.write_jsonl(write("clean", ""), RECORDS))
    assert {"007", "NA", "None", "cast iron", "crème"} <= set(found[0])


@pytest.fixture(scope="module")
def cooking(shared):
    original = read(shared / "data/cooking/cooking.stackexchange.tar.gz/cooking.stackexchange.txt")
    # Windows-1252 lacks a few of its characters.
    texts = (
        " ".join(text.split()).encode("cp1252", "replace").decode("cp1252") for text, _ in original
    )
    return [
        {"id": str(n), "text": text, "labels": labels}
        for n, (text, (_, labels)) in enumerate(zip(texts, original, strict=True))
    ]


def with_spaced_tags(records):
    return as_csv([["text", "tags"], *([r["text"], " ".join(r["labels"])] for r in records)])


def test_all_of_cooking_keeps_its_labels_when_spaces_separate_them(cooking, write):
    label_names, _, _ = content(write("spaced.csv", with_spaced_tags(cooking)))
    assert len(label_names) == 736
    assert set(label_names) == {label for record in cooking for label in record["labels"]}


def test_a_part_of_cooking_gives_the_same_corpus_however_it_was_saved(cooking, write):
    records = cooking[:1500]
    expected = content(write("spaced.csv", with_spaced_tags(records)))
    assert [n for n, save in SAVED.items() if content(write(n, save(records))) != expected] == []


@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        (["Twain, Mark, 1835-1910; Humor", "Austen, Jane, 1775-1817"], "semicolon"),
        (["cast iron, bread", "tea"], "comma"),
        (["Bread, Baking", "Bread", "Baking, Tea", "Tea"], "comma"),
        (["1,2", "3"], "comma"),
        (["cast iron|bread"], "bar"),
        (["cast iron", "bread", "slow cooker"], "none"),
        (["a b", "b c", "c a", "a"], "space"),
        (["gnd:1 gnd:2", "gnd:3"], "space"),
        (["cast-iron bread", "bread", "food-safety tea", "tea"], "space"),
        (["Twain, Mark, 1835-1910", "Humor"], None),
        (["Cooking, French", "Art, Modern", "Humor"], None),
        (["science fiction", "science", "fiction", "computer science"], None),
        (["a; b", "c|d"], None),
        (["Billing", "Office 365", "Windows 10", "Windows 11"], "none"),
        (["Food &amp; Drink", "Travel"], "none"),
        (["Health, safety and environment", "Sales", "Legal", "Travel"], None),
        (["a, b", "b, a", "b, c", "c, a", "a, c", "x;y"], None),
    ],
)
def test_the_separator_is_found_or_asked_for(cells, separator):
    if separator:
        assert choose_for_cells(Counter(cells)) == separator
    else:
        with pytest.raises(Unclear, match=r"dataset\.label_separator="):
            choose_for_cells(Counter(cells))


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ("Twain, Mark, 1835-1910; Humor;", ["Twain, Mark, 1835-1910", "Humor"]),
        ("['a; b' \"it's\"]", ["a; b", "it's"]),
        ("[1.10, 2]", ["1.10", "2"]),
        ("[007, b]", ["007", "b"]),
        ("(Motiv) a (b)", ["(Motiv) a (b)"]),
        ("a\nb", ["a", "b"]),
        ("[]", []),
        ('{bread,"cast iron"}', ["bread", "cast iron"]),
        ("(1, 2)", ["1", "2"]),
        ("<python><pandas>", ["python", "pandas"]),
        (7.0, ["7"]),
        (float("nan"), []),
    ],
)
def test_what_a_cell_holds(cell, labels):
    assert cell_reader(Layout(label_separator="semicolon"))(cell) == labels


@pytest.mark.parametrize("value", [None, float("nan"), np.float32("nan"), pd.NA, pd.NaT], ids=repr)
def test_a_missing_value_is_an_empty_cell(value):
    assert as_text(value) == ""


def test_an_array_may_hold_what_strict_json_parsers_refuse(write):
    path = write("a", '[{"text": "a\tb\\ud83d", "tags": [1' + "0" * 30 + '], "score": NaN}]')
    assert read(path) == [("a\tb\ud83d", [str(10**30)])]


def test_one_separator_serves_all_files_of_a_dataset(corpus_of):
    corpus = corpus_of(train="text,tags\none,a; b\n", test='text,tags\ntwo,"a, b"\n')
    assert label_names(corpus, corpus.test) == [["a, b"]]
    assert str(corpus.layout) == "text from 'text'; labels from 'tags', separated by semicolons"


def test_columns_can_be_named_and_joined(write):
    path = write("a", "Nr;Kopf;Rumpf;A;B;text\n1;h;b;x;y|z;no\n")
    layout = Layout("nr", ["kopf", "Rumpf"], ["A", "b"])
    assert read(path, layout=layout) == [("h\nb", ["x", "y", "z"])]
    with pytest.raises(InputError, match=r"no column 'C'; its columns are 'Nr'.*label_fields"):
        read(path, layout=Layout(None, ["Kopf"], ["C"]))


def test_a_column_for_each_label(write):
    path = write("a.csv", "text,red,blue\none,1,0\ntwo,1,1\n")
    assert read(path, layout=Layout(label_fields=["red", "blue"]))[1] == ("two", ["red", "blue"])


def test_quotes_in_a_tsv_file_may_be_plain_text(write):
    path = write("a", 'text\ttags\n"Best way\ta\n12" pan\tb\n')
    assert read(path) == [('"Best way', ["a"]), ('12" pan', ["b"])]


@pytest.mark.parametrize(
    ("content", "count"),
    [
        ("rusty pan\nleaves\nSort by author, title, subject, or date\na loaf\n", 4),
        ("__label__seo Meta tags: title, description, keywords\n__label__a b\n", 2),
        ("a\tone two\nclass\tabstract\nb\tthree\n", 3),
        ('text\ttags\n"Best way\ta\nplain\tb\nof 12"\tc\n', 3),
        ('text,tags\r"one\ntwo",a\rthree,b\r', 2),
        ('[{"text": "crème", "tags": NaN}]'.encode("cp1252"), 1),
    ],
)
def test_no_record_is_lost_to_a_wrong_guess(write, content, count):
    assert len(read(write("a", content))) == count


def test_one_known_name_makes_a_header_and_no_text_gives_the_label_away(write):
    assert read(write("a", "review\tlabel\nvery good indeed\tyes\n")) == [
        ("very good indeed", ["yes"])
    ]
    assert read(write("b", "utterance,label,label_text\nhello,1,greet\n")) == [("hello", ["1"])]


@pytest.mark.parametrize(
    "names",
    [
        "name\nzero\none\n",
        "name,id\nzero,0\none,1\n",
        '{"0": "zero", "1": "one"}',
        '["zero", "one"]',
    ],
)
def test_label_names_in_their_usual_forms(corpus_of, names):
    corpus = corpus_of(train="0\ta b\n1\tb c\n", test="0\ta\n", label_names=names)
    assert (corpus.label_captions or corpus.label_names) == ["zero", "one"]


def test_a_single_column_keeps_its_commas(write):
    assert read(write("a", "text\none, two\nthree\n")) == [("one, two", []), ("three", [])]


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ({"title": "a", "items": []}, ["a"]),
        ({"title": "a", "items": [{"name": "part"}]}, ["a"]),
        ({"title": "a", "abstract": "b", "documents": [{"title": "cited"}]}, ["a\nb"]),
        ({"title": "All", "description": "of it", "items": [{"title": "a"}]}, ["a"]),
        ({"examples": [], "data": [{"text": "a"}, {"text": "b"}], "rows": 2}, ["a", "b"]),
    ],
)
def test_one_json_object_is_a_record_or_holds_them(write, content, texts):
    assert [text for text, _ in read(write("a", json.dumps(content)))] == texts


def test_a_json_record_may_have_text_that_the_first_ones_lacked(write):
    records = [{"title": "a"}] * 1000 + [{"title": "b", "abstract": "c"}]
    assert read(write("a", gzip.compress(json.dumps(records).encode())))[-1] == ("b\nc", [])


@pytest.mark.parametrize("n_records", [1, 2])
def test_a_record_with_a_list_of_objects_is_no_wrapper(write, n_records):
    line = '{"items": [{"name": "x"}], "text": "a"}\n'
    assert read(write("a", line * n_records)) == [("a", [])] * n_records


def test_a_workbook_shows_its_numbers_as_they_look(write):
    book = openpyxl.load_workbook(
        io.BytesIO(as_xlsx({"A": [["text", "tag"], [1984, 7], [1.5, 8.0]]}))
    )
    book["A"]["B2"].number_format = "000"
    book.save(path := write("a.xlsx", ""))
    assert read(path) == [("1984", ["007"]), ("1.5", ["8"])]


def test_a_displayed_number_is_one_label(write):
    rows = [["text", "tag"], ["one", 1200], ["two", 2400], ["three", "1, 2"]]
    book = openpyxl.load_workbook(io.BytesIO(as_xlsx({"A": rows})))
    book["A"]["B2"].number_format = book["A"]["B3"].number_format = "#,##0"
    book.save(path := write("a.xlsx", ""))
    assert [labels for _, labels in read(path)] == [["1,200"], ["2,400"], ["1", "2"]]


def test_one_of_several_sheets_must_be_named(write):
    path = write("a", as_xlsx({name: [["text", "tags"], [name, "x"]] for name in ("Old", "New")}))
    with pytest.raises(InputError, match=r"'Old', 'New'; name one with dataset\.sheet"):
        read(path)
    assert read(path, sheet="new") == [("New", ["x"])]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", "text,tags\na,b\nc, d,e\n", "line 3: has 3 cells, but the header has 2"),
        ("a.csv", 'text,tags\na,b\n"c,d\ne,f\n', "line 3: has a stray quote"),
        ("a.csv", "x,y,z\n1,2,3\n", r"its columns are 'x', 'y', 'z'.*dataset\.text_fields"),
        ("a.csv", "text,tags,subjects\na,b,c\n", r"'tags' or 'subjects'.*dataset\.label_fields"),
        ("a.json", '[{"text": "a"}, {"text": ', "record 2: is not JSON"),
        ("a.json", '[{"text": "a"}, 5]', "record 2: is not a JSON object"),
        ("a.json", '[{"text": "a"},', "cut short"),
        ("a.json", '{"data": [{"text": "a"}]', "cut short"),
        ("a.json", '{"data": [{"text": "a"}], "rows": [{"text": "b"}]}', "more than one array"),
        ("a.json", '{"text": {"0": "a", "1": "b"}}', 'orient="records"'),
        ("a.jsonl", '{"text": "a", "tags": [5]}\n{"text": "b", "tags": [0, 1, 0]}', "and ones"),
        ("a.xlsx", SAVED["a.xlsx"](RECORDS)[:-200], "damaged or cut short"),
        ("a.parquet", SAVED["a.parquet"](RECORDS)[:-200], "not a valid Parquet"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(99), "save it as xlsx or CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_bad_table_names_the_place_and_the_remedy(write, name, data, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(write(name, data))


def test_an_array_may_be_longer_than_a_line_but_a_record_may_not(write, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 5 << 20)
    assert len(read(write("a", json.dumps([{"text": "a" * (1 << 20)}] * 12)))) == 12
    assert len(read(write("c", json.dumps({"data": [{"text": "a" * (1 << 20)}] * 12})))) == 12
    with pytest.raises(InputError, match=r"record 1: .*over 5 MiB"):
        read(write("b", json.dumps([{"text": "a" * (12 << 20)}])))


def test_what_was_skipped_is_reported(write):
    source = Source(write("a.csv", "My export\ntext,tags\na,b\ntext,tags\nc,d\n"))
    assert (len(read(source)), len(source.warnings)) == (2, 2)


cells = st.text(st.sampled_from("ab é,;|\"'\t\n"), max_size=12).map("x{}x".format)


@given(st.lists(cells, min_size=1), st.sampled_from(",;\t|"))
def test_any_text_survives_a_csv_file(write, texts, delimiter):
    table = as_csv([["tags", "text"], *(["a", text] for text in texts)], delimiter)
    assert read(write("a", table)) == [(text, ["a"]) for text in texts]
