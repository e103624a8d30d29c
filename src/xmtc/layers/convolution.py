"""This module convolves along a document's words and max-pools each chunk of the document."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from xmtc.errors import require, require_count
from xmtc.layers.convolution_cpu import fast_pooled_convolution


class ChunkedConvolution(nn.Module):
    """This layer applies ReLU filters to the window at each word, and max-pools them in chunks.

    A window that runs past the end of its document sees zero vectors there, and an empty document
    has one window of zeros. Of a document's n windows, chunk c covers those from
    floor(c n / chunks) up to, but not including, ceil((c + 1) n / chunks). So no chunk is empty,
    and a document's output does not depend on the rest of the batch.

    Args:
        dim: The dimension of the word vectors.
        widths: The window widths, in words.
        filters: The number of filters for each width.
        chunks: The number of equal parts of a document that are pooled separately.
        fast: Whether to use the kernels of `convolution_cpu` on a CPU. They give the same result.
    """

    def __init__(
        self, dim: int, widths: Sequence[int], filters: int, chunks: int, fast: bool = True
    ) -> None:
        super().__init__()
        require(isinstance(widths, Sequence) and widths, "write model.widths as a list: [2,4,8]")
        for name, count in [
            ("filters", filters),
            ("chunks", chunks),
            *(("widths", w) for w in widths),
        ]:
            require_count(f"model.{name}", count)
        self.widths, self.chunks, self.fast = list(widths), chunks, fast
        self.n_outputs = chunks * len(widths) * filters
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
        pooled = convolve(vectors, self.weight, index, offsets, self.widths, self.chunks)
        return F.relu(pooled + self.bias).flatten(1)  # ReLU commutes with the maximum


def pooled_convolution(
    vectors: Tensor, weight: Tensor, index: Tensor, offsets: Tensor, widths: list[int], chunks: int
) -> Tensor:
    """Return each filter's maximum in each chunk, (documents, chunks, widths, filters).

    This version is plain PyTorch and runs on any device. The caller adds the bias and the ReLU.
    """
    lengths = offsets.diff()
    n_windows = lengths.clamp(min=1)
    longest = int(n_windows.max())
    positions = torch.arange(longest + max(widths) - 1, device=vectors.device)
    padded = vectors.new_zeros(len(lengths), len(positions), vectors.shape[1])
    padded[positions < lengths[:, None]] = F.embedding(index, vectors)
    padded = padded.transpose(1, 2)  # (documents, dim, positions)

    maps = [F.conv1d(padded, taps.permute(1, 2, 0))[..., :longest] for taps in weight.split(widths)]
    stacked = torch.stack(maps, dim=1)  # (documents, widths, filters, windows)
    pooled = []
    for chunk in range(chunks):
        start, stop = chunk * n_windows // chunks, -(-(chunk + 1) * n_windows // chunks)
        outside = (positions[:longest] < start[:, None]) | (positions[:longest] >= stop[:, None])
        pooled.append(stacked.masked_fill(outside[:, None, None], -torch.inf).max(dim=-1).values)
    return torch.stack(pooled, dim=1)
