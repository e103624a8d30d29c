"""These tests check a label tree's structure, its classifiers and its beam search."""

import numpy as np
import pytest
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from tests.baselines.problems import N_LABELS, dense_scores, topics
from xmtc_baselines import LabelTree, Ranking
from xmtc_baselines.trees import edge_training

X, Y = topics(300, seed=0)
FEATURES, LABELS = np.c_[normalize(X.toarray()), np.ones(300)], Y.toarray() > 0


def edges_of(hierarchy, node):
    return range(hierarchy.edges[node], hierarchy.edges[node + 1])


def labels_under(hierarchy, node):
    targets = hierarchy.targets[edges_of(hierarchy, node)].tolist()
    if hierarchy.is_leaf[node]:
        return targets
    return [label for child in targets for label in labels_under(hierarchy, child)]


def fit_one(**settings):
    return LabelTree(trees=1, **settings).fit(X, Y).trees_[0]


@pytest.mark.parametrize("balanced", [True, False])
@pytest.mark.parametrize(("branching", "leaf_size"), [(2, 1), (3, 4), (5, 2), (16, 7)])
def test_shape(branching, leaf_size, balanced):
    hierarchy, _ = fit_one(branching=branching, leaf_size=leaf_size, balanced=balanced)
    assert sorted(labels_under(hierarchy, 0)) == list(range(N_LABELS))
    widths = np.diff(hierarchy.edges)
    assert widths[hierarchy.is_leaf].max() <= leaf_size
    assert 2 <= widths[~hierarchy.is_leaf].min() <= widths[~hierarchy.is_leaf].max() <= branching
    for node in np.flatnonzero(~hierarchy.is_leaf) if balanced else []:
        children = hierarchy.targets[edges_of(hierarchy, node)]
        assert np.ptp([len(labels_under(hierarchy, child)) for child in children]) <= 1


@pytest.mark.parametrize(("max_depth", "n_nodes"), [(0, 1), (1, 3), (2, 7)])
def test_depth(max_depth, n_nodes):
    assert len(fit_one(branching=2, leaf_size=1, max_depth=max_depth).hierarchy.is_leaf) == n_nodes


def test_labels_that_share_documents_share_a_leaf():
    hierarchy, _ = fit_one(branching=2, leaf_size=12)
    groups = [{label // 4 for label in labels_under(hierarchy, leaf)} for leaf in (1, 2)]
    assert not groups[0] & groups[1]


@pytest.mark.parametrize("leaf_size", [4, 24])
def test_each_edge_is_the_svm_of_its_parents_documents(leaf_size, monkeypatch):
    monkeypatch.setattr(edge_training, "_JOB_SIZE", 1)  # a wide node is cut into several jobs
    exact = {"tolerance": 1e-5, "epochs": 5000, "threshold": 0, "cost": 1}
    hierarchy, weights = fit_one(branching=3, leaf_size=leaf_size, **exact)
    for node, is_leaf in enumerate(hierarchy.is_leaf):
        documents = LABELS[:, labels_under(hierarchy, node)].any(axis=1)
        for edge in edges_of(hierarchy, node):
            target = hierarchy.targets[edge]
            positive = LABELS[:, [target] if is_leaf else labels_under(hierarchy, target)].any(
                axis=1
            )
            svm = LinearSVC(fit_intercept=False, dual=False, tol=1e-10)
            svm.fit(FEATURES[documents], positive[documents])
            np.testing.assert_allclose(weights[[edge]].toarray(), svm.coef_, atol=1e-3)


def test_small_weights_are_dropped():
    full, pruned = (fit_one(threshold=value).weights.toarray() for value in (0, 0.3))
    np.testing.assert_array_equal(pruned, np.where(np.abs(full) > 0.3, full, 0))


@pytest.mark.parametrize("balanced", [True, False])
@pytest.mark.parametrize(("beam", "power"), [(1, 1), (2, 3), (100, 2)])
def test_scores_are_those_of_a_plain_beam_search(beam, power, balanced):
    model = LabelTree(trees=2, branching=3, leaf_size=3, beam=beam, power=power, balanced=balanced)
    model.fit(X, Y)
    expected = np.zeros((20, N_LABELS))
    for hierarchy, weights in model.trees_:
        edge_scores = np.exp(-((1 - FEATURES[:20] @ weights.T).clip(0) ** power))
        for row, scores in zip(expected, edge_scores, strict=True):
            level = [(1.0, 0)]
            while level:
                below = []
                for path, node in level:
                    for edge in edges_of(hierarchy, node):
                        if hierarchy.is_leaf[node]:
                            row[hierarchy.targets[edge]] += path * scores[edge] / 2
                        else:
                            below.append((path * scores[edge], hierarchy.targets[edge]))
                level = sorted(below, key=lambda entry: (-entry[0], entry[1]))[:beam]
    scores = dense_scores(model.rank(X[:20], N_LABELS), N_LABELS)
    np.testing.assert_allclose(scores, expected, rtol=1e-3)


def test_a_large_tree_reports_progress_on_its_way(monkeypatch):
    monkeypatch.setattr(edge_training, "_REPORT_EVERY", 10)
    steps = []
    LabelTree(trees=1, leaf_size=4).fit(X, Y, [steps.append])
    assert [(step.unit, step.done, step.total) for step in steps] == [
        ("classifier", 10, 30),
        ("classifier", 22, 30),
        ("classifier", 30, 30),
        ("tree", 1, 1),
    ]


def test_many_calls_with_few_documents_rank_exactly_as_one_with_all():
    """After some such calls, the tree reads a copy of its weights. A new fit must drop that."""
    random, model = np.random.default_rng(0), LabelTree(trees=2, leaf_size=4, branching=3)
    for _ in range(2):
        X, Y = (
            random.random((300, 40)) * (random.random((300, 40)) < 0.2),
            random.random((300, 20)) < 0.1,
        )
        X[-1] = 0
        together = model.fit(X, Y).rank(X, 5)
        apart = Ranking.concatenate(
            model.rank(part, 5) for part in np.split(X, [*range(0, 300, 15), 299])
        )
        assert model._by_feature
        np.testing.assert_array_equal(apart, together)
