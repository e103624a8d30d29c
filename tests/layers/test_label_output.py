import pytest
import torch
from torch.nn import functional as F

from xmtc.layers import blockwise
from xmtc.layers.label_output import LabelOutput
from xmtc.layers.sampled_loss import SampledLoss

N_LABELS, DOCUMENTS = 23, torch.arange(3)
TARGET = torch.zeros(3, N_LABELS)
TARGET[[0, 0, 0, 2], [0, 5, 22, 0]] = 1
DENSE_LOSSES = {
    "bce": lambda logits: F.binary_cross_entropy_with_logits(logits, TARGET, reduction="sum") / 3,
    "softmax": lambda logits: F.cross_entropy(logits, F.normalize(TARGET, p=1)),
}


@pytest.fixture(params=[1000, 15, 1], ids=["one block", "blocks of 5", "blocks of 1"])
def _blocks(request, monkeypatch):
    monkeypatch.setattr(blockwise, "BLOCK_LOGITS", request.param)


@pytest.fixture(params=DENSE_LOSSES)
def layer(request):
    """Return an output layer, its inputs, and the value and gradients of its dense loss."""
    torch.manual_seed(0)
    output = LabelOutput(6, N_LABELS, request.param)
    features = (3 * torch.randn(3, 6)).requires_grad_()
    return (
        output,
        features,
        with_gradients(DENSE_LOSSES[request.param](output.linear(features)), output, features),
    )


def with_gradients(loss, output, features):
    gradients = torch.autograd.grad(2 * loss, [features, *output.parameters()])
    return [loss.detach(), *(gradient.to_dense() for gradient in gradients)]


def ours(output, features):
    return with_gradients(output.loss(features, TARGET.to_sparse(), DOCUMENTS), output, features)


@pytest.mark.usefixtures("_blocks")
def test_the_blockwise_loss_is_the_dense_one(layer):
    output, features, dense = layer
    torch.testing.assert_close(ours(output, features), dense)


@pytest.mark.usefixtures("_blocks")
def test_the_blockwise_loss_is_near_the_dense_one_in_mixed_precision(layer):
    output, features, dense = layer
    with torch.autocast("cpu", torch.bfloat16):
        loss = output.loss(features, TARGET.to_sparse(), DOCUMENTS)
    torch.testing.assert_close(with_gradients(loss, output, features), dense, rtol=0.03, atol=0.05)


@pytest.mark.usefixtures("_blocks")
def test_the_blockwise_top_k_is_the_dense_one(layer):
    output, features, _ = layer
    logits = output.linear(features).detach()
    best = (logits.softmax(1) if output.is_softmax else logits.sigmoid()).topk(7)
    torch.testing.assert_close(output.top(features, 7), (best.indices, best.values))


def test_a_sample_of_all_labels_gives_the_dense_loss(layer):
    output, features, dense = layer
    output.sampled = SampledLoss(N_LABELS, 2, 3, output.is_softmax, sparse=True)
    torch.testing.assert_close(ours(output, features), dense)
    false = output.linear(features).masked_fill(TARGET > 0, -torch.inf)
    assert output.sampled.hard.tolist() == false.topk(2).indices.tolist()


def test_a_sampled_loss_is_right_on_average(layer):
    output, features, dense = layer
    output.sampled = SampledLoss(6, 2, 3, output.is_softmax, sparse=True)
    draws = [ours(output, features) for _ in range(1000)]
    means = [torch.stack(parts).mean(0) for parts in zip(*draws, strict=True)]
    for mean, exact in zip(means, dense, strict=True):
        assert (mean - exact).norm() < 0.08 * exact.norm()
    assert max(draw[2].any(1).sum() for draw in draws) <= 3 + 3 * 2 + 6  # true, hard and drawn


def with_logits(logits):
    output = LabelOutput(1, len(logits), "bce")
    output.linear.bias.data = torch.tensor(logits)
    return output


@pytest.mark.usefixtures("_blocks")
def test_saturated_scores_are_still_ranked_and_ties_go_by_id():
    labels, scores = with_logits([50.0, 60.0, *[0.0] * 200]).top(torch.zeros(1, 1), 4)
    assert (labels.tolist(), scores.tolist()) == ([[1, 0, 2, 3]], [[1, 1, 0.5, 0.5]])


def test_the_prior_is_finite_for_a_label_that_every_document_has():
    output = with_logits([0.0, 0.0])
    output.start_from_prior(torch.tensor([9, 1]), n_documents=9)
    assert output.top(torch.zeros(1, 1), 5)[1].tolist() == [pytest.approx([0.95, 0.15])]
