import pytest
import torch

from xmtc.layers.dropout import Dropout


def masks(rate, n_masks, seed=0):
    torch.manual_seed(seed)
    return torch.stack([Dropout(rate)(torch.ones(200, 512)) for _ in range(n_masks)])


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_it_drops_its_share_and_scales_the_rest(rate):
    [mask] = masks(rate, 1)
    assert mask.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    assert (mask == 0).float().mean().item() == pytest.approx(rate, abs=0.005)


def test_values_are_dropped_independently():
    signs = masks(0.5, 8) - 1
    neighbours = [(dim, lag) for dim in (0, 1, 2) for lag in (1, 2, 4)]
    for dim, lag in neighbours:
        assert (signs * signs.roll(lag, dim)).mean((1, 2)).abs().max() < 0.015
    assert signs.mean(1).std().item() == pytest.approx(200**-0.5, rel=0.05)
    assert signs.mean(2).std().item() == pytest.approx(512**-0.5, rel=0.05)


def test_the_seed_decides_the_masks():
    assert torch.equal(masks(0.5, 2), masks(0.5, 2))
    assert not torch.equal(masks(0.5, 1), masks(0.5, 1, seed=1))


def test_the_gradient_has_the_mask_of_the_values():
    torch.manual_seed(0)
    inputs = torch.ones(7, 9, requires_grad=True)
    outputs = Dropout(0.5)(inputs.T)
    outputs.sum().backward()
    assert torch.equal(inputs.grad.T, outputs)
