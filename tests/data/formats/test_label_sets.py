"""A controlled vocabulary gives the same concepts, in whichever format it comes."""

import gzip
import json

import pytest
import rdflib

from tests.helpers.tables import as_xlsx
from xmtc.data.formats.label_names import match_labels, read_label_set, read_names
from xmtc.data.formats.source import Source
from xmtc.data.label_set import Concept, LabelSet
from xmtc.errors import InputError

TURTLE = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
<x:all> a skos:ConceptScheme ; skos:prefLabel "Food"@en .
<x:some> a skos:Collection ; skos:prefLabel "Hot things"@en ; skos:member <x:2> .
<x:1> a skos:Concept ; skos:prefLabel "drinks"@en, "Getränke"@de ; skos:narrower <x:2> .
<x:2> a skos:Concept ; skos:prefLabel "tea"@en ; xl:prefLabel [ xl:literalForm "Tee"@de ] ;
    skos:altLabel "chai"@en ; skos:hiddenLabel "tea, black"@en ; skos:notation "663.9" ;
    skos:related <x:3>, <y:elsewhere> .
<x:3> skos:prefLabel "tisane"@en ; skos:broader <x:1> ; owl:deprecated true .
"""
ROWS = [
    ["uri", "notation", "label_en", "label_de", "altLabel_en", "broader", "related", "deprecated"],
    ["x:1", "", "drinks", "Getränke", "", "", "", "false"],
    ["x:2", "663.9", "tea", "Tee", "chai|tea, black", "x:1", "x:3", ""],
    ["x:3", "", "tisane", "", "", "x:1", "", "TRUE"],
]
RECORDS = [
    {"uri": "x:1", "prefLabel": {"en": "drinks", "de": "Getränke"}, "narrower": ["x:2", "x:3"]},
    {
        "uri": "x:2",
        "prefLabel": {"en": "tea", "de": "Tee"},
        "altLabel": {"en": ["chai", "tea, black"]},
        "notation": ["663.9"],
        "related": [{"uri": "x:3"}],
    },
    {"uri": "x:3", "prefLabel": {"en": "tisane"}, "deprecated": True},
]


def rdf(syntax, **options):
    return rdflib.Graph().parse(data=TURTLE).serialize(format=syntax, **options)


FORMS = {
    "turtle": TURTLE,
    "windows": ("\ufeff" + TURTLE.replace("\n", "\r\n")).encode("utf-16-le"),
    "gzip": gzip.compress(TURTLE.encode()),
    "n-triples": "".join(sorted(rdf("nt").splitlines(keepends=True))),
    "a blank node first": "".join(sorted(rdf("nt").splitlines(keepends=True), reverse=True)),
    "xml": rdf("xml").replace("?>", '?><!DOCTYPE rdf:RDF [<!ENTITY x "x:">]>', 1),
    "json-ld": rdf("json-ld"),
    "compact json-ld": rdf("json-ld", context={"@vocab": str(rdflib.SKOS)}),
    "csv": "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in ROWS),
    "titled": "Our terms\n\n" + "".join(";".join(row) + "\n" for row in ROWS),
    "xlsx": as_xlsx({"About": [["May"]], "Terms": ROWS}),
    "jsonl": "".join(json.dumps(record) + "\n" for record in RECORDS),
    "remote context": json.dumps({"@context": "skos/core.jsonld", "@graph": RECORDS}),
    "fenced json": f"```json\n{json.dumps(RECORDS, indent=1)}\n```\n",
    "fenced table": "```csv\n" + "".join(";".join(row) + "\n" for row in ROWS) + "```\n",
    "links by name": (
        "English\tGerman\tID\tCode\tSynonyms\tParent\tSee also\tStatus\n"
        "drinks\tGetränke\t<x:1>\t\t\t\t\tactive\n"
        "tea\tTee\t<x:2>\t663.9\t['chai', 'tea, black']\tdrinks\ttisane\t\n"
        "tisane\t\t<x:3>\t\t\tdrinks\t\tObsolete\n"
    ),
    "a row each": (
        "id,lang,label,notation,parent_id,related,active\nx:1,en,drinks\nx:1,de,Getränke\n"
        'x:2,en,tea,663.9,x:1,x:3\nx:2,de,Tee\nx:2,en,chai\nx:2,en,"tea, black"\n'
        "x:3,en,tisane,,x:1,,no\n"
    ),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("label", ["x:2", "Tee"])
def test_every_form_gives_the_same_set(write, form, label):
    source = Source(write("set", FORMS[form]))
    concepts, languages = read_label_set(source, [label])
    labels = LabelSet.of(list(concepts.values()))
    assert (list(concepts), languages, source.warnings) == (["x:1", "x:2", "x:3"], ["en", "de"], [])
    assert concepts["x:2"].names == {"en": "tea", "de": "Tee"}
    assert [sorted(texts) for texts in labels.texts] == [
        ["Getränke", "drinks"],
        ["Tee", "chai", "tea", "tea, black"],
        ["tisane"],
    ]
    assert labels.n_preferred.tolist() == [2, 2, 1]
    assert [list(each.notations) for each in labels.concepts] == [[], ["663.9"], []]
    assert [each.is_deprecated for each in labels.concepts] == [False, False, True]
    assert labels.broader.toarray().tolist() == [[0, 0, 0], [1, 0, 0], [1, 0, 0]]
    assert labels.related.toarray().tolist() == [[0, 0, 0], [0, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize(
    "context",
    ["other.json", [{}, ["other.json"]], {"@import": "other.json"}, {"uri": {"@context": "o"}}],
)
def test_no_context_is_fetched(write, monkeypatch, context):
    monkeypatch.setattr("rdflib.plugins.shared.jsonld.context.source_to_json", pytest.fail)
    content = {"@context": context, "about": str(rdflib.SKOS), "@graph": RECORDS}
    assert len(read_label_set(Source(write("a", json.dumps(content))), ["x:1"]).concepts) == 3


@pytest.mark.parametrize(
    "content",
    [
        "cast-iron\n\nTwain, Mark\ntea\n",
        "tag\ncast-iron\nTwain, Mark\ntea\n",
        '"cast-iron"\n"Twain, Mark"\n"tea"\n',
        '["cast-iron", "Twain, Mark", "tea"]',
        "cast-iron\t70\nTwain, Mark\t3\ntea\t5\n",
        ',tag,about,wiki_id\n0,cast-iron,Of pans,7\n1,"Twain, Mark",A man,8\n2,tea,A drink,9\n',
        "tag;description\ncast-iron;Of pans\nTwain, Mark;A man\ntea;A drink\n",
        ',tag\n0,cast-iron\n1,"Twain, Mark"\n2,tea\n',
        ',0\n4,cast-iron\n7,"Twain, Mark"\n2,tea\n',
        "\tcount\ncast-iron\t70\nTwain, Mark\t3\ntea\t5\n",
        "Schlagwort;Anzahl\ncast-iron;70\nTwain, Mark;3\ntea;5\n",
        "Anteil;Schlagwort\n0,5;cast-iron\n0,25;Twain, Mark\n0,25;tea\n",
        'cast-iron, "Twain, Mark", tea,\n\n',
        "cast-iron; Twain, Mark; tea",
        "~~~\ncast-iron\nTwain, Mark\ntea\n~~~\n",
        "| tag |\n|---|\n| cast-iron |\n| Twain, Mark |\n| tea |\n",
        "| tag | n |\n| :-- | ---: |\n| cast-iron | 7 |\n| Twain, Mark | 3 |\n| tea | 5 |\n",
    ],
)
def test_tags_are_their_own_names(write, content):
    concepts, languages = read_label_set(Source(write("tags", content)), ["tea", "other"])
    assert (list(concepts), languages) == (["cast-iron", "Twain, Mark", "tea"], [])
    assert LabelSet.of(list(concepts.values())).texts == [["cast iron"], ["Twain, Mark"], ["tea"]]


def test_one_line_is_a_list_of_any_length_or_else_an_id_with_its_name(write):
    tags = [f"tag {n}" for n in range(600)]
    assert list(read_label_set(Source(write("a", ", ".join(tags))), ["tag 599"]).concepts) == tags
    assert list(read_label_set(Source(write("b", "x:1,tea")), ["tea"]).concepts) == ["x:1"]


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        ("id,name,slug\n1,Tea,tea\n2,Rye,rye\n", ["tea", "rye"]),
        ("id,name,slug\n1,Tea,tea\n2,Roggen,rye\n", ["tea", "rye"]),
        ("id,title,name\n1,Tea,tea\n2,Roggen,rye\n", ["tea", "rye"]),
        ("id,tag,name\n1,tea,Tea\n2,rye,Roggen\n", ["tea", "rye"]),
        ("1,Tea,tea\n2,Roggen,rye\n", ["tea", "rye"]),
        ("id,name,group\n1,Tea,tea\n2,rye,grain\n", ["1", "2"]),
    ],
)
def test_a_column_that_the_documents_use_beats_the_ids_unless_it_has_names(write, content, labels):
    concepts, _ = read_label_set(Source(write("a", content)), ["tea", "rye"])
    assert (list(concepts), concepts[labels[0]].caption) == (labels, "Tea")


@pytest.mark.parametrize(
    ("heading", "cells", "retired"),
    [
        ("replaced_by", ["", "x:9", "NULL"], ["2"]),
        ("dct:isReplacedBy", ["0", "1", "0"], ["2"]),
        ("USE", ["", "tea", "-"], ["2"]),
        ("use", ["", "1", ""], ["2"]),
        ("use", ["tea", "tea", "rye"], ["2"]),
        ("use", ["yes", "no", "TRUE"], []),
        ("use", ["1", "1", "0"], []),
        ("use", ["", "x", ""], []),
        ("use", ["to drink", "to sip", "to bake"], []),
        ("used_for", ["chai", "", ""], []),
        ("use for", ["chai", "", ""], []),
        ("is_deleted", ["0", "1", "false"], ["2"]),
        ("deprecated_on", ["", "May 2020", "NaT"], ["2"]),
    ],
)
def test_the_columns_that_retire_a_label(write, heading, cells, retired):
    source = Source(write("a", "id,name,{}\n1,tea,{}\n2,chai,{}\n3,rye,{}".format(heading, *cells)))
    concepts, _ = read_label_set(source, ["1"])
    assert [label for label in concepts if concepts[label].is_deprecated] == retired
    assert not source.warnings


def test_skos_retires_what_is_replaced_and_remarks_on_what_has_no_type(write):
    more = """@prefix dct: <http://purl.org/dc/terms/> .
    <x:4> a skos:Concept ; dct:isReplacedBy <x:2> .
    <x:5> skos:prefLabel "cha" ; dct:isReplacedBy <x:2> .
    <x:6> skos:prefLabel "rye" .
    """
    source = Source(write("a", TURTLE + more))
    concepts, _ = read_label_set(source, ["x:1"])
    assert [each.is_deprecated for each in concepts.values()] == [False, False, True, True, True]
    [warning] = source.warnings
    assert "no type, skipped: 1, such as 'x:6'" in warning


def test_bars_and_semicolons_separate_synonyms_in_one_file(write):
    content = "id,name,synonyms\n1,tea,chai;cha\n2,coffee,java|joe\n"
    concepts, _ = read_label_set(Source(write("a", content)), ["1"])
    assert [each.synonyms for each in concepts.values()] == [["chai", "cha"], ["java", "joe"]]


def test_annifs_third_column_is_a_notation(write):
    concepts, _ = read_label_set(Source(write("a", "<x:1>\ttea\t663.9\n<x:2>\trye\n")), ["663.9"])
    assert concepts == {
        "x:1": Concept("x:1", {"": "tea"}, notations=["663.9"]),
        "x:2": Concept("x:2", {"": "rye"}),
    }


def test_the_ids_are_those_that_documents_use_and_links_may_use_others(write):
    content = "id,code,name,parent_id\n1,2,drinks,\n2,30,tea,1\n3,31,cocoa,1\n"
    concepts, _ = read_label_set(Source(write("a", content)), ["2", "30"])
    assert {label: list(c.broader) for label, c in concepts.items()} == {
        "2": [],
        "30": ["2"],
        "31": ["2"],
    }


@pytest.mark.parametrize(("name", "synonyms"), [("rye", ["a", "b"]), ("rye, dark", ["a, b"])])
def test_commas_separate_synonyms_unless_names_have_them(write, name, synonyms):
    content = f"id\tname\tsynonyms\n1\ttea\ta, b\n2\t{name}\t\n"
    assert read_label_set(Source(write("a", content)), ["1"]).concepts["1"].synonyms == synonyms


def test_doubtful_cells_get_warnings(write):
    source = Source(write("a", "id,name,broader,status\n1,tea,9,odd\n,rye,,\n2,oat,1,\n"))
    concepts, _ = read_label_set(source, ["1"])
    assert not concepts["1"].is_deprecated
    skipped, lost, status = source.warnings
    assert "without a label in column 1, skipped: 1" in skipped
    assert "'broader' that refer to no label" in lost
    assert "status that is not understood" in status


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "lists no labels"),
        (TURTLE[:-30], "not valid RDF"),
        (rdf("xml")[:-20], "not valid RDF"),
    ],
    ids=["empty", "turtle", "xml"],
)
def test_a_bad_file_is_refused(write, content, message):
    with pytest.raises(InputError, match=f"bad.*{message}"):
        read_label_set(Source(write("bad", content)), ["x:1"])


def test_skos_gives_label_names_too(write):
    source = Source(write("a", TURTLE))
    assert read_names(source, ["x:2"]).of("x:2") == {"en": "tea", "de": "Tee"}
    with pytest.raises(InputError, match="names none of the labels"):
        read_names(source, ["tea"])


def test_labels_are_matched_where_that_is_unambiguous():
    listed = [
        Concept("1", {"en": "cast iron"}, notations=["2"]),
        Concept("2", {"en": "bank"}, notations=["20"]),
        Concept("3", {"en": "bank"}),
        Concept("4", {"en": "cast iron"}, is_deprecated=True),
        Concept("Turkey"),
        Concept("turkey"),
    ]
    concepts = {concept.label: concept for concept in listed}
    labels = ["<3>", "2", "Cast_Iron", "bank", "turkey", "soup"]
    found, ambiguous, unusual = match_labels(labels, ["<3>", "2"], concepts)
    assert found == {"<3>": "3", "2": "2", "Cast_Iron": "1", "turkey": "turkey"}
    assert (ambiguous, unusual) == ({"bank": ["2", "3"]}, ["Cast_Iron"])
    assert match_labels(["2", "20"], ["2", "20"], concepts).found == {"2": "1", "20": "2"}
    assert match_labels(labels, ["Cast_Iron"], concepts).found["turkey"] == "turkey"


def test_the_real_forms_of_a_vocabulary_agree(shared):
    names = ["subjects.csv", "subjects.tsv", "yso-archaeology.ttl", "yso-archaeology.rdf"]
    label = "http://www.yso.fi/onto/yso/p10174"
    csv, tsv, turtle, xml = (
        read_label_set(Source(shared / "data/archaeology" / name), [label]).concepts
        for name in names
    )
    assert turtle == xml
    assert (len(turtle), len(csv), list(csv)) == (130, 125, list(tsv))
    assert csv[label].caption == tsv[label].caption == turtle[label].names["fi"]
