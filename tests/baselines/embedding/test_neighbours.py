"""These tests check the partitions, the search for neighbours and the neighbours' vote."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import expit, softmax
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import NearestNeighbors

from tests.baselines.problems import dense_scores, precision_at_1, running, topics
from xmtc_baselines import KNN, AnnexML, ExMLDS1, Ranking, rng
from xmtc_baselines.embedding import division, label_neighbours, nearest, partition
from xmtc_baselines.scaling import unit_rows
from xmtc_baselines.sparse import Rows


@pytest.mark.parametrize("metric", nearest.METRICS)
def test_the_search_is_scikit_learns(metric, monkeypatch):
    monkeypatch.setattr(nearest, "_BLOCK_SCORES", 1000)
    monkeypatch.setattr(nearest, "_BLOCK_VECTORS", 70)
    points = np.random.default_rng(0).standard_normal((340, 9), np.float32)
    expected = NearestNeighbors(metric=metric).fit(points[40:]).kneighbors(points[:40], 6)[1]
    found = nearest.neighbours(points[:40], points[40:], 6, metric)
    np.testing.assert_array_equal(found.labels, expected)


def test_votes_are_counted_and_a_tie_goes_to_the_nearer_document():
    Y = csr_array(np.array([[1, 0, 1], [0, 1, 1], [1, 1, 1]], np.float32))
    found = Ranking(np.array([[1, 0]], np.int32), np.zeros((1, 2), np.float32))
    [votes] = nearest.vote(found, Y).toarray()
    assert votes == pytest.approx([1, 1, 2], abs=1e-3)
    assert votes[1] > votes[0]


def test_knn_weighs_votes_by_a_softmax_of_the_cosines(cluster):
    queries = topics(9, seed=1)[0]
    cosines = cosine_similarity(queries, cluster.X)
    cosines[cosines < np.sort(cosines)[:, -7:-6]] = -np.inf
    ranking = KNN(neighbours=7, sharpness=5).fit(cluster.X, cluster.Y).rank(queries, 24)
    expected = softmax(5 * cosines, axis=1) @ cluster.Y
    np.testing.assert_allclose(dense_scores(ranking, 24), expected, atol=1e-5)


def test_an_epoch_of_partitioning_is_ftrl(cluster):
    X, order = cluster.X.toarray(), np.arange(120)
    positives = np.argsort(-cosine_similarity(cluster.Y))[:, :4].astype(np.int32)
    start = X[:3], X[:3] / 0.1 + 0.5 * np.sign(X[:3]), np.ones((3, 60), np.float32)
    (w, u, n), state = (array.astype(float) for array in start), rng.stream(0)
    for i in order:
        c = (w @ X[i]).argmax()
        others = X[[*positives[i], *(rng.below(state, 120) for _ in range(2))]]
        g = ([1, 1, 1, 1, 0, 0] - expit(others @ w[c])) @ others
        u[c] += g + w[c] * (np.sqrt(n[c] + g**2) - np.sqrt(n[c])) / 0.1
        n[c] += g**2
        w[c] = 0.1 * np.sign(u[c]) * (np.abs(u[c]) - 0.5).clip(min=0) / np.sqrt(n[c])

    ours, learning = [array.copy() for array in start], partition.Learning(2, 1, 0.1, 0.5)
    rows = Rows.of(cluster.X)
    partition._epoch(rows, positives, order, order, learning, *ours, rng.stream(0), running())
    np.testing.assert_allclose(ours[0], w, atol=1e-4)


def test_a_learned_partition_keeps_label_neighbours_together(cluster):
    X, state, workers = cluster.X, cluster.state, cluster.workers
    positives = label_neighbours.by_containment(cluster.Y, 3, state, workers)

    def together(epochs):
        learning = partition.Learning(3, epochs, 0.1, 0.1)
        planes = partition.by_neighbours(X, positives, learning, workers)(
            np.arange(120), 4, rng.stream(1)
        )
        clusters = partition.route(X, planes, workers)
        assert np.bincount(clusters).max() < 70
        return (clusters[positives] == clusters[:, None]).mean()

    assert together(20) > 0.8 > together(0)  # six groups of labels in four clusters


@pytest.mark.parametrize("kind", [AnnexML, ExMLDS1])
@pytest.mark.parametrize("clusters", [1, 4, 1000])
def test_every_document_is_in_the_cluster_that_it_is_routed_to(cluster, kind, clusters):
    model = kind(learners=2, clusters=clusters, neighbours=5, dim=16, threads=1).fit(
        cluster.X, cluster.Y
    )
    for planes, cells, splits in model.learners_:
        routes = division.route(cluster.X, planes, splits, cluster.workers)
        assert max(each.shape[1] for each in (planes, *(s.planes for s in splits))) <= 16
        assert [list(cell.documents) for cell in cells] == [
            list(np.flatnonzero(routes == number)) for number in range(len(cells))
        ]
        assert (len(cells) > 1) == (clusters > 1)
    assert precision_at_1(model.rank(cluster.X), cluster.Y) > 0.7


@pytest.mark.parametrize("kind", [AnnexML, ExMLDS1])
def test_many_clusters_come_from_small_partitions_and_survive_saving(kind, tmp_path):
    X, Y = topics(600, seed=0)
    settings = {"partition_l1": 0.1} if kind is AnnexML else {}
    model = kind(learners=1, clusters=30, neighbours=5, dim=16, **settings).fit(X, Y)
    [learner] = model.learners_
    assert learner.partition.shape[1] <= 6
    assert 20 <= len(learner.cells) <= 40
    model.save(tmp_path)
    np.testing.assert_array_equal(kind.load(tmp_path).rank(X).scores, model.rank(X).scores)


def test_an_oversized_cluster_is_cut_again_unless_its_documents_are_equal(workers, monkeypatch):
    monkeypatch.setattr(division, "_LARGE", 0)

    def lopsided(rows, k, state):
        return csr_array((60, k), dtype=np.float32)  # Every document goes to the first cluster.

    def sizes(X):
        found = division.Division.of(X, np.ones(300, bool), 10, lopsided, rng.stream(0), workers)
        routes = division.route(X, found.partition, found.splits, workers)
        np.testing.assert_array_equal(routes, found.clusters)
        return np.bincount(routes)

    X = unit_rows(topics(300, seed=0)[0])
    assert sizes(X).max() <= 3 * 30
    assert list(sizes(X[[0] * 300])) == [300]


@pytest.mark.parametrize("kind", [AnnexML, ExMLDS1])
def test_the_regressors_stay_within_max_weights_by_reading_frequent_features(kind, caplog):
    X, Y = topics(400, seed=0)
    with caplog.at_level("INFO", "xmtc"):
        model = kind(learners=2, clusters=3, dim=10, max_weights=1500).fit(X, Y)
    cells = [cell for learner in model.learners_ for cell in learner.cells]
    assert 1400 < sum(cell.embedding.projection.size for cell in cells) <= 1500
    for cell in cells:
        counts = (X[cell.documents] != 0).sum(axis=0)
        assert counts[cell.features].min() >= np.delete(counts, cell.features).max()
    assert "most frequent features" in caplog.text
    assert precision_at_1(model.rank(X), Y) > 0.7
