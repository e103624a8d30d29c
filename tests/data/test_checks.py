"""Each doubtful reading gets a warning with an example, and the setting that settles it."""

import re

import pytest

from tests.helpers.exports import EXPECTED, NAMES, TEXTS, clean, json_lines, load, table
from tests.helpers.tables import as_csv

LONG = [f"{text}, and so we all came home much later" for text in TEXTS]
MIXED = [[text, (", " if "depot" in text else "; ").join(y)] for text, y in EXPECTED]
SPELLED = [
    "sea travel",
    "Sea Travel",
    "sea\u00a0travel",
    "sea  travel\u200b",
    "ｓｅａ travel",
    "bus",
]
VERDICTS = [[t, n, "accept" if n == y[0] else "reject"] for t, y in EXPECTED for n in (y[0], "air")]
TWICE = [[n, text, ";".join(y)] for n, (text, y) in enumerate(EXPECTED)] + [[3, TEXTS[3], "air"]]


def rows_of(*columns):
    return zip(*columns, strict=True)


CASES = {
    "joined": (
        table("/".join),
        r"'bus/rail' .*several labels; set dataset.label_separator='/'",
        {"label_separator": "/"},
        EXPECTED,
    ),
    "two separators": (
        as_csv([["text", "tags"], *MIXED]),
        r"'bus, rail' .*dataset.label_separator=\[semicolon,comma\]",
        {"label_separator": ["semicolon", "comma"]},
        EXPECTED,
    ),
    "fragments": (
        table(lambda y: "[" + "/".join(y)),
        r"'\[sea travel' .*fragments.*dataset.label_separator",
        {"label_separator": ["[", "/"]},
        EXPECTED,
    ),
    "weights": (
        table(lambda y: ";".join(f"{n}:{len(y)}" for n in y)),
        r"'sea travel:1' .*weight; set dataset.weighted_labels=true",
        {"weighted_labels": True},
        EXPECTED,
    ),
    "titles for labels": (
        as_csv([["subject", "text", "desk"], *([t[:20], t, ";".join(y)] for t, y in EXPECTED)]),
        r"only one document.*'trams and buses shar'.*dataset.label_fields=\[desk\]",
        {"label_fields": ["desk"], "text_fields": ["text"]},
        EXPECTED,
    ),
    "unused text": (
        json_lines(lambda t, y: {"title": t, "more": {"plot": LONG[TEXTS.index(t)]}, "tags": y}),
        r"'more.plot' was not read, such as 'trams.*dataset.text_fields=\[title,more.plot\]",
        {"text_fields": ["title"]},
        EXPECTED,
    ),
    "spellings": (
        as_csv([["text", "tags"], *rows_of(TEXTS, SPELLED)]),
        r"'sea travel', 'Sea Travel', 'sea\\xa0travel'.*dataset.tidy_labels=true",
        {"tidy_labels": True},
        list(rows_of(TEXTS, [["sea travel"]] * 5 + [["bus"]])),
    ),
    "entities": (
        "text,tags\none,th&eacute;;R&D\n",
        r"'th&eacute;' have HTML entities.*; set dataset.tidy_labels=true",
        {"tidy_labels": True},
        [("one", ["R&D", "thé"])],
    ),
    "verdicts": (
        as_csv([["text", "label", "answer"], *VERDICTS]),
        r"'answer' says 'accept' or 'reject'.*dataset.where=answer=accept",
        {"where": "answer=accept"},
        [(text, labels[:1]) for text, labels in EXPECTED],
    ),
    "late verdicts": (
        as_csv([["text", "label", "answer"], *[VERDICTS[0]] * 1500, *[VERDICTS[1]] * 20]),
        r"'answer' says 'accept' or 'reject'",
        {"where": "answer=accept"},
        [EXPECTED[0]] * 1500,
    ),
    "a 0 or 1 for each pair": (
        "id,text,label,value\n1,one,bus,1\n1,one,rail,0\n2,two,bus,0\n2,two,rail,1\n",
        r"'value' says '1' or '0'.*dataset.where=value=1",
        {"where": "value=1"},
        [("one", ["bus"]), ("two", ["rail"])],
    ),
    "flags beside a usual name": (
        "text,genre,bus,rail,tram\none,news,1,0,1\ntwo,blog,0,1,0\n",
        r"'blog' and 'news'.*dataset.label_fields=\[bus,rail,tram\]",
        {"label_fields": ["bus", "rail", "tram"]},
        [("one", ["bus", "tram"]), ("two", ["rail"])],
    ),
    "names of several words": (
        "sea travel\tone\nnight train\ttwo\n" * 2,
        r"the words of 'sea travel' occur only together.*dataset.label_separator=none",
        {"label_separator": "none"},
        [("one", ["sea travel"]), ("two", ["night train"])] * 2,
    ),
    "few bits": (
        "text,tags\none,100\ntwo,011\nthree,010\n",
        r"'100' and '011' .*dataset.label_separator=multi_hot",
        {"label_separator": "multi_hot"},
        [("one", ["0"]), ("two", ["1", "2"]), ("three", ["1"])],
    ),
    "late labels": (
        "text,own tags,other tags\n" + "one,bus,\n" * 1000 + "two,bus,rail\n",
        r"'other tags' has labels in later rows, such as 'rail'.*'\[own tags,other tags\]'",
        {"label_fields": ["own tags", "other tags"]},
        [("one", ["bus"])] * 1000 + [("two", ["bus", "rail"])],
    ),
    "repeated documents": (
        as_csv([["id", "text", "tags"], *TWICE]),
        r"several rows.*'the bus and the train.*dataset.merge_rows=true",
        {"merge_rows": True},
        [(text, ["air", *y] if text == TEXTS[3] else y) for text, y in EXPECTED],
    ),
    "some HTML": (
        as_csv([["text", "tags"], *([f"<i>{n}</i>" if n % 3 == 0 else n, "a"] for n in range(9))]),
        r"HTML tags.*'<i>0</i>'; set dataset.markup=html",
        {"markup": "html"},
        [(str(n), ["a"]) for n in range(9)],
    ),
    "one flag of several": (
        "text,label,bus,rail\none,1,0,1\ntwo,0,1,0\n",
        r"labels, such as '0' and '1'.*dataset.label_fields=\[label,bus,rail\]",
        {"label_fields": ["label", "bus", "rail"]},
        [("one", ["label", "rail"]), ("two", ["bus"])],
    ),
    "swallowed records": (
        'text,tags\n"Heritage lines,rail\nold boats,sea\na gauge of 30",rail\n',
        r"swallowed.*lines 2 to 4.*'Heritage lines.*dataset.quotes=false",
        {"quotes": False},
        [('"Heritage lines', ["rail"]), ("old boats", ["sea"]), ('a gauge of 30"', ["rail"])],
    ),
    "header of unusual names": (
        "desk\tmemo\n" + "".join(f"{y[-1][:3]}\t{text}\n" for text, y in EXPECTED),
        r"'desk memo'\) looks like a header.*dataset.format=csv",
        {"format": "csv", "label_fields": ["desk"]},
        [(text, [labels[-1][:3]]) for text, labels in EXPECTED],
    ),
}


@pytest.mark.parametrize(("content", "warning", "settings", "expected"), CASES.values(), ids=CASES)
def test_a_doubt_is_told_and_its_setting_settles_it(write, content, warning, settings, expected):
    path = write("data", content)
    [found] = load(path).warnings
    assert re.match(f"data: .*{warning}", found)
    assert clean(path, **settings) == expected


@pytest.mark.parametrize(
    ("case", "settings"),
    [
        ("joined", {"label_separator": "none"}),
        ("weights", {"weighted_labels": False}),
        ("spellings", {"tidy_labels": False}),
        ("repeated documents", {"merge_rows": False}),
        ("some HTML", {"markup": "none"}),
        ("swallowed records", {"quotes": True}),
    ],
)
def test_the_opposite_setting_keeps_the_reading_without_a_warning(write, case, settings):
    path = write("data", CASES[case][0])
    doubted, settled = load(path), load(path, **settings)
    assert (len(doubted.warnings), settled.warnings) == (1, [])
    assert settled.label_names == doubted.label_names


def test_a_row_with_another_number_of_cells_is_shown(write):
    [warning] = load(write("a.csv", "text,tags,note\none,bus,\nred, slow,rail,\n")).warnings
    assert "first on line 3, which has 4 ('red', 'slow', 'rail', '')" in warning


def test_ids_that_were_taken_for_labels_are_noticed(write):
    [warning] = load(write("a", "".join(f"doc{n}\ttext {n}\n" for n in range(30)))).warnings
    assert "nearly every label has only one document" in warning


@pytest.mark.parametrize(
    "content",
    [
        "text,tags\none,a,\ntwo,b,\n",
        'text,tags\n"Dear all, hello\nand goodbye",a\ntwo,b\n',
        "text,tags\none,rail\ntwo,rail/night\nthree,rail/freight\nfour,sea/ferry\n",
        "text,tags\none,children's books;C++;5'10\";Georgia (country)\ntwo,C;rock 'n' roll\n",
        "text,tags\n" + "".join(f"text {n},a{n};b{n};c{n}\n" for n in range(50)),
        as_csv([["text", "authors", "tags"], *([t, f"{t.title()} Of Leeds", "a"] for t in LONG)]),
        table(lambda y: ";".join(f"GO:00{NAMES.index(n)}" for n in y)),
    ],
)
def test_a_clean_file_gets_no_warning(write, content):
    assert clean(write("a.csv", content))


def test_python_shows_the_warnings_with_its_own_keywords(write, capsys):
    load(write("a.csv", table("/".join)))
    assert "set label_separator='/'" in capsys.readouterr().err
    load(write("a.csv", table("/".join)), verbose=False)
    assert capsys.readouterr().err == ""
