"""Convolution along words, with the maximum taken in each chunk of the document."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from xmtc.errors import require, require_count
from xmtc.layers.convolution_cpu import fast_pooled_convolution


class ChunkedConvolution(nn.Module):
    """ReLU filters over a window at every word, max-pooled in `chunks` equal parts.

    Windows see zero vectors past a document's end, and an empty document has one window of zeros.
    Chunks divide the document's own n windows, chunk c running from floor(c n / chunks) up to
    ceil((c + 1) n / chunks). So none is empty, and nothing depends on the rest of the batch.

    Args:
        fast: On a CPU, use the kernels of `convolution_cpu`, which compute the same.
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
        # One (filters, dim) matrix for each place in a window, the widths one after another.
        self.weight = nn.Parameter(torch.empty(sum(widths), filters, dim))
        self.bias = nn.Parameter(torch.zeros(len(widths), filters))
        for taps in self.weight.detach().split(self.widths):
            bound = (len(taps) * dim) ** -0.5
            taps.uniform_(-bound, bound)

    def forward(self, vectors: Tensor, index: Tensor, offsets: Tensor) -> Tensor:
        """Token t is `vectors[index[t]]`, and `offsets` divides the tokens into documents."""
        is_fast = self.fast and vectors.is_cpu and self.weight.dtype == torch.float32
        convolve = fast_pooled_convolution if is_fast else pooled_convolution
        pooled = convolve(vectors, self.weight, index, offsets, self.widths, self.chunks)
        return F.relu(pooled + self.bias).flatten(1)  # ReLU commutes with the maximum


def pooled_convolution(
    vectors: Tensor, weight: Tensor, index: Tensor, offsets: Tensor, widths: list[int], chunks: int
) -> Tensor:
    """In plain PyTorch, for any device: (documents, chunks, widths, filters)."""
    lengths = offsets.diff()
    n_windows = lengths.clamp(min=1)
    longest = int(n_windows.max())
    places = torch.arange(longest + max(widths) - 1, device=vectors.device)
    padded = vectors.new_zeros(len(lengths), len(places), vectors.shape[1])
    padded[places < lengths[:, None]] = F.embedding(index, vectors)
    padded = padded.transpose(1, 2)  # (documents, dim, places)

    maps = [F.conv1d(padded, taps.permute(1, 2, 0))[..., :longest] for taps in weight.split(widths)]
    stacked = torch.stack(maps, dim=1)  # (documents, widths, filters, windows)
    pooled = []
    for chunk in range(chunks):
        start, stop = chunk * n_windows // chunks, -(-(chunk + 1) * n_windows // chunks)
        outside = (places[:longest] < start[:, None]) | (places[:longest] >= stop[:, None])
        pooled.append(stacked.masked_fill(outside[:, None, None], -torch.inf).max(dim=-1).values)
    return torch.stack(pooled, dim=1)
