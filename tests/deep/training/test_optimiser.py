import pytest
import torch
from torch.nn import functional as F

from xmtc.deep.training.optimiser import LazyAdam, clip_gradients

pytestmark = pytest.mark.usefixtures("all_threads")


def parameters():
    torch.manual_seed(0)
    return [torch.randn(shape, requires_grad=True) for shape in [(20, 7), (7,)]]


def backward(table, dense, rows, sparse=True):
    (F.embedding(torch.tensor(rows), table, sparse=sparse) @ dense).square().sum().backward()


def test_it_is_sparse_adam_for_rows_and_adam_for_the_rest():
    ours, theirs = parameters(), parameters()
    references = [torch.optim.SparseAdam(theirs[:1], lr=0.1), torch.optim.Adam(theirs[1:], lr=0.1)]
    for pair, optimisers in [(ours, [LazyAdam(ours, lr=0.1)]), (theirs, references)]:
        for batches in ([[1, 4]], [[4, 9], [2, 4, 4]], [[1]]):  # Step 2 accumulates.
            for rows in batches:
                backward(*pair, rows)
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()
    torch.testing.assert_close(ours, theirs)
    assert (ours[0] != parameters()[0]).any(1).nonzero().ravel().tolist() == [1, 2, 4, 9]


@pytest.mark.parametrize("by_value", [False, True])
def test_clipping_is_pytorchs_on_the_dense_gradients(by_value):
    ours, theirs = parameters(), parameters()
    backward(*ours, [3, 5, 3])
    backward(*theirs, [3, 5, 3], sparse=False)
    clip_gradients(ours, 0.5, by_value)
    (torch.nn.utils.clip_grad_value_ if by_value else torch.nn.utils.clip_grad_norm_)(theirs, 0.5)
    torch.testing.assert_close([p.grad.to_dense() for p in ours], [p.grad for p in theirs])
