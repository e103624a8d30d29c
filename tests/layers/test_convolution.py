import numpy as np
import pytest
import torch
from torch.nn import functional as F

from xmtc.layers import onednn
from xmtc.layers.convolution import ChunkedConvolution
from xmtc.layers.onednn import linear
from xmtc.layers.word_vectors import WordVectors

pytestmark = pytest.mark.usefixtures("all_threads")

LENGTHS = [0, 1, 2, 7, 8, 9, 40, 0, 133]


def setting(widths, chunks, lengths=LENGTHS, filters=5, dim=11):
    torch.manual_seed(0)
    layer = ChunkedConvolution(dim, widths, filters, chunks)
    layer.bias.data.normal_()
    vectors = torch.randn(30, dim, requires_grad=True)
    return (
        layer,
        vectors,
        torch.randint(30, (sum(lengths),)),
        torch.tensor(np.cumsum([0, *lengths])),
    )


def outputs_and_gradients(layer, vectors, index, offsets):
    outputs = layer(vectors, index, offsets)
    upstream = torch.linspace(-1, 2, outputs.numel(), device=outputs.device).view_as(outputs)
    gradients = torch.autograd.grad(outputs, [vectors, *layer.parameters()], upstream)
    return [tensor.cpu() for tensor in (outputs, *gradients)]


@pytest.mark.parametrize("chunks", [1, 2, 8])
@pytest.mark.parametrize(("widths", "filters"), [([2, 4, 8], 70), ([1], 1)])
@pytest.mark.parametrize("lengths", [LENGTHS, [0, 0], [3]])
def test_the_fast_convolution_has_the_plain_ones_outputs_and_gradients(
    widths, filters, chunks, lengths
):
    layer, *inputs = setting(widths, chunks, lengths, filters)
    fast = outputs_and_gradients(layer, *inputs)
    layer.fast = False
    torch.testing.assert_close(fast, outputs_and_gradients(layer, *inputs), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("fast", [True, False])
def test_each_document_gets_conv1d_and_adaptive_pooling_of_its_own_words(fast):
    layer, vectors, index, offsets = setting([2, 8], chunks=3)
    layer.fast = fast
    for output, words in zip(layer(vectors, index, offsets), index.split(LENGTHS), strict=True):
        expected = []
        for taps, bias in zip(layer.weight.split([2, 8]), layer.bias, strict=True):
            text = F.pad(vectors[words].T, (0, len(taps) - 1 + (len(words) == 0)))
            feature_map = F.relu(F.conv1d(text, taps.permute(1, 2, 0), bias))
            expected.append(F.adaptive_max_pool1d(feature_map, 3).T)
        torch.testing.assert_close(output, torch.stack(expected, dim=1).flatten())


@pytest.mark.parametrize("fast", [True, False])
def test_the_opening_is_one_more_chunk_of_the_first_windows(fast):
    layer, vectors, index, offsets = setting([1], chunks=2)
    whole = layer(vectors, index, offsets)
    starts = [words[:8] for words in index.split(LENGTHS)]
    layer.chunks = 1
    first = layer(vectors, torch.cat(starts), torch.tensor(np.cumsum([0, *map(len, starts)])))
    layer.chunks, layer.opening, layer.fast = 2, 8, fast
    torch.testing.assert_close(layer(vectors, index, offsets), torch.cat([whole, first], 1))


@pytest.mark.gpu
def test_a_gpu_computes_the_same():
    layer, *inputs = setting([2, 4, 8], chunks=2)
    expected = outputs_and_gradients(layer, *inputs)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        found = outputs_and_gradients(layer.cuda(), *(tensor.cuda() for tensor in inputs))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("n", "n_in", "n_out"), [(9, 33, 17), (1, 5, 4), (4, 1, 3), (4, 5, 1), (0, 3, 2)]
)
def test_linear_is_pytorchs(n, n_in, n_out, monkeypatch):
    monkeypatch.setattr(onednn, "_IS_FASTER", onednn._IS_AVAILABLE)
    monkeypatch.setattr(onednn, "_TRAINS_FASTER", True)
    torch.manual_seed(0)
    inputs = [
        torch.randn(shape, requires_grad=True) for shape in [(n, n_in), (n_out, n_in), (n_out,)]
    ]
    ours, theirs = linear(*inputs), F.linear(*inputs)
    torch.testing.assert_close(ours, theirs)
    gradients = (torch.autograd.grad(result.square().sum(), inputs) for result in (ours, theirs))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_embedding_dropout_has_its_rate_and_keeps_the_mean():
    torch.manual_seed(0)
    words = WordVectors(1000, 101, dropout=0.3)
    words.weight.data.fill_(1)
    vectors, index = words(torch.arange(1000).repeat(2))
    assert (vectors == 0).float().mean().item() == pytest.approx(0.3, abs=0.01)
    assert vectors.mean().item() == pytest.approx(1, abs=0.01)
    assert index.tolist() == 2 * list(range(1000))
    assert (words.eval()(index)[0] == 1).all()
