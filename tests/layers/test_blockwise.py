"""These tests compare the loss's kernels for a CPU with PyTorch's loss in 64-bit floats."""

import numba
import pytest
import torch
from torch.nn import functional as F

from xmtc.layers import blockwise

pytestmark = [pytest.mark.usefixtures("all_threads"), pytest.mark.parametrize("softmax", [0, 1])]


def setting(n_documents, n_inputs, n_labels, spread=1.0):
    torch.manual_seed(0)
    shapes = [(n_documents, n_inputs), (n_labels, n_inputs), (n_labels,)]
    features, weight, bias = map(torch.randn, shapes)
    target = (torch.rand(n_documents, n_labels) < 2 / n_labels).float()
    return [features * spread / n_inputs**0.5, weight, bias], target


def with_gradients(loss_of, tensors):
    tensors = [tensor.clone().requires_grad_() for tensor in tensors]
    loss = loss_of(*tensors)
    return [loss, *torch.autograd.grad(loss / 2, tensors)]


def ours(tensors, target, softmax):
    return with_gradients(lambda *t: blockwise.loss(*t, target.to_sparse(), bool(softmax)), tensors)


@pytest.mark.parametrize("spread", [1, 100])
@pytest.mark.parametrize("shape", [(1, 1, 1), (70, 67, 1001), (128, 5, 97)])
def test_the_loss_and_its_gradients_are_exact_to_rounding(shape, spread, softmax):
    tensors, target = setting(*shape, spread)

    def exact(*tensors):
        logits, truth = F.linear(*tensors), target.double()
        if softmax:
            return F.cross_entropy(logits, F.normalize(truth, p=1), reduction="sum")
        return F.binary_cross_entropy_with_logits(logits, truth, reduction="sum")

    expected = with_gradients(exact, [tensor.double() for tensor in tensors])
    for found, wanted in zip(ours(tensors, target, softmax), expected, strict=True):
        assert (found - wanted).norm() <= 1e-6 * spread * wanted.norm() + 1e-6


def test_the_result_does_not_depend_on_which_thread_takes_which_labels(softmax):
    arguments = *setting(70, 67, 1001), softmax
    several = ours(*arguments)
    numba.set_num_threads(1)
    torch.testing.assert_close(ours(*arguments), several, atol=0, rtol=0)


def test_a_weight_that_has_diverged_shows_in_the_loss(softmax):
    tensors, target = setting(9, 4, 200)
    tensors[1][150, 0] = torch.nan
    assert ours(tensors, target, softmax)[0].isnan()
