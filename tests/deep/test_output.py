import pytest
import torch
from torch.nn import functional as F

from xmtc.deep.output import LabelOutput

TARGET = torch.tensor([[1.0, 0, 1, 0], [0, 0, 0, 0], [1, 0, 0, 0]])
DENSE_LOSSES = {
    "bce": lambda logits: F.binary_cross_entropy_with_logits(logits, TARGET, reduction="sum") / 3,
    "softmax": lambda logits: F.cross_entropy(logits, F.normalize(TARGET, p=1)),
}


@pytest.mark.parametrize("loss", DENSE_LOSSES)
def test_the_loss_from_sparse_targets_is_the_dense_one(loss):
    torch.manual_seed(0)
    output, features = LabelOutput(6, 4, loss), 30 * torch.randn(3, 6)
    ours, dense = (
        output.loss(features, TARGET.to_sparse()),
        DENSE_LOSSES[loss](output.linear(features)),
    )
    torch.testing.assert_close(ours, dense)
    torch.testing.assert_close(
        *(torch.autograd.grad(x, [*output.parameters()]) for x in (ours, dense))
    )


def with_logits(logits):
    output = LabelOutput(1, len(logits), "bce")
    output.linear.bias.data = torch.tensor(logits)
    return output


def test_saturated_scores_are_still_ranked_and_ties_go_by_id():
    labels, scores = with_logits([50.0, 60.0, *[0.0] * 200]).top(torch.zeros(1, 1), 4)
    assert (labels.tolist(), scores.tolist()) == ([[1, 0, 2, 3]], [[1, 1, 0.5, 0.5]])


def test_the_prior_is_finite_for_a_label_that_every_document_has():
    output = with_logits([0.0, 0.0])
    output.start_from_prior(torch.tensor([9, 1]), n_documents=9)
    assert output.top(torch.zeros(1, 1), 5)[1].tolist() == [pytest.approx([0.95, 0.15])]
