"""`pooled_convolution` for CPUs: the same result for a fraction of the work.

1. A window's response is a sum of one projection for each of its words. So each distinct word of
   the batch is projected once, and windows only gather and add. Padding is never computed.
2. Each chunk's maximum is taken in the same pass, so no feature map is stored.
3. Only the winning windows have a gradient, so the backward pass does not grow with the length.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor

from xmtc.layers.onednn import linear
from xmtc_baselines.jit import VECTORISE, kernel

_MAX_SHARES = 8


def fast_pooled_convolution(
    vectors: Tensor, weight: Tensor, index: Tensor, offsets: Tensor, widths: list[int], chunks: int
) -> Tensor:
    taps = np.cumsum([0, *widths])  # width w has the matrices weight[taps[w] : taps[w + 1]]
    return _PooledConvolution.apply(vectors, weight, index.numpy(), offsets.numpy(), taps, chunks)


class _PooledConvolution(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        vectors: Tensor,
        weight: Tensor,
        index: np.ndarray,
        offsets: np.ndarray,
        taps: np.ndarray,
        chunks: int,
    ) -> Tensor:
        projected = linear(vectors, weight.flatten(0, 1)).float().unflatten(1, weight.shape[:2])
        shape = (len(offsets) - 1, chunks, len(taps) - 1, weight.shape[1])
        pooled, winners = torch.empty(shape), np.empty(shape, np.int32)
        _pool(projected.numpy(), index, offsets, taps, pooled.numpy(), winners)
        ctx.save_for_backward(vectors, weight)
        ctx.layout = winners, index, offsets, taps
        return pooled

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        vectors, weight = (tensor.detach().contiguous() for tensor in ctx.saved_tensors)
        # Each thread takes a share of the filters, with a copy of the words' gradient to itself.
        d_vectors = torch.zeros(min(torch.get_num_threads(), _MAX_SHARES), *vectors.shape)
        d_weight = torch.zeros_like(weight)
        arrays = (t.numpy() for t in (gradient.contiguous(), vectors, weight, d_vectors, d_weight))
        _unpool(*arrays, *ctx.layout)
        return d_vectors.sum(0), d_weight, None, None, None, None


@kernel(parallel=True, fastmath=VECTORISE)
def _pool(
    projected: np.ndarray,  # (words, taps, filters)
    index: np.ndarray,
    offsets: np.ndarray,
    taps: np.ndarray,
    pooled: np.ndarray,  # out: (documents, chunks, widths, filters)
    winners: np.ndarray,  # out: where in its document each winning window starts
) -> None:
    n_documents, n_chunks, n_widths, n_filters = pooled.shape
    for document in prange(n_documents):
        words = index[offsets[document] : offsets[document + 1]]
        n_windows = max(len(words), 1)
        response = np.empty(n_filters, np.float32)
        for chunk in range(n_chunks):
            start = chunk * n_windows // n_chunks
            stop = ((chunk + 1) * n_windows + n_chunks - 1) // n_chunks
            for width in range(n_widths):
                best, winner = pooled[document, chunk, width], winners[document, chunk, width]
                for f in range(n_filters):
                    best[f], winner[f] = -np.inf, start
                for window in range(start, stop):
                    for f in range(n_filters):
                        response[f] = 0
                    for place in range(min(taps[width + 1] - taps[width], len(words) - window)):
                        part = projected[words[window + place], taps[width] + place]
                        for f in range(n_filters):
                            response[f] += part[f]
                    for f in range(n_filters):
                        wins = not response[f] <= best[f]  # so that NaN shows
                        best[f] = response[f] if wins else best[f]
                        winner[f] = np.int32(window) if wins else winner[f]


@kernel(parallel=True, fastmath=VECTORISE)
def _unpool(
    gradient: np.ndarray,  # (documents, chunks, widths, filters)
    vectors: np.ndarray,  # (words, dim)
    weight: np.ndarray,  # (taps, filters, dim)
    d_vectors: np.ndarray,  # out: (shares, words, dim)
    d_weight: np.ndarray,  # out
    winners: np.ndarray,
    index: np.ndarray,
    offsets: np.ndarray,
    taps: np.ndarray,
) -> None:
    n_documents, n_chunks, n_widths, n_filters = gradient.shape
    n_shares, _, dim = d_vectors.shape
    for share in prange(n_shares):
        for width in range(n_widths):
            for f in range(share * n_filters // n_shares, (share + 1) * n_filters // n_shares):
                for document in range(n_documents):
                    for chunk in range(n_chunks):
                        slope = gradient[document, chunk, width, f]
                        if slope == 0:
                            continue
                        start = offsets[document] + winners[document, chunk, width, f]
                        n_places = min(taps[width + 1] - taps[width], offsets[document + 1] - start)
                        for place in range(n_places):
                            word, tap = index[start + place], taps[width] + place
                            for d in range(dim):
                                d_weight[tap, f, d] += slope * vectors[word, d]
                            for d in range(dim):
                                d_vectors[share, word, d] += slope * weight[tap, f, d]
