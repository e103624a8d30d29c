"""These tests give a model of titles and abstracts new records, in files and in Python."""

import json

import numpy as np
import pandas as pd
import pytest

import xmtc
from tests.helpers import toy
from tests.helpers.jobs import predict
from xmtc import Tagger, XmtcError


def papers(n, seed):
    """Return records with a plain title, and an abstract of HTML in a nested object."""
    return [
        {
            "nr": record["id"],
            "title": " ".join(record["text"].split()[:3]),
            "data": {"abstract": f"<p>{record['text']}</p>"},
            "labels": record["labels"],
        }
        for record in toy.records(n, seed=seed)
    ]


def fitted(records, **settings):
    corpus = xmtc.load_corpus(records, **settings)
    return xmtc.fit(corpus, "ridge", threads=1, verbose=False)


@pytest.fixture(scope="module")
def nested():
    return fitted(papers(100, seed=0), text_fields=["title", "data.abstract"])


@pytest.fixture(scope="module")
def flat(tmp_path_factory):
    records = [
        {"title": "a title", "abstract": record["text"], "labels": record["labels"]}
        for record in toy.records(100, seed=0)
    ]
    folder = tmp_path_factory.mktemp("flat") / "model"
    fitted(records).save(folder)
    return folder


@pytest.fixture
def ranked(monkeypatch):
    """Return a list that receives the fields of each document that a tagger ranks."""
    seen, rank = [], Tagger.rank

    def recording(self, documents, k):
        seen.extend(documents.texts.fields())
        return rank(self, documents, k)

    monkeypatch.setattr(Tagger, "rank", recording)
    return seen


@pytest.mark.parametrize(
    ("name", "content", "named", "fields"),
    [
        ("a.csv", "id,Abstract,Title\n1,a,t\n", [], ["t", "a"]),
        ("a.csv", "id,title\n1,t\n", [], ["t", ""]),
        ("a.csv", "id,title,abstract\n1,t,a\n", ["abstract", "title"], ["t", "a"]),
        ("a.csv", "id,Rumpf,Kopf\n1,a,t\n", ["Kopf", "Rumpf"], ["t", "a"]),
        ("a.csv", "id,title,abstract,x\n1,t,a,x\n", ["title", "abstract", "x"], ["t", "a\nx"]),
        ("a.csv", "id,headline,body\n1,t,a\n", [], ["t\na"]),
        ("a.ris", "TY  - JOUR\nAB  - a\nTI  - t\nER  - \n", [], ["t", "a"]),
        ("a.html", "<h1>t</h1><p>a</p>", [], ["t\na"]),
        ("a.tsv", "t a\t<http://example.org/x>\n", [], ["t a"]),
    ],
)
def test_a_files_columns_are_aligned_with_the_models(
    flat, ranked, write, name, content, named, fields
):
    predict(flat, write(name, content), *(f"--text-field={column}" for column in named))
    assert ranked == [fields]


@pytest.mark.parametrize("columns", [["abstract", "title"], ["Kopf", "Rumpf"]])
def test_another_corpus_is_aligned_with_the_model(flat, ranked, columns):
    records = [{"title": "t", "abstract": "a", "Kopf": "t", "Rumpf": "a", "labels": ["tea"]}]
    corpus = xmtc.load_corpus(records, test=records, text_fields=columns, val_fraction=0, min_df=1)
    xmtc.evaluate(Tagger.load(flat), corpus)
    assert ranked == [["t", "a"]]


def test_records_and_frames_give_what_their_file_gives(nested, ranked, write, tmp_path):
    records = papers(6, seed=1)
    records[1]["title"] = records[2]["nr"] = records[3]["data"] = None
    nested.save(tmp_path / "model")
    expected = predict(tmp_path / "model", write("a.jsonl", "\n".join(map(json.dumps, records))))
    assert [line["id"] for line in expected[:3]] == [records[0]["nr"], records[1]["nr"], 3]
    assert nested.predict(iter(records)) == expected
    assert nested.predict(pd.DataFrame(records).convert_dtypes()) == expected
    assert ranked == ranked[:6] * 3
    assert ranked[0] == [records[0]["title"], records[0]["data"]["abstract"][3:-4]]
    assert [line["id"] for line in nested.predict(records, ids=range(6))] == [*range(6)]


def test_numpys_values_are_read_as_pythons(nested, ranked):
    record = {"nr": np.int64(7), "title": np.array(["a", "b"]), "data": {"abstract": np.nan}, 0: 0}
    [prediction] = nested.predict([record])
    assert (type(prediction["id"]), ranked) == (int, [["a\nb", ""]])


def test_strings_are_single_texts_and_a_missing_column_is_empty(nested, ranked):
    nested.predict(["t\na"])
    nested.predict([{"title": "t"}])
    assert ranked == [["t\na"], ["t", ""]]
    assert nested.predict([]) == nested.predict(pd.DataFrame({"title": []})) == []


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([{"text": "t"}], "no column 'title' or 'data.abstract'.*its columns are 'text'"),
        ([{"title": "t"}, "t"], "record 2: is 't', but the first is a mapping"),
        (["t", {"title": "t"}], "a text must be a string"),
        ({"title": "t"}, "even for a single document"),
        ([{"title": {"en": "t", "de": "u"}}], '"title" is nested; to choose the text yourself'),
    ],
)
def test_what_cannot_be_read_is_refused(nested, given, message):
    with pytest.raises(XmtcError, match=message):
        nested.predict(given)
