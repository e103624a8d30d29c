"""This module computes `pooled_convolution` on a CPU, with a fraction of the work.

1. A window's response is a sum of projections, one for each of its words. So each distinct word of
   the batch is projected once, and a window only gathers and adds. Padding is never computed.
2. Each chunk's maximum is taken in the same pass, so no feature map is stored.
3. Only a window that wins a maximum has a gradient, so the cost of the backward pass does not grow
   with the length of the documents.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor

from xmtc.layers.onednn import linear
from xmtc_baselines.jit import VECTORISE, kernel

_MAX_SHARES = 8  # It bounds the backward pass's threads, each of which copies a gradient.


def fast_pooled_convolution(
    vectors: Tensor,
    weight: Tensor,
    index: Tensor,
    offsets: Tensor,
    widths: list[int],
    chunks: Tensor,
) -> Tensor:
    """Return the same as `pooled_convolution`, for float32 weights on a CPU."""
    taps = np.cumsum([0, *widths])  # Width number w has weight[taps[w] : taps[w + 1]].
    layout = index.numpy(), offsets.numpy(), taps, chunks.numpy()
    return _PooledConvolution.apply(vectors, weight, *layout)


class _PooledConvolution(torch.autograd.Function):
    """This autograd function convolves and pools. Only the winning windows get a gradient."""

    @staticmethod
    def forward(
        ctx: Any,
        vectors: Tensor,
        weight: Tensor,
        index: np.ndarray,
        offsets: np.ndarray,
        taps: np.ndarray,
        chunks: np.ndarray,
    ) -> Tensor:
        projected = linear(vectors, weight.flatten(0, 1)).float().unflatten(1, weight.shape[:2])
        shape = (*chunks.shape[:2], len(taps) - 1, weight.shape[1])
        pooled, winners = torch.empty(shape), np.empty(shape, np.int32)
        _pool(projected.numpy(), index, offsets, taps, chunks, pooled.numpy(), winners)
        ctx.save_for_backward(vectors, weight)
        ctx.layout = winners, index, offsets, taps
        return pooled

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        vectors, weight = (tensor.detach().contiguous() for tensor in ctx.saved_tensors)
        # Each thread takes a share of the filters. It adds to a private copy of the word vectors'
        # gradient, so that no two threads write to the same memory.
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
    chunks: np.ndarray,  # (documents, chunks, 2)
    pooled: np.ndarray,  # out: (documents, chunks, widths, filters)
    winners: np.ndarray,  # out: the position in its document at which each winning window starts
) -> None:
    """Write each chunk's largest response to `pooled`, and the window that gave it to `winners`."""
    n_documents, n_chunks, n_widths, n_filters = pooled.shape
    for document in prange(n_documents):
        words = index[offsets[document] : offsets[document + 1]]
        response = np.empty(n_filters, np.float32)
        for chunk in range(n_chunks):
            start, stop = chunks[document, chunk, 0], chunks[document, chunk, 1]
            for width in range(n_widths):
                best, winner = pooled[document, chunk, width], winners[document, chunk, width]
                for f in range(n_filters):
                    best[f], winner[f] = -np.inf, start
                for window in range(start, stop):
                    for f in range(n_filters):
                        response[f] = 0
                    for step in range(min(taps[width + 1] - taps[width], len(words) - window)):
                        part = projected[words[window + step], taps[width] + step]
                        for f in range(n_filters):
                            response[f] += part[f]
                    for f in range(n_filters):
                        wins = not response[f] <= best[f]  # Unlike >, this lets a NaN win.
                        best[f] = response[f] if wins else best[f]
                        winner[f] = np.int32(window) if wins else winner[f]


@kernel(parallel=True, fastmath=VECTORISE)
def _unpool(
    gradient: np.ndarray,  # (documents, chunks, widths, filters)
    vectors: np.ndarray,  # (words, dim)
    weight: np.ndarray,  # (taps, filters, dim)
    d_vectors: np.ndarray,  # out: (shares, words, dim)
    d_weight: np.ndarray,  # out: (taps, filters, dim)
    winners: np.ndarray,
    index: np.ndarray,
    offsets: np.ndarray,
    taps: np.ndarray,
) -> None:
    """Add the gradients of the winning windows to `d_vectors` and `d_weight`."""
    n_documents, n_chunks, n_widths, n_filters = gradient.shape
    n_shares, _, dim = d_vectors.shape
    for share in prange(n_shares):
        for width in range(n_widths):
            for f in range(share * n_filters // n_shares, (share + 1) * n_filters // n_shares):
                for document in range(n_documents):
                    for chunk in range(n_chunks):
                        d_pooled = gradient[document, chunk, width, f]
                        if d_pooled == 0:
                            continue
                        start = offsets[document] + winners[document, chunk, width, f]
                        n_words = min(taps[width + 1] - taps[width], offsets[document + 1] - start)
                        for step in range(n_words):
                            word, tap = index[start + step], taps[width] + step
                            for d in range(dim):
                                d_weight[tap, f, d] += d_pooled * vectors[word, d]
                            for d in range(dim):
                                d_vectors[share, word, d] += d_pooled * weight[tap, f, d]
