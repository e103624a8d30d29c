"""These tests cover the terms, the titles and the features of `features=ngrams`."""

import numpy as np
import pytest

import xmtc
from xmtc.data.features.ngrams import NgramVocabulary
from xmtc.data.features.titles import find_title_fields, title_words
from xmtc.data.features.tokens import tokenise
from xmtc.data.features.words import Words
from xmtc.data.texts import Texts

ALL = {"titles": True, "characters": True, "pairs": True}
LONG = " ".join(f"word{n}" for n in range(60))


def words(*texts):
    return Words.of(map(tokenise, texts))


def shared(bag):
    """Return the number of distinct terms that each two texts have in common."""
    has = bag.counts.sign()
    return (has @ has.T).toarray().astype(int).tolist()


def test_the_n_grams_are_those_of_each_word_with_its_two_ends():
    texts = ["kivikausi", "kivikauden kivi", "a ab", "ab", ""]

    def expected(text):
        marked = [f"<{word}>" for word in text.split()]
        grams = {w[i : i + n] for w in marked for n in (4, 5) for i in range(len(w) - n + 1)}
        return grams | {word for word in marked if len(word) < 4}

    sets = list(map(expected, texts))
    assert shared(words(*texts).grams(4, 5)) == [[len(a & b) for b in sets] for a in sets]


def test_a_repeated_word_repeats_its_n_grams():
    once, twice = words("bread", "bread and bread").grams(5, 5).counts.toarray()
    assert twice[once > 0].tolist() == [2, 2, 2]


def test_a_pair_has_an_order_and_never_spans_two_texts():
    found = shared(words("cast iron", "iron cast", "", "iron", "cast iron pan").pairs())
    assert found[0] == [1, 0, 0, 0, 1]
    assert np.diagonal(found).tolist() == [1, 1, 0, 0, 2]


@pytest.mark.parametrize(
    ("word", "text", "other"),
    [
        ("猫", "我的黑猫很小", "我的白狗很小"),
        ("학교", "학교에서", "병원에서"),
        ("แมว", "ฉันรักแมวมาก", "ฉันชอบปลา"),
    ],
)
def test_a_word_is_found_within_a_script_without_spaces_or_with_particles(word, text, other):
    _, in_text, in_other = shared(words(word, text, other).grams(4, 4))[0]
    assert in_text > in_other == 0


@pytest.mark.parametrize(
    ("row", "fields"),
    [
        (["a title", LONG], [0]),
        ([LONG, "a title", "keywords"], [1, 2]),
        (["a title", "an author"], [0]),
        ([LONG, LONG], []),
        (["a single text"], []),
    ],
)
def test_the_short_fields_are_the_title(row, fields):
    assert find_title_fields(Texts.of_fields([row] * 3)).tolist() == fields


def test_the_first_line_or_the_first_words_stand_in_for_a_title():
    rows = [[LONG, "My title"], [LONG, ""], [LONG], [f"My title\n{LONG}"], [f"{LONG}\nmore"], [""]]
    first = LONG.split()[:12]
    found = list(title_words(Texts.of_fields(rows), [1]))
    assert found == [["my", "title"], first, first, ["my", "title"], first, []]


def test_a_text_has_the_same_unit_row_in_training_alone_and_in_any_block(monkeypatch):
    texts = Texts.of_fields([[f"title {n % 5} here", f"{LONG} about{n % 7}"] for n in range(30)])
    vocabulary, wording = NgramVocabulary.fit(texts, ALL, threads=1)
    rows = wording.features.toarray()
    assert np.linalg.norm(rows, axis=1) == pytest.approx(1)
    alone = vocabulary.encode(texts.take(np.array([17])), threads=1).features
    np.testing.assert_array_equal(alone.toarray()[0], rows[17])
    monkeypatch.setattr("xmtc.data.features.words._BLOCK_WORDS", 200)
    in_blocks = NgramVocabulary.fit(texts, ALL, threads=2)[1].features
    np.testing.assert_array_equal(in_blocks.toarray(), rows)


@pytest.mark.parametrize(("switch", "n_blocks"), [("titles", 2), ("characters", 3), ("pairs", 4)])
def test_a_switch_empties_its_blocks(switch, n_blocks):
    texts = Texts.of(["some words here"] * 2)
    vocabulary, _ = NgramVocabulary.fit(texts, ALL | {switch: False}, threads=1)
    assert sum(len(terms.keys) > 0 for terms in vocabulary.terms) == n_blocks


def test_any_cpu_method_tells_a_title_from_an_abstract_and_knows_an_inflected_word():
    topics = ["keramiikka", "hautaus", "kalliomaalaus"]
    records = [
        {"abstract": f"{LONG} {other} {n}", "title": topic, "labels": [topic]}
        for topic in topics
        for other in topics
        for n in range(4)
    ]
    corpus = xmtc.load_corpus(records, text_fields=["abstract", "title"], test_fraction=0)
    tagger = xmtc.fit(corpus, "ridge", features="ngrams")
    new = [{"title": f"{a}ssa", "abstract": f"{b} {b} {LONG}"} for a in topics for b in topics]
    assert [p["labels"][0] for p in tagger.predict(new)] == [a for a in topics for _ in topics]


@pytest.mark.parametrize("features", ["tfidf", "ngrams"])
def test_label_rows_let_a_model_find_a_label_by_its_name(features):
    texts = {"oven": "hot and baked", "kettle": "boil some water", "other": "oven or kettle"}
    records = [{"text": text, "labels": [label]} for label, text in texts.items()] * 2
    corpus = xmtc.load_corpus(records, test_fraction=0, val_fraction=0, merge_rows=False)

    def score(label_rows):
        tagger = xmtc.fit(corpus, "label_tree", {"label_rows": label_rows}, features=features)
        [found] = tagger.predict(["kettle"], top_k=3)
        return found["scores"][found["labels"].index("kettle")]

    assert score(True) > 2 * score(False)
