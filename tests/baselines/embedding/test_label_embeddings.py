"""These tests compare each embedding made from labels with its definition on dense matrices."""

import numpy as np
import pytest
from scipy.sparse import csr_array, vstack
from sklearn.metrics.pairwise import cosine_similarity

from xmtc_baselines import NO_LABEL, ExMLDS3
from xmtc_baselines.embedding import label_neighbours, skip_gram, sppmi, svp
from xmtc_baselines.embedding.eigen import eigenpairs


def dense_sppmi(M, shift=1.0):
    with np.errstate(divide="ignore", invalid="ignore"):
        pmi = np.log(M * M.sum() / np.outer(M.sum(1), M.sum(1)) / shift)
    return np.where(M > 0, pmi.clip(min=0), 0)


def gram_by_svd(matrix, dim):
    U, S, _ = np.linalg.svd(matrix)
    return (U[:, :dim] * S[:dim]) @ U[:, :dim].T


@pytest.mark.parametrize(("by", "expected"), [(np.positive, [9, 5, 3]), (np.abs, [9, -8, 5])])
@pytest.mark.parametrize("rest", [0, 0.5], ids=["low rank", "full rank"])
def test_eigenpairs(by, expected, rest):
    random = np.random.default_rng(0)
    axes = np.linalg.qr(random.standard_normal((200, 200)))[0]
    spectrum = [9, -8, 5, 3, *random.uniform(-rest, rest, 196)]
    A = ((axes * spectrum) @ axes.T).astype(np.float32)
    start = random.standard_normal((200, 3), np.float32)
    values, vectors = eigenpairs(A.__matmul__, start, 3, passes=8, by=by)
    np.testing.assert_allclose(values, expected, rtol=1e-4)
    np.testing.assert_allclose(A @ vectors, vectors * values, atol=1e-3)


@pytest.mark.parametrize(
    ("search", "similarity"),
    [
        (label_neighbours.by_cosine, cosine_similarity),
        (label_neighbours.by_containment, lambda Y: Y @ Y.T / Y.sum(1).clip(min=1)),
    ],
)
def test_label_neighbours_are_the_most_similar_others(cluster, search, similarity):
    Y = vstack([cluster.Y, csr_array((1, 24))], format="csr", dtype=np.float32)
    expected = similarity(Y.toarray())
    np.fill_diagonal(expected, 0)
    found = search(Y, 12, cluster.state, cluster.workers)
    values = np.where(found == NO_LABEL, 0, np.take_along_axis(expected, found, axis=1))
    np.testing.assert_allclose(values, -np.sort(-expected)[:, :12], rtol=1e-5)
    assert ((found == NO_LABEL) == (values == 0)).all()


def test_tied_label_neighbours_are_not_the_same_for_all(cluster):
    Y = csr_array(np.ones((100, 1), np.float32))
    assert len(np.unique(label_neighbours.by_cosine(Y, 3, cluster.state, cluster.workers))) > 80


@pytest.mark.parametrize("shift", [1, 5])
def test_sppmi_and_its_svd(cluster, shift):
    Y = vstack([cluster.Y, csr_array((1, 24))], format="csr", dtype=np.float32)
    expected = dense_sppmi((Y @ Y.T).toarray(), shift)
    matrix = sppmi.sppmi(Y, Y.T.tocsr(), shift, cluster.workers)
    np.testing.assert_allclose(matrix(np.eye(121, dtype=np.float32)), expected, atol=1e-5)
    Z = sppmi.embed(Y, Y.T.tocsr(), 31, shift, cluster)
    np.testing.assert_allclose(Z @ Z.T, gram_by_svd(expected, 31), atol=2e-3)


def test_svp_is_the_papers_iteration(cluster, steps):
    observed = svp.observe(cluster, 10)
    seen = observed._replace(data=np.ones_like(observed.data)).to_scipy().toarray() > 0
    G = cosine_similarity(cluster.Y.toarray())
    assert (seen == seen.T).all()
    assert seen.diagonal().all()
    np.testing.assert_allclose(observed.to_scipy().toarray(), G * seen, atol=1e-6)

    M = np.zeros_like(G)
    for _ in range(6):
        values, vectors = np.linalg.eigh(M + seen * (G - M))
        M = (vectors[:, -24:] * values[-24:].clip(min=0)) @ vectors[:, -24:].T
    Z = svp.complete(observed, 24, 6, 0, cluster)
    assert np.linalg.norm(Z @ Z.T - M) < 0.02 * np.linalg.norm(M)
    errors = [step.logs["embedding_error"] for step in steps]
    assert errors == sorted(errors, reverse=True)


def test_svp_stops_at_the_first_step_that_gains_less_than_the_tolerance(cluster, steps):
    svp.complete(svp.observe(cluster, 10), 24, 200, 0.002, cluster)
    gains = -np.diff([step.logs["embedding_error"] for step in steps])
    assert gains[-1] < 0.002 <= gains[:-1].min()


def test_skip_gram_puts_neighbours_close(cluster, steps):
    neighbours = label_neighbours.by_cosine(cluster.Y, 10, cluster.state, cluster.workers)
    neighbours[0] = NO_LABEL
    Z = skip_gram.embed(neighbours, 16, 5, 20, 0.1, cluster)
    cosines, related = cosine_similarity(Z), (cluster.Y @ cluster.Y.T).toarray() > 0
    assert cosines[related].mean() > 0.7 > 0 > cosines[~related].mean()
    assert not Z[0].any()
    assert steps[-1].logs["embedding_error"] < steps[0].logs["embedding_error"] / 2


def test_exmlds3_embeds_the_block_matrix_and_adds_two_unit_scores(cluster):
    X, Y = cluster.X, cluster.Y.toarray()
    C = np.random.default_rng(0).poisson(2, (24, 24))
    C = C + C.T
    weights = {"mu_labels": 3, "mu_documents": 0.5, "mu_between": 2}
    model = ExMLDS3(dim=40, neighbours=7, **weights).fit(X, Y, cooccurrence=np.triu(C))
    embedding = model.learners_[0].cells[0].embedding
    gram = gram_by_svd(dense_sppmi(np.block([[0.5 * Y @ Y.T, 2 * Y], [2 * Y.T, 3 * C]])), 40)
    np.testing.assert_allclose(embedding.labels @ embedding.labels.T, gram[120:, 120:], atol=2e-3)

    Z = embedding.project(X[:9])
    nearest = np.argsort(-cosine_similarity(Z, embedding.documents))[:, :7]
    parts = Y[nearest].sum(1), Z @ embedding.labels.T
    scores = sum(part / np.linalg.norm(part, axis=1, keepdims=True) for part in parts)
    np.testing.assert_allclose(model.rank(X[:9]).scores, -np.sort(-scores)[:, :5], atol=2e-3)


def test_exmlds3_ranks_a_label_whose_inner_product_cancels_its_votes():
    X = np.ones((4, 1))
    model = ExMLDS3(neighbours=1).fit(X, np.ones((4, 1)))
    embedding = model.learners_[0].cells[0].embedding
    embedding.projection[:], embedding.labels[:] = 0, 0
    embedding.projection[0, 0], embedding.labels[0, 0] = 1, -1
    ranking = model.rank(X[:1], k=1)
    assert ranking.labels.tolist() == [[0]]
    np.testing.assert_allclose(ranking.scores, 0, atol=1e-20)


@pytest.mark.parametrize(("counts", "message"), [(np.eye(3), "shape"), (-np.eye(24), "negative")])
def test_bad_cooccurrence_is_named(cluster, counts, message):
    with pytest.raises(ValueError, match=f"cooccurrence must .*{message}"):
        ExMLDS3().fit(cluster.X, cluster.Y, cooccurrence=counts)
