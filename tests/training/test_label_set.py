"""A label set decides which labels a model may give, and what they are called."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest

import xmtc
from tests.helpers import jobs
from xmtc.data.dataset import Dataset
from xmtc.data.label_set import Concept, LabelSet
from xmtc.methods.base import Method
from xmtc.methods.facts import TrainingFacts
from xmtc_baselines import Ranking

SET = """uri,notation,label_en,label_de,synonyms,broader,deprecated
x:0,,cocoa,Kakao,chocolate,x:5,
x:1,663.9,tea,Tee,,x:5,
x:2,,rye,,,,
x:3,,tisane,,,,true
x:4,,soup,Suppe; klar,,,
x:5,,,,,,
"""


def records(**labels):
    return [
        {"text": f"{word} {word} {n}", "labels": [labels[word]]} for word in labels for n in (1, 2)
    ]


TRAIN = records(tea="x:1", rye="x:2", tisane="x:3", fish="x:8")
VAL = records(tea="x:1", soup="x:4", wine="x:7")
TEST = records(cocoa="x:0", tisane="x:3", beer="x:6")


class ByName(Method):
    """It gives the labels whose names are in the text, and keeps its task for a look."""

    ranks_unseen = True

    def fit(self, task):
        self.task, self.texts = task, task.label_set.texts
        return TrainingFacts()

    def refit(self, task, earlier):
        self.fit(task)

    def rank(self, documents, k):
        ranking = Ranking.blank(len(documents), k)
        for row, text in enumerate(documents.texts):
            found = [at for at, names in enumerate(self.texts) if set(names) & set(text.split())]
            ranking.labels[row, : len(found)], ranking.scores[row, : len(found)] = found, 1
        return ranking

    def save(self, folder):
        (folder / "texts.json").write_text(json.dumps(self.texts))

    def load(self, files):
        self.texts = files.json("texts.json")
        return self


@pytest.fixture
def load(write):
    def load(train=TRAIN, label_set=SET, label_names=None, test=TEST, **options):
        given = {"label_set": label_set, "label_names": label_names}
        files = {role: write(role, content) for role, content in given.items() if content}
        options = {"val": VAL, "min_df": 1, "verbose": False} | options
        return xmtc.load_corpus(train, test=test, **files, **options)

    return load


def fit(corpus, model=ByName, **options):
    return xmtc.fit(corpus, model, threads=1, verbose=False, **options)


def outputs(tagger):
    return [tagger.label_names[label] for label in tagger.trained_labels]


def test_the_sets_labels_are_known_and_the_counts_are_the_datas(load, tmp_path):
    corpus = load()
    assert corpus.label_names == [f"x:{n}" for n in (0, 1, 2, 3, 4, 5, 7, 8, 6)]
    assert corpus.n_known_labels == 8
    published = Dataset("d", tmp_path, {"train": "a"}, published={"labels": 8, "train_labels": 6})
    assert corpus.unpublished_counts(published) == []
    assert corpus.warnings == [
        "label_set: training labels that are not in this label set, and so are never suggested: "
        "2, such as 'x:7'",
        "label_set: training labels that are deprecated, and so are never suggested: 1, such as "
        "'x:3'",
    ]


@pytest.mark.parametrize("model", ["popularity", "knn"])
def test_no_model_gives_a_deprecated_label_or_one_outside_the_set(load, model):
    corpus = load(test=records(tea="x:1", tisane="x:3"))
    tagger = fit(corpus, model, refit=True)
    given = {x for line in tagger.predict(["tisane fish tea rye soup"], 9) for x in line["labels"]}
    assert given == {"x:1", "x:2", "x:4"}
    assert xmtc.evaluate(tagger, corpus)["R@5"] == 0.5


@pytest.mark.parametrize(("refit", "order"), [(False, (1, 2, 0, 4, 5)), (True, (1, 2, 4, 0, 5))])
def test_a_method_may_rank_the_labels_that_training_lacks(load, refit, order):
    corpus = load()
    tagger = fit(corpus, refit=refit)
    task, column = tagger.method.task, order.index
    assert outputs(tagger) == [f"x:{n}" for n in order]
    assert task.train.labels.sum(axis=0).tolist() == ([4, 2, 2, 0, 0] if refit else [2, 2, 0, 0, 0])
    assert task.label_set.texts[column(0)] == ["cocoa", "Kakao", "chocolate"]
    assert task.label_set.n_preferred[column(0)] == 2
    assert task.label_set.broader.nonzero()[0].tolist() == [column(1), column(0)]
    assert set(task.label_set.broader.indices) == {column(5)}
    lines = tagger.predict(["tea or chocolate", "tisane fish"])
    assert [line["labels"] for line in lines] == [["x:1", "x:0"], []]
    assert xmtc.evaluate(tagger, corpus)["P@1"] == pytest.approx(1 / 3)


def test_neither_the_test_labels_nor_a_file_of_names_reaches_a_method(load):
    names = "".join(f"x:{n}\tname {n}\n" for n in range(9))
    corpora = [load(), load(test=records(a="a:0", b="x:5", c="Kakao")), load(label_names=names)]
    first, *others = taggers = list(map(fit, corpora))
    for other in others:
        assert (other.label_names, outputs(other)) == (first.label_names, outputs(first))
        assert other.method.texts == first.method.texts
        assert other.method.task.label_texts == ["tea", "rye", "cocoa", "soup", "x:5"]
    assert taggers[2].label_captions[4:6] == ["soup", "name 5"]


def test_without_a_set_a_method_gets_the_trained_labels_and_their_names(load):
    names = "id,name_en,name_de\nx:1,tea,Tee\nx:2,rye,\nx:4,soup,Suppe\nx:0,cocoa,Kakao\n"
    tagger = fit(load(label_set=None, label_names=names))
    assert outputs(tagger) == ["x:1", "x:2", "x:3", "x:8"]
    assert tagger.method.texts == [["tea", "Tee"], ["rye"], [], []]
    assert tagger.predict(["tea rye"], language="de")[0]["names"] == ["Tee", "rye"]


def test_labels_that_are_words_are_their_own_names():
    words = ["cast-iron", "food_safety", "C++", "食品安全", "mp3", "std::map"]
    codes = ["gnd:4076600-7", "http://example.org/tea", "17", "663.9", "E12", "-"]
    expected = [["cast iron"], ["food safety"], *([word] for word in words[2:]), *[[]] * 6]
    assert LabelSet.of(words + codes).texts == expected


def test_a_label_set_reads_its_concepts_once_and_only_on_demand():
    calls = []
    concepts = [Concept("a", related=["c"]), Concept("b"), Concept("c", broader=["a", "b"])]
    labels = LabelSet.deferred(lambda: calls.append(1) or concepts, 3)
    some = labels.take(np.array([2, 0]))
    assert (len(some), calls) == (2, [])
    assert some.broader.toarray().tolist() == [[0, 1], [0, 0]]
    assert some.related.toarray().tolist() == [[0, 1], [1, 0]]
    assert some.broader.dtype == some.related.dtype == np.float32
    assert (labels.texts, calls) == ([["a"], ["b"], ["c"]], [1])


def test_spellings_of_one_label_become_one_column(load):
    train = [{"text": "tea", "labels": ["Tee", "663.9", "x:1"]}, {"text": "rye", "labels": ["Rye"]}]
    corpus = load(train, val=None, val_fraction=0)
    assert corpus.train.labels.toarray()[:, :3].tolist() == [[0, 1, 0], [0, 0, 1]]
    assert "another way than the rest: 1, such as '663.9', taken for 'x:1'" in corpus.warnings[-1]


def test_scoring_names_against_ids_gets_a_warning(load, caplog):
    named = records(tea="tea", rye="rye")
    corpora = [load(named, given, test=named, val=named) for given in (SET, None)]
    for trained_on, other in (corpora, corpora[::-1]):
        tagger = fit(trained_on, "popularity")
        caplog.clear()
        assert xmtc.evaluate(tagger, trained_on)["R@5"] == 1
        assert "label_set" not in caplog.text
        assert xmtc.evaluate(tagger, other)["R@5"] == 0
        assert "give the same label_set" in caplog.text


def test_an_unknown_keyword_gets_a_list_with_each_setting_once(load):
    with pytest.raises(xmtc.XmtcError, match="the settings there are") as caught:
        load(zzz=1)
    listed = str(caught.value).partition(" are ")[2].split(", ")
    assert "label_set" in listed
    assert len(listed) == len(set(listed))


def test_numbered_labels_are_named_before_they_are_looked_up(load):
    train = records(rye="1", tea="0")
    corpus = load(
        train, label_names="tea\nrye\n", test=None, val=None, test_fraction=0, val_fraction=0
    )
    assert [corpus.label_names[at] for at in corpus.train.labels.indices] == ["x:2"] * 2 + [
        "x:1"
    ] * 2


@pytest.mark.parametrize(
    ("label", "label_set", "cause"),
    [
        ("1", SET, "like '1', and its own like 'x:1'; the documents seem to lack the prefix"),
        ("1", "tea\nrye\n", "give the file as label_names too"),
        ("y:1", SET, "may be another vocabulary"),
        ("x:3", SET, "as deprecated"),
        ("tea", "id,name\n1,tea\n2,tea\n", "fits several"),
    ],
    ids=["prefix", "numbers", "other", "deprecated", "ambiguous"],
)
def test_a_set_without_any_training_label_is_refused(load, label, label_set, cause):
    with pytest.raises(xmtc.XmtcError, match=cause):
        load(records(tea=label), label_set, val=None, val_fraction=0)


def test_a_saved_model_gives_names_in_any_language_and_notations(load, write, tmp_path):
    fit(load(label_language="de")).save(model := tmp_path / "model")
    new = write("new.csv", "id,text\n7,tea rye soup\n")
    [line] = jobs.predict(model, new)
    assert (line["names"], line["notations"]) == (["Tee", "rye", "Suppe; klar"], ["663.9", "", ""])
    assert jobs.predict(model, new, "--language", "EN")[0]["names"] == ["tea", "rye", "soup"]
    jobs.xmtc("predict", model, new, "--output", tmp_path / "tags.csv")
    [row] = csv.DictReader((tmp_path / "tags.csv").read_text("utf-8-sig").splitlines())
    assert (row["names"], row["notations"]) == ("Tee | rye | Suppe; klar", "663.9 |  | ")
    with pytest.raises(xmtc.XmtcError, match="'fr'; choose one of de, en"):
        xmtc.Tagger.load(model).predict(["tea"], language="fr")


def test_a_model_without_languages_says_why(load, tmp_path):
    fit(load(label_set=None), "popularity").save(model := tmp_path / "model")
    with pytest.raises(xmtc.XmtcError, match="that say their languages"):
        xmtc.Tagger.load(model).predict(["tea"], language="de")
    with pytest.raises(xmtc.XmtcError, match="older version"):
        replace(xmtc.Tagger.load(model), display=None).predict(["tea"], language="de")


def test_the_statistics_say_what_the_set_holds(write):
    train = write("train.jsonl", "".join(json.dumps(record) + "\n" for record in TRAIN))
    assert (
        "The label set has 5 labels in use (3 without a training document, 4 named in en, 3 named "
        "in de, 1 with synonyms, 1 with a notation, 2 with a broader label), and 1 deprecated."
    ) in jobs.xmtc("data", "stats", train, f"dataset.label_set={write('set.csv', SET)}")
