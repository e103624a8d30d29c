"""This module convolves along a document's words and max-pools each chunk of the document."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from xmtc.errors import require, require_count
from xmtc.layers.chunks import chunk_bounds
from xmtc.layers.cpu.convolution import fast_pooled_convolution
from xmtc.layers.groups import count_out


class ChunkedConvolution(nn.Module):
    """This layer applies ReLU filters to the window at each word, and max-pools them in chunks.

    A window that runs past the end of its document sees zero vectors there, and an empty document
    has one window of zeros. `chunk_bounds` says which windows each chunk covers.

    Args:
        dim: The dimension of the word vectors.
        widths: The window widths, in words.
        filters: The number of filters for each width.
        chunks: The number of equal parts of a document that are pooled separately.
        fast: Whether to use the kernels of `cpu.convolution` on a CPU. They give the same result.
        opening: If given, one more chunk covers the windows at this many of the first words.
    """

    def __init__(
        self,
        dim: int,
        widths: Sequence[int],
        filters: int,
        chunks: int,
        fast: bool = True,
        opening: int | None = None,
    ) -> None:
        super().__init__()
        require(isinstance(widths, Sequence) and widths, "write model.widths as a list: [2,4,8]")
        for name, count in [
            ("filters", filters),
            ("chunks", chunks),
            *(("widths", w) for w in widths),
        ]:
            require_count(f"model.{name}", count)
        if opening is not None:
            require_count("model.opening", opening)
        self.widths, self.chunks, self.opening, self.fast = list(widths), chunks, opening, fast
        self.n_outputs = (chunks + bool(opening)) * len(widths) * filters
        # One (filters, dim) matrix for each position in a window (a tap), width after width.
        self.weight = nn.Parameter(torch.empty(sum(widths), filters, dim))
        self.bias = nn.Parameter(torch.zeros(len(widths), filters))
        for taps in self.weight.detach().split(self.widths):
            bound = (len(taps) * dim) ** -0.5
            taps.uniform_(-bound, bound)

    def forward(self, vectors: Tensor, index: Tensor, offsets: Tensor) -> Tensor:
        """Return the pooled responses, (documents, chunks x widths x filters).

        Token t has the vector `vectors[index[t]]`. Document d consists of the tokens from
        `offsets[d]` up to `offsets[d + 1]`.
        """
        is_fast = self.fast and vectors.is_cpu and self.weight.dtype == torch.float32
        convolve = fast_pooled_convolution if is_fast else pooled_convolution
        chunks = chunk_bounds(offsets.diff().clamp(min=1), self.chunks, self.opening)
        pooled = convolve(vectors, self.weight, index, offsets, self.widths, chunks)
        return F.relu(pooled + self.bias).flatten(1)  # ReLU commutes with the maximum


def pooled_convolution(
    vectors: Tensor,
    weight: Tensor,
    index: Tensor,
    offsets: Tensor,
    widths: list[int],
    chunks: Tensor,
) -> Tensor:
    """Return each filter's maximum in each chunk, (documents, chunks, widths, filters).

    `chunks` comes from `chunk_bounds`. This version is plain PyTorch and runs on any device. It
    lays the documents end to end, with zeros between them, so that one long document does not make
    the others need padding. The caller adds the bias and the ReLU.
    """
    lengths, gap = offsets.diff(), max(widths)
    document, window = count_out(lengths + gap)  # These have a value for each position.
    text = vectors.new_zeros(len(document) + gap, vectors.shape[1])
    text[: len(document)][window < lengths[document]] = F.embedding(index, vectors)

    maps = [
        F.conv1d(text.T, taps.permute(1, 2, 0)).T[: len(document)] for taps in weight.split(widths)
    ]
    responses = torch.stack(maps, dim=1)  # (positions, widths, filters)
    nothing = responses.new_full((len(lengths) + 1, *responses.shape[1:]), -torch.inf)
    pooled = []
    for start, stop in chunks[document].permute(1, 2, 0):
        # The windows outside the chunk go to an extra row, which is then dropped.
        rows = torch.where((start <= window) & (window < stop), document, len(lengths))
        rows = rows[:, None, None].expand_as(responses)
        pooled.append(nothing.scatter_reduce(0, rows, responses, "amax")[:-1])
    return torch.stack(pooled, dim=1)
