"""Matrices and texts whose labels are in another file."""

import io

import numpy as np
import pytest
from scipy.sparse import coo_matrix, csc_array, csr_array, load_npz

from tests.helpers.packing import as_npz
from tests.helpers.reading import label_names, read, rows
from xmtc.errors import InputError

X = np.array([[1, 0, 2], [0, 0, 0], [0, 3, 0]])
Y = np.array([[1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 0, 0]])


@pytest.fixture
def same_for_test(corpus_of):
    def corpus(documents, labels, **more):
        return corpus_of(
            train=documents, test=documents, train_labels=labels, test_labels=labels, **more
        )

    return corpus


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64, np.uint8])
@pytest.mark.parametrize("layout", [csr_array, csc_array, coo_matrix])
def test_matrices_of_any_type_and_layout(same_for_test, dtype, layout):
    corpus = same_for_test(as_npz(layout(X.astype(dtype))), as_npz(layout(7 * Y.astype(dtype))))
    assert corpus.train.features.dtype == np.float32
    np.testing.assert_array_equal(corpus.train.features.toarray(), X)
    np.testing.assert_array_equal(corpus.test.labels.toarray(), Y)


def test_unsorted_and_repeated_entries_of_a_matrix(write):
    matrix = csr_array(([1.0, 2.0, 4.0], [2, 0, 2], [0, 3]), shape=(1, 3))
    assert read(write("X.npz", as_npz(matrix))) == [({0: 2.0, 2: 5.0}, [])]


def test_real_pecos_matrices(same_for_test, shared):
    paths = [shared / "samples" / name for name in ("X.npz", "Y.npz")]
    corpus = same_for_test(*(path.read_bytes() for path in paths))
    np.testing.assert_allclose(corpus.train.features.toarray(), load_npz(paths[0]).toarray())
    np.testing.assert_array_equal(corpus.train.labels.toarray(), load_npz(paths[1]).toarray() > 0)


def arrays(**parts):
    buffer = io.BytesIO()
    np.savez(buffer, **parts)
    return buffer.getvalue()


ONE_ENTRY = {"format": "csr", "data": [1.0], "indptr": [0, 1]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (as_npz(csr_array([[1.0], [np.nan]])), "row 2 holds NaN"),
        (arrays(x=X), "holds no valid sparse matrix"),
        (arrays(**ONE_ENTRY, indices=[9], shape=[1, 2]), "holds no valid sparse matrix"),
        (arrays(**ONE_ENTRY, indices=[0], shape=[1, 10**12]), "declares .* past the limit"),
        (as_npz(csr_array(X))[:-40], "is damaged or cut short"),
    ],
    ids=["nan", "dense", "index", "huge", "cut"],
)
def test_bad_matrices(write, content, message):
    with pytest.raises(InputError, match=f"X.npz: {message}"):
        read(write("X.npz", content))


@pytest.mark.parametrize(
    "labels",
    ["0 3\n1\n\n", "\ufeff0,3\r\n1\r\n\r\n\r\n", as_npz(csr_array(Y))],
    ids=["spaces", "commas", "npz"],
)
def test_parallel_files_stay_in_step_over_blank_lines(same_for_test, labels):
    corpus = same_for_test("one\ttwo\n\nthree\tfour\n", labels)
    assert label_names(corpus, corpus.train) == [["0", "3"], ["1"], []]
    assert corpus.train.tokens.lengths.tolist() == [2, 0, 2]


def test_parallel_files_of_many_blocks(same_for_test):
    numbers = range(5000)
    corpus = same_for_test("".join(f"w{n}\n" for n in numbers), "".join(f"w{n}\n" for n in numbers))
    words = [[corpus.featuriser.words[word] for word in row] for row in rows(corpus.test.features)]
    assert words == label_names(corpus, corpus.test)


@pytest.mark.parametrize("labels", ["a\n", "a\nb\nc\n"])
def test_files_of_different_lengths_are_refused(same_for_test, labels):
    with pytest.raises(InputError, match=r"train_labels: has \d rows but .*train has 2"):
        same_for_test("one\ntwo\n", labels)


def test_numbered_labels_get_their_names(same_for_test):
    corpus = same_for_test("one\ntwo\n", "2\n0\n", label_names="cast iron\nrice\ntea\n")
    assert label_names(corpus, corpus.train) == [["tea"], ["cast iron"]]
    with pytest.raises(InputError, match="has the label '2'"):
        same_for_test("one\ntwo\n", "2\n0\n", label_names="cast iron\n")
