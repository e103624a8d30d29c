"""These tests cover `predict`'s explanations, and its cut at a precision."""

import csv

import numpy as np
import pytest

import xmtc
from tests.helpers import catalogue, toy
from tests.helpers.jobs import predict
from tests.helpers.jobs import xmtc as command
from xmtc import Tagger, XmtcError
from xmtc.data.features.tokens import tokenise, word_spans

RECORDS = list(toy.records(120, seed=0))
TEXT = "Filler3 TOPIC4word0, filler7; topic1word2 topic4word0 (topic4word1) topic1word3"


def fit(model, records=RECORDS, settings=None, **options):
    corpus = xmtc.load_corpus(records, test_fraction=0, verbose=False)
    return xmtc.fit(corpus, model, settings, verbose=False, **options)


@pytest.mark.parametrize("model", ["label_tree", "dismec", "knn", "reranker"])
def test_each_label_gets_its_own_words_with_what_their_deletion_costs(model):
    tagger = fit(model)
    [found] = tagger.predict([TEXT], top_k=2, explain=True)
    why = dict(zip(found["labels"], found["explanations"], strict=True))
    assert why["tea"]["words"][0] in {"TOPIC4word0", "topic4word1"}
    assert why["bread"]["words"][0] in {"topic1word2", "topic1word3"}
    [after] = tagger.predict([TEXT.replace(word := why["bread"]["words"][0], "")], top_k=8)
    before, now = (each["scores"][each["labels"].index("bread")] for each in (found, after))
    assert why["bread"]["weights"][0] == pytest.approx(before - now, abs=1e-4), word
    assert ("records" in why["tea"]) == (model in ("knn", "reranker"))
    found.pop("explanations")
    assert [found] == tagger.predict([TEXT], top_k=2)


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("knn", {"label_rows": True}),
        ("reranker", {}),
        ("ensemble", {"members": {"near": {"model": "knn"}}}),
    ],
)
def test_similar_records_are_the_right_ones_also_where_some_have_no_label(
    model, settings, tmp_path
):
    records = [r | {"labels": [] if n % 7 == 0 else r["labels"]} for n, r in enumerate(RECORDS)]
    corpus = xmtc.load_corpus(records, test_fraction=0, skip_untagged=False, verbose=False)
    xmtc.fit(corpus, model, settings, refit=True, verbose=False).save(tmp_path / "model")
    by_id, asked = {record["id"]: record for record in records}, records[50:55]
    predictions = Tagger.load(tmp_path / "model").predict(asked, top_k=1, explain=True)
    for record, found in zip(asked, predictions, strict=True):
        similar = found["explanations"][0]["records"]
        assert (similar[0]["id"], similar[0]["similarity"]) == (
            record["id"],
            pytest.approx(1, abs=0.05),
        )
        for each in similar:
            assert found["labels"][0] in by_id[each["id"]]["labels"]
            assert by_id[each["id"]]["text"].startswith(each["text"].removesuffix("…"))


def test_with_no_excerpts_a_model_holds_no_text_and_records_without_ids_have_numbers():
    records = [{"text": r["text"], "labels": r["labels"]} for r in RECORDS]
    tagger = (
        fit("knn").update(records, settings={"excerpts": 0, "refit": True}, verbose=False).tagger
    )
    [found] = tagger.predict([records[9]["text"]], top_k=1, explain=True)
    assert found["explanations"][0]["records"][0] == {"id": 10, "text": "", "similarity": 1}
    assert b"topic" not in tagger.examples.utf8.tobytes()


@pytest.mark.parametrize(
    "text",
    ["Crème bru\u0302lée, co\u00adop ﬁn STRASSE", "東京都に2泊 abc東", "ผัดไทย x", "", "İ—a_b"],
)
def test_the_places_of_words_agree_with_the_tokeniser(text):
    assert [word for a, b in word_spans(text) for word in tokenise(text[a:b])] == tokenise(text)


def test_a_long_text_is_explained_by_its_heaviest_words():
    text = " ".join([*(f"other{n}" for n in range(5000)), "topic4word0"])
    [found] = fit("label_tree").predict([text, ""], top_k=1, explain=True)[:1]
    assert found["explanations"][0]["words"] == ["topic4word0"]


def test_the_cut_keeps_its_precision_on_new_records_and_leaves_the_rest_for_review():
    random = np.random.default_rng(0)

    def noisy(seed):  # Only a record's first three words are left, so many labels are guesses.
        return [
            r | {"text": " ".join(random.permutation(r["text"].split())[:3])}
            for r in toy.records(3000, seed)
        ]

    tagger, new = fit("label_tree", noisy(0)), noisy(1)
    predictions, best = tagger.predict(new, precision=0.8), tagger.predict(new)
    right = [
        label in r["labels"] for p, r in zip(predictions, new, strict=True) for label in p["labels"]
    ]
    assert np.mean(right) == pytest.approx(0.8, abs=0.03)
    for found, plain in zip(predictions, best, strict=True):
        assert found["labels"] + found["review"]["labels"] == plain["labels"]
        assert ("reason" in found) == (not found["labels"])


@pytest.mark.parametrize("agreement", [1, 0.5])
def test_the_cut_allows_for_new_records_that_repeat_training_records(agreement):
    """A quarter of the records have a copy, whose label is the same with this chance."""
    random = np.random.default_rng(0)

    def record(n):
        topic = random.integers(8)
        word = f"topic{topic if random.random() < 0.6 else random.integers(8)}"
        return {
            "text": f"{word} a{n % 97} b{n % 101} c{n % 103} d{n % 107}",
            "labels": [toy.TOPICS[topic]],
        }

    def again(old):
        is_same = random.random() < agreement
        return old if is_same else old | {"labels": [toy.TOPICS[random.integers(8)]]}

    records = list(map(record, range(3500)))
    tagger = fit(
        "knn",
        records + list(map(again, records[:500])),
        {"neighbours": 30, "sharpness": 8},
        refit=True,
    )
    new = [*map(record, range(5000, 8000)), *map(again, records[500:1500])]
    pairs = zip(tagger.predict(new, precision=0.6), new, strict=True)
    right = [label in r["labels"] for p, r in pairs for label in p["labels"]]
    assert np.mean(right) == pytest.approx(0.6, abs=0.04)


def test_a_table_has_columns_for_the_words_the_records_and_the_review(catalogue_model, write):
    file, options = (
        write("new.csv", f'id,title\n7,"{TEXT}"\n8,\n'),
        ["--explain", "--precision=0.95"],
    )
    command("predict", catalogue_model, file, *options, "-o", output := file.with_name("out.csv"))
    row, empty = csv.DictReader(output.read_text("utf-8-sig").splitlines())
    line = predict(catalogue_model, file, *options)[0]
    assert catalogue.IDS["tea"] in line["labels"]
    for prefix, labels in {"": line, "review_": line["review"]}.items():
        assert row[f"{prefix}names"] == "; ".join(labels["names"])
        assert row[f"{prefix}words"] == "; ".join(
            ", ".join(x["words"]) for x in labels["explanations"]
        )
    assert row["records"].startswith(line["explanations"][0]["records"][0]["id"])
    assert {key for key, cell in empty.items() if cell} == {"id", "reason"}


def test_a_released_model_is_explained_but_has_no_precision(released):
    tagger = Tagger.load(released / "knn")
    [found] = tagger.predict(["filler1 topic4word0"], top_k=1, explain=True)
    assert found["explanations"] == [
        {"words": ["topic4word0"], "weights": [pytest.approx(0.5, abs=0.5)]}
    ]
    with pytest.raises(XmtcError, match="older version of xmtc"):
        tagger.predict(["tea"], precision=0.8)


def test_what_cannot_be_done_is_refused(catalogue_model, write):
    tagger = Tagger.load(catalogue_model)
    for options, message in [
        ({"precision": 80}, "at most 1, such as 0.8"),
        ({"precision": float("nan")}, "at most 1"),
        ({"precision": 0.8, "threshold": 0.5}, "not both"),
    ]:
        with pytest.raises(XmtcError, match=message):
            tagger.predict(["tea"], **options)
    file = write("a.txt", toy.as_sparse(RECORDS))
    fit("knn", file).save(model := file.with_name("model"))
    with pytest.raises(SystemExit, match="no words can explain"):
        predict(model, file, "--explain")
