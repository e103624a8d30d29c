"""Labels come in many shapes, and each gives the same documents."""

import io
import json
import re

import pytest
from scipy.io import mmwrite
from scipy.sparse import coo_array

from tests.helpers.exports import (
    EXPECTED,
    LABELS,
    NAMES,
    TEXTS,
    clean,
    documents,
    json_lines,
    load,
    table,
)
from tests.helpers.tables import as_csv
from xmtc.errors import InputError, SettingError

NUMBERED = [(text, [str(NAMES.index(label)) for label in labels]) for text, labels in EXPECTED]


def bits(labels):
    return [int(name in labels) for name in NAMES]


def labels_of(cells, write, **settings):
    rows = [[f"text number {n}", cell] for n, cell in enumerate(cells)]
    corpus = load(write("a.csv", as_csv([["text", "tags"], *rows])), **settings)
    return [labels for _, labels in documents(corpus)]


@pytest.mark.parametrize("sign", ["#", " # ", "||", "\n", "\r\n", "；", "，", "、", "｜", "\t"])
@pytest.mark.parametrize("delimiter", ",\t")
def test_common_separators_are_detected(write, sign, delimiter):
    assert clean(write("a", table(sign.join, delimiter=delimiter))) == EXPECTED


@pytest.mark.parametrize("sign", ["/", " and ", "::", "+", "~~", " > ", "]["])
def test_any_separator_can_be_given(write, sign):
    assert clean(write("a.csv", table(sign.join)), label_separator=sign) == EXPECTED


def test_a_misspelt_name_is_not_taken_for_a_separator(write):
    with pytest.raises(SettingError, match="Did you mean semicolon"):
        load(write("a.csv", table(";".join)), label_separator="semicolons")


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["C#", "F#", "C"], [["C#"], ["F#"], ["C"]]),
        (["C#,C", "Go,C#", "Go"], [["C", "C#"], ["C#", "Go"], ["Go"]]),
        (["C##Go", "Go#C#", "Go", "C#"], [["C#", "Go"], ["C#", "Go"], ["Go"], ["C#"]]),
        (["#a #b", "#b #a", "#a", "#b"], [["#a", "#b"], ["#a", "#b"], ["#a"], ["#b"]]),
        (["http://x/o#a", "http://x/o#b"], [["http://x/o#a"], ["http://x/o#b"]]),
        (["TCP/IP", "I/O", "TCP"], [["TCP/IP"], ["I/O"], ["TCP"]]),
        (["a (b, c), d", "d", "e [f (g, h), i]"], [["a (b, c)", "d"], ["d"], ["e [f (g, h), i]"]]),
        (["R&D;Q&A", "th&eacute;;R&D"], [["Q&A", "R&D"], ["R&D", "th&eacute;"]]),
        (["a|b||c", "c||d"], [["a|b", "c"], ["c", "d"]]),
        (["Twain, Mark\nHumor", "Humor\nArt"], [["Humor", "Twain, Mark"], ["Art", "Humor"]]),
        (["ddc:004.6; ddc:510.2", "udc:5.1"], [["ddc:004.6", "ddc:510.2"], ["udc:5.1"]]),
        (["tier:1; size:2", "tier:2"], [["size:2", "tier:1"], ["tier:2"]]),
        (["go:1.2", "node:18.1"], [["go:1.2"], ["node:18.1"]]),
        (["C#.NET", "C", "Go"], [["C#.NET"], ["C"], ["Go"]]),
        (["文学、艺术", "文学"], [["文学、艺术"], ["文学"]]),
        (["000", "100", "110"], [["000"], ["100"], ["110"]]),
        (["food", "food#price", "drinks#style"], [["food"], ["food#price"], ["drinks#style"]]),
        (["#a,#b", "#b,#a", "#a"], [["#a", "#b"], ["#a", "#b"], ["#a"]]),
        ([":(;:)", ":)"], [[":(", ":)"], [":)"]]),
        (["100", "101", "110"], [["100"], ["101"], ["110"]]),
        (["0,1", "1", "0"], [["0", "1"], ["1"], ["0"]]),
    ],
)
def test_signs_that_belong_to_a_label_stay_in_it(write, cells, labels):
    assert labels_of(cells, write) == labels


SHAPES = {
    "objects": lambda y: [{"id": NAMES.index(n), "name": n} for n in y],
    "objects with a URI": lambda y: [{"label": n.upper(), "uri": n} for n in y],
    "objects with one string": lambda y: [{"heading": n, "rank": 2} for n in y],
    "objects with a verdict": lambda y: [{"name": n, "selected": n in y} for n in NAMES],
    "named objects": lambda y: [{"name": n, "aliases": ["other"]} for n in y],
    "truth values": lambda y: {n: n in y for n in NAMES},
    "numbers": lambda y: {n: float(n in y) for n in NAMES},
    "pairs": lambda y: [[n, 0.5] for n in y],
    "wrapped list": lambda y: {"choices": y} if len(y) > 1 else y[0],
    "wrapped objects": lambda y: {"total": 2, "edges": [{"node": {"name": n}} for n in y]},
    "wrapped truth values": lambda y: {"cats": {n: n in y for n in NAMES}},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_structures_are_recognised_by_their_shape(write, shape):
    make = SHAPES[shape]
    assert clean(write("a", json_lines(lambda t, y: {"text": t, "tags": make(y)}))) == EXPECTED
    for dump in (json.dumps, repr):
        path = write("a.csv", table(lambda y: v if isinstance(v := make(y), str) else dump(v)))  # noqa: B023
        assert clean(path) == EXPECTED


def test_a_mapping_of_truth_values_needs_no_usual_name(write):
    lines = json_lines(lambda t, y: {"text": t, "modes": {n: n in y for n in NAMES}})
    assert clean(write("a", lines)) == EXPECTED


def test_an_object_with_several_strings_needs_a_path(write):
    path = write("a.csv", table(lambda y: json.dumps([{"en": n, "de": n[::-1]} for n in y])))
    with pytest.raises(InputError, match=r"line 2: .*label_fields=\['labels\.en'\]"):
        load(path)
    assert clean(path, label_fields=["labels.en"]) == EXPECTED


def test_a_structure_that_is_cut_short_is_refused(write):
    with pytest.raises(InputError, match=r"line 2: .*cut short"):
        load(write("a.csv", table(lambda y: repr([{"id": 28, "name": n} for n in y])[:14])))


@pytest.mark.parametrize(
    "cell",
    [
        lambda y: "".join(map(str, bits(y))),
        lambda y: ",".join(map(str, bits(y))),
        lambda y: " ".join(map(str, bits(y))),
        lambda y: str(bits(y)),
        lambda y: json.dumps([bool(bit) for bit in bits(y)]),
        lambda y: f"[{' '.join(f'{bit}.' for bit in bits(y))}]",
        lambda y: ",".join(f"{NAMES.index(n)}::2.0" for n in y),
        lambda y: " ".join(f"{NAMES.index(n)}:1.00" for n in y),
    ],
)
def test_numbered_labels_in_a_table_a_line_and_a_file_of_their_own(write, cell):
    assert clean(write("a.csv", table(cell))) == NUMBERED
    assert clean(write("b", "".join(f"{cell(y)}\t{text}\n" for text, y in EXPECTED))) == NUMBERED
    labels = write("labels", "".join(f"{cell(y)}\n" for y in LABELS))
    assert clean(write("c", "\n".join(TEXTS)), train_labels=labels) == NUMBERED


def test_a_label_with_the_weight_zero_is_not_given(write):
    path = write("a.csv", table(lambda y: ";".join(f"{n}:{0.5 * (n in y)}" for n in NAMES)))
    assert clean(path) == EXPECTED


def test_a_sparse_matrix_of_labels_in_text(write):
    texts = write("texts", "\n".join(TEXTS))
    pairs = "".join(" ".join(f"{n}:1.0" for n in labels) + "\n" for _, labels in NUMBERED)
    assert clean(texts, train_labels=write("y", f"6 4\n{pairs}")) == NUMBERED
    mmwrite(market := io.BytesIO(), coo_array([bits(y) for y in LABELS]))
    assert clean(texts, train_labels=write("y.mtx", market.getvalue())) == NUMBERED
    for header, problem in [("6 3", "declares 3 labels.*'3'"), ("7 4", "declares 7 rows")]:
        with pytest.raises(InputError, match=problem):
            load(texts, train_labels=write("y", f"{header}\n{pairs}"))


@pytest.mark.parametrize("join", [";".join, ", ".join, "\t".join, json.dumps])
def test_a_file_of_labels_may_have_any_usual_separator(write, join):
    labels = write("labels", "".join(f"{join(y)}\n" for y in LABELS))
    assert clean(write("texts", "\n".join(TEXTS)), train_labels=labels) == EXPECTED


@pytest.mark.parametrize("between", ["", ",", ", ", "; "])
def test_fasttext_labels_may_be_joined(write, between):
    lines = (f"{between.join(f'__label__{n}' for n in y)} {text}\n" for text, y in NUMBERED)
    assert clean(write("a", "".join(lines))) == NUMBERED


@pytest.mark.parametrize("settings", [{}, {"label_fields": ["tag"]}])
def test_columns_of_one_name_are_all_read(write, settings):
    rows = ([y[0], text, *y[1:], ""][:3] for text, y in EXPECTED)
    assert clean(write("a", as_csv([["Tag", "text", "Tag"], *rows])), **settings) == EXPECTED


@pytest.mark.parametrize(("yes", "no"), [(1, 0), ("TRUE", "FALSE"), ("x", "")])
def test_a_column_for_each_label_stands_beside_other_columns(write, yes, no):
    rows = (
        [1990 + n, *(yes if b else no for b in bits(y)), t] for n, (t, y) in enumerate(EXPECTED)
    )
    assert clean(write("a.csv", as_csv([["year", *NAMES, "text"], *rows]))) == EXPECTED


def test_a_column_of_flags_may_have_a_usual_name(write):
    path = write("a", "text,class,summary,loop,a,b\none,1,0,0,0,0\ntwo,0,1,1,0,0\n")
    assert clean(path) == [("one", ["class"]), ("two", ["loop", "summary"])]


def test_flags_can_be_named_by_a_pattern_or_beside_a_list(write):
    path = write("a", "text,is_a,is_b,old,tags\none,1,0,1,p;q\ntwo,0,1,0,q\n")
    assert clean(path, label_fields=["is_*"]) == [("one", ["is_a"]), ("two", ["is_b"])]
    assert clean(path, label_fields=["tags", "old"]) == [("one", ["old", "p", "q"]), ("two", ["q"])]


@pytest.mark.parametrize(
    "content",
    [
        "text,a,b\none,1,0\nno label applies,0,0\nnot judged,,\ntwo,0,1\n",
        "text,labels\none,1 0 0\nno label applies,0 0 0\nnot judged,\ntwo,0 1 1\n",
        "text,labels\none,{'a': 1}\nno label applies,{'a': 0}\nnot judged,{}\ntwo,{'b': 1}\n",
    ],
)
def test_a_row_that_says_no_to_every_label_is_kept(write, content):
    corpus = load(write("a.csv", content))
    assert (list(corpus.train.texts), corpus.n_untagged) == (["one", "no label applies", "two"], 1)


PAIRS = sorted(
    ((n, t, label) for n, (t, y) in enumerate(EXPECTED) for label in y), key=lambda p: p[2]
)


@pytest.mark.parametrize(
    "content",
    [
        as_csv([["id", "text", "label"], *PAIRS]),
        as_csv([["text", "label"], *(pair[1:] for pair in PAIRS)]),
        as_csv([["id", "text", "label"], *([n, t * (y == LABELS[n][-1]), y] for n, t, y in PAIRS)]),
    ],
    ids=["document ids", "no ids", "text in one row"],
)
def test_a_row_for_each_document_and_label(write, content):
    assert sorted(clean(write("a.csv", content))) == sorted(EXPECTED)
    assert len(clean(write("a.csv", content), merge_rows=False)) == len(PAIRS)


def test_copies_of_a_row_and_documents_with_ids_of_their_own_are_not_merged(write):
    assert len(clean(write("a", "id,text,label\n1,one,a\n1,one,a\n2,two,b\n3,two,b\n"))) == 4
    assert len(clean(write("b", "id,text,label\n1,one,a\n1,one,b\n2,two,a\n3,two,b\n"))) == 3


def test_rows_with_ids_of_their_own_are_merged_only_if_many_share_a_text(write):
    rows = [[f"{n}{label}", f"text {n}", label] for n in range(3) for label in "ab"]
    assert len(clean(write("a", as_csv([["id", "text", "label"], *rows])))) == 3
    rows += [[n, f"another text {n}", "a"] for n in range(20)]
    corpus = load(write("a", as_csv([["id", "text", "label"], *rows])))
    assert len(corpus.train) == 26
    assert "dataset.merge_rows=true" in corpus.warnings[0]


@pytest.mark.parametrize("sign", ["#", " # ", "，", ", ", "\t"])
def test_a_separator_is_found_even_if_no_label_occurs_twice(write, sign):
    labels = [[f"early {a}", f"late {a}"] for a in ("bus", "tram", "ferry")] + [["night train"]]
    assert labels_of(map(sign.join, labels), write) == labels
    file = write("labels", "".join(sign.join(row) + "\n" for row in labels))
    assert [y for _, y in clean(write("texts", "a\nb\nc\nd\n"), train_labels=file)] == labels


@pytest.mark.parametrize(
    ("cell", "path"),
    [
        ([{"name": "subject", "value": "rail"}], "tags.value"),
        ({"17": "rail", "18": "rail"}, "tags.*"),
        ([{"kind": "rail", "start": 0, "end": 3, "text": "one"}], "tags.kind"),
    ],
)
def test_an_object_whose_label_is_in_doubt_is_refused(write, cell, path):
    file = write("a", json.dumps({"text": "one", "tags": cell}))
    with pytest.raises(InputError, match=re.escape(f"label_fields={[path]}")):
        load(file)
    assert clean(file, label_fields=[path]) == [("one", ["rail"])]
