import numpy as np
import pytest
from scipy.sparse import csr_array, save_npz

from tests.helpers.jobs import compose
from xmtc.data.cooccurrence import Cooccurrence
from xmtc.errors import InputError


@pytest.fixture
def corpus(toy_job):
    return compose(*toy_job).load_corpus()


def test_a_matrix_has_numbered_labels_under_their_numbers(write, tmp_path):
    data = write("data.txt", "3,10 1:1\n10 2:1\n" * 9)
    corpus = compose(
        "dataset=custom", f"dataset.train={data}", f"dataset.test={data}"
    ).load_corpus()
    save_npz(tmp_path / "c.npz", csr_array(np.arange(144).reshape(12, 12)))
    assert Cooccurrence(tmp_path / "c.npz").counts(corpus)[0].toarray().tolist() == [
        [39, 46],
        [123, 130],
    ]
    save_npz(tmp_path / "c.npz", csr_array(np.eye(2)))
    with pytest.raises(InputError, match="is 2 x 2; the labels need a matrix of 11 x 11"):
        Cooccurrence(tmp_path / "c.npz").counts(corpus)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("tea\trice\t1\ntea rice 2", "line 2: write label<TAB>label<TAB>count"),
        ("tea\trice\t-1", "line 1: write"),
        ("tea\trice\tnan", "line 1: write"),
        ("a\tb\t1", "has no count for any of the data's labels"),
    ],
)
def test_a_bad_file_is_named(corpus, write, content, message):
    with pytest.raises(InputError, match=message):
        Cooccurrence(write("pairs.tsv", content)).counts(corpus)
