"""These tests check the approximate search among many dense vectors."""

import sys

import numpy as np
import pytest

from xmtc_baselines import KNN, NO_LABEL
from xmtc_baselines.embedding import vector_index
from xmtc_baselines.embedding.nearest import highest_products
from xmtc_baselines.embedding.products import unit
from xmtc_baselines.embedding.vector_index import VectorIndex

pytest.importorskip("faiss")

RANDOM = np.random.default_rng(0)
TOPICS = RANDOM.integers(40, size=2100)
POINTS = unit(RANDOM.normal(size=(40, 24))[TOPICS] + 0.6 * RANDOM.normal(size=(2100, 24)))
QUERIES, VECTORS, LABELS = POINTS[:100], POINTS[100:], np.eye(40)[TOPICS[100:]]


def test_a_few_lists_give_nearly_all_neighbours_with_their_exact_scores(monkeypatch):
    monkeypatch.setattr(vector_index, "_PROBES", 8)
    index = VectorIndex.of(VECTORS, 0, seed=0, threads=2)
    found, exact = (
        index.highest_products(QUERIES, VECTORS, 10, 2),
        highest_products(QUERIES, VECTORS, 10),
    )
    assert len(index.centres) == 88
    assert (found.labels[:, :, None] == exact.labels[:, None]).any(axis=1).mean() > 0.95
    np.testing.assert_allclose(
        found.scores, np.vecdot(VECTORS[found.labels], QUERIES[:, None]), atol=1e-6
    )
    assert (np.diff(found.scores) <= 0).all()


def test_fewer_vectors_than_were_asked_for_are_padded():
    found = VectorIndex.of(VECTORS[:3], 0, 0, 1).highest_products(QUERIES, VECTORS[:3], 5, 1)
    np.testing.assert_array_equal(found.labels, highest_products(QUERIES, VECTORS[:3], 5).labels)
    assert (found.labels[:, 3:] == NO_LABEL).all()


def test_knn_takes_an_index_only_above_its_limit_and_saves_it(tmp_path):
    assert not hasattr(KNN(exact_limit=2000).fit(VECTORS, LABELS), "lists_")
    model = KNN(neighbours=10, exact_limit=1999, threads=1).fit(VECTORS, LABELS)
    ranking = model.rank(QUERIES)
    assert (ranking.labels[:, 0] == TOPICS[:100]).mean() > 0.95
    model.save(tmp_path)
    loaded = KNN.load(tmp_path)
    np.testing.assert_array_equal(loaded.lists_.members, model.lists_.members)
    np.testing.assert_array_equal(loaded.rank(QUERIES).scores, ranking.scores)
    np.testing.assert_array_equal(loaded.rank(QUERIES[7:8]).scores, ranking.scores[7:8])


def test_without_faiss_the_install_command_is_named(tmp_path, monkeypatch, caplog):
    KNN(exact_limit=0).fit(VECTORS, LABELS).save(tmp_path)
    monkeypatch.setitem(sys.modules, "faiss", None)
    assert not hasattr(KNN(exact_limit=0).fit(VECTORS, LABELS), "lists_")
    assert "xmtc[index]" in caplog.text
    with pytest.raises(ImportError, match=r"xmtc\[index\]"):
        KNN.load(tmp_path).rank(QUERIES)


def test_knn_votes_with_the_neighbours_that_the_index_finds():
    model = KNN(neighbours=2000, sharpness=0, exact_limit=0).fit(VECTORS, LABELS)
    np.testing.assert_allclose(model.rank(QUERIES, 40).scores.clip(min=0).sum(axis=1), 1, atol=1e-4)
