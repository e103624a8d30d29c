import numpy as np
import pytest
import torch

from xmtc.layers.cpu.regions import fast_mean_of_regions
from xmtc.layers.regions import find_regions, pooled_regions

pytestmark = pytest.mark.usefixtures("all_threads")


@pytest.mark.parametrize(("size", "stride", "chunks"), [(20, 4, 1), (4, 2, 3), (2, 5, 10)])
@pytest.mark.parametrize(("lengths", "units"), [([0, 1, 7, 133, 0, 40], 150), ([0, 0], 1)])
def test_the_fast_mean_has_the_plain_ones_outputs_and_gradients(
    lengths, units, size, stride, chunks
):
    torch.manual_seed(0)
    vectors, bias = (torch.randn(shape, requires_grad=True) for shape in [(30, units), (units,)])
    index, offsets = torch.randint(30, (sum(lengths),)), torch.tensor(np.cumsum([0, *lengths]))
    regions = find_regions(index, index != 29, offsets, size, stride, chunks)
    upstream = torch.randn(len(lengths) * chunks, units)

    def with_gradients(pooled):
        return [pooled, *torch.autograd.grad(pooled, [vectors, bias], upstream)]

    fast = with_gradients(fast_mean_of_regions(vectors, bias, index, offsets, regions))
    plain = with_gradients(pooled_regions(vectors, bias, index, regions, "mean"))
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=1e-4)
