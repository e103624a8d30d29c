"""Bibliographic formats are read or refused by name, and never taken for plain lines."""

import sys

import pytest

from tests.helpers.reading import read
from xmtc.data.formats.options import Layout, ReadOptions
from xmtc.data.formats.readers import TABLES, choose_format
from xmtc.data.formats.source import Source
from xmtc.errors import InputError

RIS = """TY  - JOUR
ID  - r1
T1  - Green tea
T2  - Journal of Drinks
LB  - to read
AB  - It is steamed
      and then rolled.

AB  - It is not fermented.
KW  - tea; Food &amp; Drink
KW  - Japan, history
steaming
ER  -

TY  - BOOK
TI  - Rye bread
N2  - A sour dough.
KW  - bread
ER  -
"""
FROM_RIS = [
    (
        "Green tea\nIt is steamed and then rolled. It is not fermented.",
        ["tea", "Food &amp; Drink", "Japan, history", "steaming"],
    ),
    ("Rye bread\nA sour dough.", ["bread"]),
]
WOS = """FN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Sato, K
   Berg, A
TI Green
   tea
DE tea; heat
   treatment
ID CATECHINS; LEAVES
AB It is steamed.
UT WOS:01
ER

PT J
TI Rye bread
UT WOS:02
ER

EF
"""


@pytest.mark.parametrize(
    "content",
    [
        RIS,
        "\ufeff" + RIS.replace("\n", "\r\n"),
        RIS.encode("utf-16"),
        RIS.replace("  -", " -"),
        "1.\n" + RIS,
    ],
    ids=["plain", "windows", "utf-16", "one space", "numbered"],
)
def test_ris(write, content):
    source = Source(write("export.txt", content))
    assert read(source) == FROM_RIS
    assert not source.warnings
    assert [text for text, _ in read(source, ignore_labels=True)] == [t for t, _ in FROM_RIS]


def test_a_preamble_and_records_without_an_end_are_reported(write):
    preamble = 'Provider: A library\nContent: text/plain; charset="utf-8"\n\n'
    source = Source(write("a", preamble + RIS.replace("ER  -\n", "")))
    assert read(source) == FROM_RIS
    assert source.warnings == [
        "a: lines outside any record skipped: 2, first on line 1",
        "a: records that lack their last line (ER) and may be cut short: 2, first on line 4",
    ]


def test_web_of_science_files_joined_end_to_end(write):
    source = Source(write("a", 2 * ("\ufeff" + WOS)))
    expected = [("Green tea\nIt is steamed.", ["tea", "heat treatment"]), ("Rye bread", [])]
    assert read(source) == 2 * expected
    assert not source.warnings
    assert [row["id"] for _, row in TABLES["wos"].rows(source, ReadOptions())][1] == "WOS:02"


def test_another_field_can_hold_the_labels(write):
    documents = read(write("a", WOS), layout=Layout(label_fields=["Keywords Plus"]))
    assert [labels for _, labels in documents] == [["CATECHINS", "LEAVES"], []]


@pytest.mark.parametrize("content", [RIS, WOS], ids=["ris", "wos"])
def test_a_file_cut_anywhere_keeps_its_last_record(write, content):
    start = "TY  - BOOK" if content is RIS else "PT J\nTI Rye"
    for end in range(content.index(start) + len(start), len(content)):
        assert len(read(write("a", content[:end]))) == 2


def test_the_missing_extra_is_named(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "rispy", None)
    with pytest.raises(InputError, match=r"a: is RIS, .*pip install 'xmtc\[bibliography\]'"):
        read(write("a", RIS))


def test_a_format_that_was_set_wrongly(write):
    with pytest.raises(InputError, match="a: has no line such as 'TY  - JOUR'"):
        read(write("a", "one\ntwo\n"), "ris")


FOREIGN = [
    ("BibTeX", "% saved today\n\n@article{sato21,\n  title = {Green tea},\n}\n"),
    ("BibTeX", 'Scopus\nEXPORT DATE: today\n\n@BOOK{b, title="Rye"}\n'),
    ("EndNote's tagged", "%0 Journal Article\r\n%T Green tea\r\n%K tea\r\n"),
    ("RefWorks", "RT Journal Article\nSR Electronic\nT1 Green tea\n"),
    ("PubMed", "\nPMID- 123\nOWN - NLM\nTI  - Green tea\n"),
    ("binary MARC", "00058nam a2200037 a 4500245002000000\x1e10\x1faGreen tea\x1e\x1d"),
    ("MARCMaker", "=LDR  00000nam  2200000 a 4500\n=245  10$aGreen tea\n"),
    ("MARCXML", '<collection xmlns="http://www.loc.gov/MARC21/slim">\n<record>\n</record>\n'),
    ("EndNote XML", '<?xml version="1.0"?><xml><records><record/></records></xml>'),
    ("RDF/XML", '<?xml version="1.0"?>\n<!-- made today -->\n<rdf:RDF>\n</rdf:RDF>\n'),
    ("XML", "<docs>\n  <doc>Green tea</doc>\n</docs>\n"),
    ("RDF in Turtle", "# a thesaurus\n@prefix ex: <http://example.org/> .\nex:a ex:b ex:c .\n"),
    ("RDF in Turtle", '<http://example.org/a> <http://example.org/b> "tea"@en .\n'),
]


@pytest.mark.parametrize(("name", "content"), FOREIGN, ids=[name for name, _ in FOREIGN])
def test_other_formats_are_refused_by_name(write, name, content):
    path = write("a.txt", content)
    with pytest.raises(InputError, match=f"a.txt: is {name}.* export .*dataset.format=text"):
        read(path)
    with pytest.raises(InputError, match=f"a.txt: is {name}.*--format text"):
        read(path, ignore_labels=True)
    assert len(read(path, "text")) == len(content.removesuffix("\n").split("\n"))


@pytest.mark.parametrize(
    "content",
    [
        "TY - thanks for the tea\nOK - see you\n",
        "PT J is a physiotherapist\nER visits are up\n",
        "RT Good morning\nID cards are due\n",
        "@anna{sic}, how are you\n@prefix is a Turtle keyword\n",
        "%0 of them came\n%5 stayed\n",
        "<p><b>Green</b> tea</p>\n<p>Rye</p>\n",
        "<s> <b>Green</b> tea </s>\n<s> Rye </s>\n",
        "<unk> <unk> said so\n<unk> left\n",
        "<?xml version='1.0'?> gives an error\nwhy is that\n",
    ],
)
def test_prose_is_not_mistaken_for_them(write, content):
    assert choose_format(Source(write("a", content)), "auto") == "text"


def test_a_record_in_a_quoted_cell_leaves_the_file_a_table(write):
    assert read(write("a", f'tags,text\ncited,"See\n{RIS}"\n'))[0][1] == ["cited"]
