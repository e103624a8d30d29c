"""Vocabularies that name the labels, in one language or several."""

import json
from collections import namedtuple

import pytest

from tests.helpers.tables import as_xlsx
from xmtc.data.cache.labelling import DataLabels, settle_labels
from xmtc.data.formats import label_names
from xmtc.data.formats.source import Source
from xmtc.errors import InputError

LABELS = ["x:1", "x:2"]
NAMES = [{"en": "tea", "de": "Tee"}, {"de": "Roggen"}]


def name_labels(labels, source, language=None):
    settled = settle_labels(DataLabels(labels, labels, labels), source, None, language)
    return namedtuple("Named", "labels captions")(settled.labels, settled.captions)


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def records(shape):
    return [{"uri": label, "prefLabel": shape(n)} for label, n in zip(LABELS, NAMES, strict=True)]


def tagged(names):
    return [{"@language": language, "@value": name} for language, name in names.items()]


TWO_LANGUAGES = {
    "csv": "uri,notation,label_en,label_de\nx:1,A1,tea,Tee\nx:2,A2,,Roggen\n",
    "any order": "name@en;altLabel_de;Code;name@de\ntea;Chai;x:1;Tee\n;Korn;x:2;Roggen\n",
    "quoted tsv": '"ID"\t"Label (en)"\t"Label (de)"\n"x:1"\t"tea"\t"Tee"\n"x:2"\t""\t"Roggen"\n',
    "title": "My thesaurus\n\nid|en|de\nx:1|tea|Tee\nx:2||Roggen\n",
    "regions": "id,label_id,label_en-GB,labelDe\nx:1,5,tea,Tee\nx:2,6,,Roggen\n",
    "a row each": "uri,lang,label\nx:1,en,tea\nx:1,de,Tee\nx:2,de,Roggen\n",
    "xlsx": as_xlsx(
        {
            "A": [["May"]],
            "B": [["English", "German", "id"], ["tea", "Tee", "x:1"], ["", "Roggen", "x:2"]],
        }
    ),
    "jsonl": jsonl(records(dict)),
    "array": json.dumps(records(dict), indent=1),
    "wrapped": json.dumps({"@graph": records(tagged)}),
    "mapping": json.dumps(dict(zip(LABELS, NAMES, strict=True))),
}


@pytest.mark.parametrize("form", TWO_LANGUAGES)
def test_a_name_for_each_language(write, form):
    source = Source(write("names", TWO_LANGUAGES[form]))
    assert name_labels(LABELS, source) == (LABELS, ["tea", "Roggen"])
    assert name_labels(LABELS, source, "DE").captions == ["Tee", "Roggen"]
    assert name_labels(LABELS, source, "en").captions == ["tea", "Roggen"]
    assert not source.warnings
    with pytest.raises(InputError, match=r"names: .*'fr'.*label_language to one of en(-gb)?, de"):
        name_labels(LABELS, source, "fr")


def test_all_names_of_all_labels(write):
    names = label_names.read_names(Source(write("a", TWO_LANGUAGES["csv"])), ["x:1"])
    assert names.by_label == dict(zip(LABELS, NAMES, strict=True))


@pytest.mark.parametrize(
    "content",
    [
        "<x:1>\ttea\t663.9\n<x:2>\trye\t633.1\n",
        "x:1,663.9,tea\nx:2,633.1,rye\n",
        "1,,tea,x:1\n2,,rye,x:2\n",
        "label,description\nx:1,tea\nx:2,rye\n",
        "id,notation,Wort\nx:1,AB,tea\nx:2,CD,rye\n",
        "id,note,name\nx:1,a drink,tea\nx:2,a grain,rye\n",
        '{"tea": "x:1", "rye": "x:2"}',
        '[["x:1", "tea"], ["x:2", "rye"]]',
        '{"x:1": {"count": 3, "title": "tea"}, "x:2": {"count": 1, "title": "rye"}}',
    ],
)
def test_one_language(write, content):
    source = Source(write("a", content))
    assert name_labels(LABELS, source) == (LABELS, ["tea", "rye"])
    with pytest.raises(InputError, match="does not say which language"):
        name_labels(LABELS, source, "en")


@pytest.mark.parametrize(
    "content",
    [
        jsonl(
            {"uid": f"L{n}", "title": t, "content": "more"} for n, t in enumerate(["tea", "rye"])
        ),
        "uri,label_en\nx:1,tea\nx:2,rye\n",
        "label_en\ntea\nrye\n",
        "title\ntea\nrye\nunused\n",
        '"tea"\n"rye"\n',
    ],
)
def test_numbers_are_named_by_position(write, content):
    assert name_labels(["1", "0"], Source(write("a", content))) == (["rye", "tea"], None)


def test_labels_and_names_that_look_like_headings(write):
    assert name_labels(["0", "1"], Source(write("a", "name\nrye\n"))).labels == ["name", "rye"]
    people = ["Key, Ellen", "Twain, Mark"]
    assert name_labels(["0", "1"], Source(write("a", "\n".join(people)))).labels == people
    source = Source(write("b", "label,name\nlabel,a tag\nname,a word\n"))
    assert name_labels(["label", "name"], source).captions == ["a tag", "a word"]
    source = Source(write("c", "code\tCode\nid\tIndonesia\n"))
    assert name_labels(["code", "id"], source).captions == ["Code", "Indonesia"]


@pytest.mark.parametrize(
    "names", ["a\ttea\nb\trye\nb\trye\na\tchai\n", '{"a": "tea", "b": "rye", "a": "chai"}']
)
def test_the_last_of_two_names_is_kept_with_a_warning(corpus_of, names):
    corpus = corpus_of(train="a\tone\nb\ttwo\n", test="a\tone\n", label_names=names)
    assert corpus.label_captions == ["chai", "rye"]
    assert list(corpus.warnings) == [
        "label_names: labels with more than one name, of which the last is used: 1; "
        "'a' is called 'chai', and not 'tea'"
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"title": "tea"}\n{"title": "ry', "line 2: is not JSON"),
        ('[\n{"title": "tea"},\n{"title": "ry', "line 3: is not JSON"),
        ('{"uid": "a"}\n{"uid": "b"}\n', "has no names in 'uid'"),
        ("id,notation\n0,A1\n1,A2\n", "has no column of names"),
        ('{"a": "tea", "b": "rye"}', "names none of the labels"),
        ("@prefix ex: <http://example.org/> .\nex:a ex:b ex:c .\n", "has no skos:Concept"),
    ],
)
def test_files_that_name_nothing_are_refused(write, content, message):
    with pytest.raises(InputError, match=f"bad.*{message}"):
        name_labels(["0", "1"], Source(write("bad", content)))
