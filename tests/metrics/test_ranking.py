from math import log, log2

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array, csr_matrix

from xmtc.errors import SettingError
from xmtc.metrics import NDCG, PSNDCG, Coverage, Precision, PSPrecision, Recall, to_target
from xmtc.metrics.f1 import hits
from xmtc.metrics.ranking import _Outcome
from xmtc.metrics.scoring import Scoring
from xmtc_baselines import Ranking, inverse_propensity

# The documents have labels {0, 2}, {1} and none. Their hits are at ranks {1, 3}, {2} and nowhere.
TOP = torch.tensor([[2, 1, 0], [3, 1, -1], [0, 1, 2]])
TARGET = torch.tensor([[1, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0]]).to_sparse()
WEIGHTS = [4.0, 3.0, 2.0, 9.0]
SECOND = 1 / log2(3)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        (Precision(1), 1 / 3),
        (Precision(3), 3 / 9),
        (Precision(5), 3 / 15),
        (Recall(1), (1 / 2) / 3),
        (Recall(2), (1 / 2 + 1) / 3),
        (NDCG(1), 1 / 3),
        (NDCG(3), ((1 + 1 / 2) / (1 + SECOND) + SECOND) / 3),
        (PSPrecision(1, WEIGHTS), 2 / (4 + 3)),
        (PSPrecision(2, WEIGHTS), (2 + 3) / (4 + 2 + 3)),
        (
            PSNDCG(3, WEIGHTS),
            ((2 + 4 / 2) / (1 + SECOND) + 3 * SECOND) / ((4 + 2 * SECOND) / (1 + SECOND) + 3),
        ),
        (Coverage(1, n_labels=4), 1 / 3),
        (Coverage(2, n_labels=4), 2 / 3),
    ],
)
def test_worked_examples_at_once_and_document_by_document(metric, expected):
    assert metric(TOP, TARGET).item() == pytest.approx(expected)
    metric.reset()
    sizes = {name: state.shape for name, state in metric.metric_state.items()}
    for row in range(3):
        metric.update(TOP[row : row + 1], TARGET.to_dense()[row : row + 1].to_sparse())
    assert metric.compute().item() == pytest.approx(expected)
    assert sizes == {name: state.shape for name, state in metric.metric_state.items()}


def test_the_gains_are_each_documents_part():
    top, target = torch.tensor([[0, 1], [1, -1]]), torch.tensor([[1, 1], [1, 0]]).to_sparse()
    assert Precision(2).gains(top, target).tolist() == [2, 0]


def test_ids_outside_the_labels_never_hit_a_neighbouring_document():
    target = torch.tensor([[0, 1], [0, 0], [1, 0]]).to_sparse()
    assert Precision(2)(torch.tensor([[-1, -1], [-1, 2], [-1, -1]]), target) == 0


@pytest.mark.parametrize("ranked_share", [1, 0.6, 0], ids=["full", "padded", "empty"])
def test_numpy_and_torch_find_the_same_hits(ranked_share):
    rng = np.random.default_rng(0)
    dense = rng.random((200, 12)) < 0.2
    assert not dense.any(axis=1).all()  # Some documents have no label.
    top = rng.random(dense.shape).argsort(axis=1)[:, :5]
    top[np.arange(5) >= rng.binomial(5, ranked_share, (200, 1))] = -1
    truth = csr_array(dense.astype(np.float32))
    expected = np.take_along_axis(dense, top, axis=1) & (top >= 0)
    np.testing.assert_array_equal(hits(top, truth), expected)
    np.testing.assert_array_equal(_Outcome(torch.tensor(top), to_target(truth), 5).hits, expected)


def test_a_billion_labels_need_no_dense_row():
    target = to_target(csr_array(([1.0], ([1], [10**9 - 1])), shape=(2, 10**9)))
    assert Precision(1)(torch.tensor([[5], [10**9 - 1]], dtype=torch.int32), target) == 0.5


def test_no_true_label_at_all_scores_zero():
    scores = Scoring(np.ones(3)).score(Ranking.blank(2, 5), csr_array((2, 3)))
    assert set(scores.values()) == {0.0}


def test_inverse_propensity_follows_jain_et_al():
    Y = csr_array(np.tril(np.ones((10, 3)), -7))  # the labels have 3, 2 and 1 documents
    expected = [1 + (log(10) - 1) * 2.5**0.55 * (n + 1.5) ** -0.55 for n in (3, 2, 1)]
    np.testing.assert_allclose(inverse_propensity(Y), expected)


def test_agreement_with_napkinxc():
    reference = pytest.importorskip("napkinxc.metrics")
    rng = np.random.default_rng(0)
    train, truth = (
        csr_matrix(rng.random((300, 40)) < 0.5 / np.arange(1, 41), dtype="f") for _ in "ab"
    )
    assert (truth.getnnz(axis=1) == 0).any()
    top = np.argsort(-truth.toarray() - 3 * rng.random(truth.shape))[:, :5]
    scores = Scoring(inverse_propensity(train)).score(Ranking(top, top), csr_array(truth))

    weights = reference.Jain_et_al_inverse_propensity(train)
    lists = [row.indices.tolist() for row in truth], top.tolist()
    expected = {
        "P": reference.precision_at_k(*lists),
        "R": reference.recall_at_k(*lists),
        "nDCG": reference.ndcg_at_k(*lists),
        "PSP": reference.psprecision_at_k(*lists, weights),
        "PSnDCG": reference.psndcg_at_k(*lists, weights),
        "Coverage": reference.coverage_at_k(*lists),
    }
    assert scores == pytest.approx(
        {f"{n}@{k}": v[k - 1] for n, v in expected.items() for k in (1, 3, 5)}
    )


@pytest.mark.parametrize(
    ("top", "message"), [(TOP[:2], "expected .* got .2, 3."), (TOP.float(), "expected label ids")]
)
def test_wrong_input_says_what_was_expected(top, message):
    with pytest.raises(ValueError, match=message):
        Precision(1).update(top, TARGET)


@pytest.mark.parametrize("options", [{"ks": [0]}, {"ks": 5}, {"ks": []}, {"monitor": "P@2"}])
def test_wrong_settings_are_refused(options):
    with pytest.raises(SettingError, match=r"metrics\."):
        Scoring(np.ones(3), **options)
