import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from tests.helpers import toy
from xmtc.data.features.tokens import tokenise
from xmtc.errors import SettingError


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Don't STOP_me, 3.5kg!", ["don", "t", "stop", "me", "3", "5kg"]),
        ("Cre\u0300me CRÈME Straße ﬁne", ["crème", "crème", "strasse", "fine"]),
        ("Война и мир", ["война", "и", "мир"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("soft\u00adware\u00a0— ok 🙂", ["software", "ok"]),
        ("机器学习GPU是", ["机器", "器学", "学习", "gpu", "是"]),
        ("ラーメン", ["ラー", "ーメ", "メン"]),
        ("", []),
    ],
)
def test_tokens(text, tokens):
    assert tokenise(text) == tokens


@given(st.text(st.characters(codec="ascii")))
def test_the_shortcut_for_ascii_changes_nothing(text):
    assert [*tokenise(text), "é"] == tokenise(text + " é")


def test_tfidf_is_scikit_learns_and_shares_the_tokens_vocabulary(corpus_of):
    train, test = list(toy.records(30, seed=0)), list(toy.records(20, seed=1))
    corpus = corpus_of(train=toy.as_libmultilabel(train), test=toy.as_libmultilabel(test), min_df=3)
    reference = TfidfVectorizer(sublinear_tf=True, min_df=3).fit([r["text"] for r in train])
    texts, words = [r["text"] for r in test], corpus.featuriser.words
    assert sorted(words) == list(reference.get_feature_names_out())
    expected = reference.transform(texts)[:, [reference.vocabulary_[word] for word in words]]
    np.testing.assert_allclose(corpus.test.features.toarray(), expected.toarray(), atol=1e-6)
    spelled = [[*words, "?"][token] for token in corpus.test.tokens.values]
    assert spelled == [word if word in words else "?" for word in " ".join(texts).split()]


def test_new_texts_are_encoded_as_the_test_set_was(corpus_of):
    records = list(toy.records(30, seed=0))
    corpus = corpus_of(train=toy.as_libmultilabel(records[:9]), test=toy.as_libmultilabel(records))
    documents = corpus.featuriser.encode([record["text"] for record in records])
    np.testing.assert_array_equal(documents.tokens.values, corpus.test.tokens.values)
    np.testing.assert_array_equal(documents.features.toarray(), corpus.test.features.toarray())


def test_the_vocabulary_knows_neither_validation_nor_test_words(corpus_of):
    train = "".join(f"a\tword{n}\n" for n in range(8))
    corpus = corpus_of(train=train, test="a\tsecret\n", val_fraction=0.25)
    assert len(corpus.featuriser.words) == len(corpus.train) == 6
    assert corpus.val.features.nnz == corpus.test.features.nnz == 0


def test_an_empty_vocabulary_names_the_setting(corpus_of):
    with pytest.raises(SettingError, match=r"vocabulary\.min_df"):
        corpus_of(train="a\tone\nb\ttwo\n", test="a\tone\n", min_df=2)
