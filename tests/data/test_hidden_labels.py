import pytest

from tests.helpers.jobs import compose
from xmtc.data.hidden_labels import hide_labels


@pytest.fixture
def corpus(toy_job):
    return compose(*toy_job).load_corpus()


def test_a_seeded_share_of_the_training_set_is_hidden_and_nothing_else(corpus):
    hidden = hide_labels(corpus, 0.8, [1, 0])
    for whole, part in [(corpus.train, hidden.train), (corpus.val, hidden.val)]:
        assert part.labels.nnz == whole.labels.nnz - round(0.8 * whole.labels.nnz)
        assert (whole.labels - part.labels).min() == 0
        assert len(part) == len(whole)
    assert hidden.test is corpus.test
    assert (hide_labels(corpus, 0.8, [1, 0]).train.labels != hidden.train.labels).nnz == 0
    assert (hide_labels(corpus, 0.8, [1, 1]).train.labels != hidden.train.labels).nnz > 0


def test_refitting_reveals_no_hidden_label(corpus):
    hidden = hide_labels(corpus, 0.5, [0])
    merged = hidden.merged()
    assert merged.train.labels.nnz == hidden.known_labels.nnz
    assert list(merged.train.texts) == [*hidden.train.texts, *hidden.val.texts]
