import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import toy
from xmtc.data.features.word_vectors import Embeddings
from xmtc.data.formats.source import Source
from xmtc.data.formats.word_vectors import read_vectors
from xmtc.errors import InputError, SettingError

VECTORS = {"Tea": [9, 9], "crème": [0.5, -2], "tea": [1, 2], "PARIS": [3, 4], "Paris": [9, 9]}
IDS = {"tea": 0, "paris": 1, "crème": 2, "absent": 3}


def as_text(vectors, end="\n"):
    return "".join(
        " ".join([word, *map(repr, row)]) + end for word, row in vectors.items()
    ).encode()


def as_binary(vectors, end=b""):
    rows = (w.encode() + b" " + np.array(v, "<f4").tobytes() + end for w, v in vectors.items())
    return b"".join(rows)


FILES = {
    "glove": as_text(VECTORS),
    "glove with spaces in words": as_text(
        {". . .": [7, 7], "tea 5": [7, 7], "\xa0": [7, 7]} | VECTORS
    ),
    "gzipped crlf": gzip.compress(as_text(VECTORS, "\r\n")),
    "vec": b"5 2\n" + as_text(VECTORS, " \n"),
    "binary": b"5 2\n" + as_binary(VECTORS),
    "binary with newlines": b"5 2\n" + as_binary(VECTORS, b"\n"),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_prefers_a_words_own_case(write, name):
    vectors, found = read_vectors(Source(write("vectors", FILES[name])), IDS)
    assert vectors[found].tolist() == [[1, 2], [3, 4], [0.5, -2]]
    assert found.tolist() == [True, True, True, False]


@given(st.lists(st.floats(-9, 9, width=32), min_size=12, max_size=12))
def test_any_vectors_round_trip(write, numbers):
    vectors = {"a": numbers[:6], "b": numbers[6:]}
    for content in (as_text(vectors), b"2 6\n" + as_text(vectors), b"2 6\n" + as_binary(vectors)):
        assert (
            read_vectors(Source(write("v", content)), {"a": 0, "b": 1})[0].ravel().tolist()
            == numbers
        )


@pytest.mark.parametrize(
    ("name", "word", "dim", "first"),
    [
        ("test_glove.txt", "the", 50, 0.418),
        ("word2vec_300d.txt", "one", 300, -0.016713),
        ("crime-and-punishment.vec", "и", 5, -0.11189),
        ("euclidean_vectors.bin", "the", 10, 0.421453),
    ],
)
def test_real_files(shared, name, word, dim, first):
    vectors, _ = read_vectors(Source(shared / "samples" / name), {word: 0})
    assert (vectors.shape[1], vectors[0, 0]) == (dim, pytest.approx(first, abs=1e-5))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"6 2\n" + as_text(VECTORS), "promises 6 words but has 5"),
        (FILES["binary"][:-3], "ends after 4 of 5 words"),
        (b"a 1 2\nb 1 2\ntea 1\n", "line 3: has fewer than 2 numbers"),
        (b"a 1 2\ntea 1 x\n", "line 2: write a word and then 2 numbers"),
        (b"a 1 2\ntea 1 nan\n", "'tea' is not finite"),
        (b"", "holds no word vectors"),
    ],
)
def test_bad_files(write, content, message):
    with pytest.raises(InputError, match=message):
        read_vectors(Source(write("vectors", content)), IDS)


@pytest.fixture
def vectors_from(corpus_of):
    corpus = corpus_of(train=toy.as_libmultilabel(toy.records(300, seed=0)))

    def vectors_from(*arguments, **options):
        vectors = Embeddings(*arguments, **options).vectors(
            corpus.featuriser, corpus.train.features, 0
        )
        return dict(zip([*corpus.featuriser.words, "unknown"], vectors, strict=True))

    return vectors_from


def test_words_that_a_file_lacks_start_at_random(vectors_from, write):
    vectors = vectors_from("file", path=str(write("v", "filler1 1 2\nfiller2 3 4\n")))
    assert vectors["filler2"].tolist() == [3, 4]
    assert len({tuple(vector) for vector in vectors.values()}) == len(vectors)
    with pytest.raises(InputError, match="has none of the training words"):
        vectors_from("file", path=str(write("w", "other 1 2\n")))


def test_corpus_vectors_put_a_topics_words_together(vectors_from):
    vectors = vectors_from("corpus", dim=8)
    for topic in range(len(toy.TOPICS)):
        word = vectors.pop(f"topic{topic}word0")
        assert max(vectors, key=lambda other: vectors[other] @ word).startswith(f"topic{topic}")


def test_corpus_vectors_may_be_wider_than_the_vocabulary(vectors_from):
    assert np.stack(list(vectors_from("corpus", dim=100).values())).std(axis=0).min() > 0


def test_a_file_must_be_named():
    with pytest.raises(SettingError, match=r"embeddings\.path"):
        Embeddings("file")
