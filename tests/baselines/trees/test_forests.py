"""These tests compare FastXML and PfastreXML with their definitions on dense matrices."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.preprocessing import normalize

from tests.baselines.problems import N_LABELS, dense_scores, running, topics
from xmtc_baselines import FastXML, PfastreXML, inverse_propensity, rng
from xmtc_baselines.sparse import Rows
from xmtc_baselines.trees import ndcg_split

X, Y = topics(200, seed=0)
LABELS = Y.toarray()


def walk(tree):
    """Return the leaf that each training document reaches."""
    margins = np.c_[X.toarray(), np.ones(200)] @ tree.separators.toarray().T
    leaves = []
    for row in margins:
        node = 0
        while node >= 0:
            node = tree.children[node, int(row[node] >= 0)]
        leaves.append(~node)
    return np.array(leaves)


def leaf_means(model, labels):
    """Return the scores that the forest should give to its training documents."""
    together = [walk(tree)[:, None] == walk(tree) for tree in model.trees_]
    return np.mean([normalize(same, "l1") @ labels for same in together], axis=0)


@pytest.mark.parametrize("seed", range(5))
def test_no_document_gains_by_changing_sides_after_an_ndcg_split(seed):
    discounts = ndcg_split.rank_discounts(N_LABELS)
    sides = ndcg_split.split(Rows.of(Y), discounts, rng.stream(seed), running())
    dcg = []
    for side in (0, 1):
        ranking = np.argsort(-LABELS[sides == side].sum(axis=0), kind="stable")
        dcg.append(LABELS[:, ranking] @ (1 / np.log2(np.arange(2, N_LABELS + 2))))
    assert 0 < sides.sum() < 200
    assert (np.choose(sides, dcg) >= np.max(dcg, axis=0) - 1e-9).all()


def test_fastxml_averages_the_labels_in_the_leaves_it_reaches():
    model = FastXML(trees=3).fit(X, Y)
    scores = dense_scores(model.rank(X, N_LABELS), N_LABELS)
    np.testing.assert_allclose(scores, leaf_means(model, LABELS), atol=1e-6)


def test_leaves_obey_their_settings():
    assert FastXML(trees=1, leaf_size=200).fit(X, Y).trees_[0].leaves.shape[0] == 1
    (tree,) = FastXML(trees=1, leaf_labels=2).fit(X, Y).trees_
    assert np.diff(tree.leaves.indptr).max() == 2
    assert np.median(np.bincount(walk(tree))) <= 10


@pytest.mark.parametrize("method", [FastXML, PfastreXML])
def test_unit_scaling_ignores_the_length_of_documents(method):
    first, second = (method(trees=2, scaling="unit").fit(F, Y).rank(F) for F in (X, X * 4))
    np.testing.assert_array_equal(first.scores, second.scores)


def test_pfastrexml_combines_weighted_leaves_with_the_tail_classifier():
    model = PfastreXML(trees=3, propensity_a=0.6, propensity_b=2.6, alpha=0.7, gamma=5).fit(X, Y)
    forest = leaf_means(model, LABELS * inverse_propensity(Y, 0.6, 2.6))
    unit = normalize(X.toarray())
    centroids = normalize(LABELS.T, "l1") @ unit
    tail = expit(-5 * ((unit[:, None] - centroids) ** 2).sum(axis=2))
    scores = dense_scores(model.rank(X, N_LABELS), N_LABELS)
    np.testing.assert_allclose(scores, forest**0.7 * tail**0.3, rtol=1e-4)


def test_pfastrexml_re_ranks_only_its_candidates():
    ranking = PfastreXML(trees=3, candidates=2).fit(X, Y).rank(X, 3)
    assert (ranking.labels[:, 2] == -1).all()


def test_pfastrexml_can_keep_only_the_largest_entries_of_its_centroids():
    whole, cut = (
        PfastreXML(trees=1, centroid_features=n).fit(X, Y).centroids_.toarray() for n in (None, 5)
    )
    np.testing.assert_array_equal(cut, np.where(whole >= np.sort(whole)[:, -5:-4], whole, 0))
