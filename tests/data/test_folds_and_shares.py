"""Cross-validation, and the shares of the training documents for learning curves."""

import numpy as np
import pytest

from tests.helpers import toy
from tests.helpers.jobs import compose
from xmtc import XmtcError, load_corpus


def texts(*parts):
    return [text for part in parts for text in part.texts]


@pytest.mark.parametrize("split_by", ["random", "record"])
def test_the_folds_test_each_document_once_and_keep_copies_together(split_by):
    records = [*toy.records(90, seed=0), *toy.records(10, seed=0)]
    folds = [load_corpus(records, folds=3, fold=n, split_by=split_by) for n in (1, 2, 3)]
    assert sorted(np.concatenate([fold.test_rows for fold in folds])) == list(range(100))
    for fold in folds:
        assert not set(texts(fold.test)) & set(texts(fold.train, fold.val))
        assert len(texts(fold.train, fold.val, fold.test)) == 100
        assert 20 < len(fold.test) < 47
    assert [len({getattr(f, key) for f in folds}) for key in ("source", "fingerprint")] == [1, 3]
    other = load_corpus(records, folds=3, split=2, split_by=split_by)
    assert other.test_rows.tolist() != folds[0].test_rows.tolist()


def test_cross_validation_leaves_a_given_test_set_and_its_filter_unused(write):
    train, test = list(toy.records(40, seed=0)), list(toy.records(9, seed=1))
    corpus = load_corpus(train, test=test, folds=2, filter=write("pairs.txt", "0 tea\n"))
    assert sorted(texts(corpus.train, corpus.val, corpus.test)) == sorted(r["text"] for r in train)
    assert (corpus.filter, corpus.is_whole) == (None, False)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"folds": 1}, "folds must be .* at least 2"),
        ({"fold": 2}, "fold=2 needs folds=2 or more"),
        ({"folds": 3, "fold": 4}, "fold=4 needs folds=4 or more"),
        ({"folds": 10**12}, "folds empty; lower folds"),
    ],
)
def test_impossible_folds_are_refused(settings, message):
    with pytest.raises(XmtcError, match=message):
        load_corpus(list(toy.records(20, seed=0)), **settings)


def test_a_share_is_nested_and_changes_neither_the_test_set_nor_the_propensities(toy_job):
    small, half, whole = (
        compose(*toy_job, f"train_fraction={f}").load_corpus() for f in (0.1, 0.5, 1)
    )
    assert [(len(each.train), len(each.val)) for each in (small, half)] == [(18, 6), (90, 30)]
    for part in ("train", "val"):
        few, more, every = (set(getattr(each, part).texts) for each in (small, half, whole))
        assert few < more < every
    assert (texts(small.test), small.source) == (texts(whole.test), whole.source)
    assert small.featuriser.n_documents == 18
    assert len(small.merged().train) == 24
    weights = [dict(zip(c.label_names, c.label_weights, strict=True)) for c in (small, whole)]
    assert weights[0] == pytest.approx(weights[1])
    assert (small.is_whole, whole.is_whole) == (False, True)
