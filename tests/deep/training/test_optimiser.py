import pytest
import torch
from torch.nn import functional as F

from xmtc.deep.training.optimiser import LazyAdam, clip_gradients
from xmtc.layers.label_output import LabelOutput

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


def train_output(create, n_batches=1, n_in_closure=1, penalty=0.0, clip=None):
    """Return an output layer's weights after three steps, and whether the last had a gradient."""
    torch.manual_seed(0)
    output = LabelOutput(70, 301, "bce")
    optimiser, weight = create(output.parameters()), output.linear.weight

    def backward_passes(count):
        for _ in range(count):
            target = (torch.rand(9, 301) < 0.01).float().to_sparse()
            loss = output.loss(torch.randn(9, 70), target, torch.arange(9))
            (loss + penalty * weight.square().sum() if penalty else loss).backward()

    def closure():
        backward_passes(n_in_closure)
        if clip:
            clip_gradients(output.parameters(), clip, by_value=False)

    for _ in range(3):
        optimiser.zero_grad()
        backward_passes(n_batches - n_in_closure)
        optimiser.step(closure)
    return [*output.parameters(), optimiser.state[weight]], weight.grad is not None


@pytest.mark.parametrize(
    ("how", "group"),
    [
        ({}, {}),
        ({"n_batches": 2}, {}),
        ({"n_batches": 2, "n_in_closure": 2}, {}),
        ({"penalty": 0.1}, {}),
        ({"clip": 0.5}, {}),
        ({}, {"weight_decay": 0.1}),
    ],
)
def test_the_output_layer_gets_adams_step_and_a_gradient_only_where_one_is_needed(how, group):
    group = {**group, "lr": 0.01, "eps": 1e-3}
    ours, has_gradient = train_output(lambda p: LazyAdam([{"params": p, **group}], lr=1), **how)
    theirs, _ = train_output(lambda p: torch.optim.Adam(p, **group), **how)
    torch.testing.assert_close(ours, theirs)
    assert has_gradient == bool(how or "weight_decay" in group)
