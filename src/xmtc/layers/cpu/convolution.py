"""This module computes `pooled_convolution` on a CPU, with a fraction of the work.

1. A window's response is a sum of projections, one for each of its words. So each distinct word of
   the batch is projected once, and a window only gathers and adds. Padding is never computed.
2. Each chunk's maximum is taken in the same pass, so no feature map is stored.
3. Only a window that wins a maximum has a gradient, so the projections' gradient is sparse, and the
   cost of the backward pass does not grow with the length of the documents.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.nn import functional as F

from xmtc.layers.cpu.panels import empty, padded
from xmtc.layers.cpu.sparse import Sparse, sparse_product, transposed
from xmtc.layers.cpu.strips import WIDTH, filled, if_above, load, store
from xmtc.layers.cpu.tasks import queue, take
from xmtc.layers.cpu.workspace import workspace
from xmtc.layers.onednn import product_into
from xmtc_baselines.jit import kernel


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
        n_filters, rows = weight.shape[1], weight.flatten(0, 1)
        if n_filters % WIDTH:  # A tap's last strip runs on into the next tap, or into these zeros.
            rows = F.pad(rows, (0, 0, 0, -n_filters % WIDTH))
        room = workspace(len(vectors), len(rows))
        projected = product_into(room, vectors, rows).float().contiguous().numpy()
        pooled, winners = empty(2, *chunks.shape[:2], len(taps) - 1, padded(n_filters))
        _pool(projected, n_filters, index, offsets, taps, chunks, pooled, winners)
        ctx.save_for_backward(vectors, weight)
        ctx.layout = winners, index, offsets, taps
        return torch.from_numpy(pooled[..., :n_filters])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        vectors, weight = ctx.saved_tensors
        rows = weight.flatten(0, 1)
        d_projected = _unpool(gradient.contiguous().numpy(), *ctx.layout)
        d_vectors = sparse_product(transposed(d_projected, len(vectors)), rows)
        d_weight = sparse_product(d_projected, vectors).unflatten(0, weight.shape[:2])
        return d_vectors, d_weight, None, None, None, None


@kernel(parallel=True)
def _pool(
    projected: np.ndarray,  # (words, taps x filters)
    n_filters: int,
    index: np.ndarray,
    offsets: np.ndarray,
    taps: np.ndarray,
    chunks: np.ndarray,  # (documents, chunks, 2)
    pooled: np.ndarray,  # out: (documents, chunks, widths, padded filters)
    winners: np.ndarray,  # out: the position in its document at which each winning window starts
) -> None:
    """Write each chunk's largest response to `pooled`, and the window that gave it to `winners`."""
    n_documents, n_chunks, n_widths, _ = pooled.shape
    tasks = queue(n_documents)
    for _ in prange(n_documents):
        for document in take(tasks):
            words = index[offsets[document] : offsets[document + 1]]
            for width in range(n_widths):
                n_taps = taps[width + 1] - taps[width]
                for first in range(0, n_filters, WIDTH):
                    column = taps[width] * n_filters + first
                    for chunk in range(n_chunks):
                        start, stop = chunks[document, chunk, 0], chunks[document, chunk, 1]
                        best, winner = filled(-np.inf), filled(start)
                        for window in range(start, stop):
                            response = filled(0)
                            for step in range(min(n_taps, len(words) - window)):
                                word = words[window + step]
                                response = response + load(
                                    projected, word, column + step * n_filters
                                )
                            winner = if_above(response, best, window, winner)
                            best = if_above(response, best, response, best)
                        store(pooled[document, chunk], width, first, best)
                        store(winners[document, chunk], width, first, winner)


@kernel()
def _unpool(
    gradient: np.ndarray,  # (documents, chunks, widths, filters)
    winners: np.ndarray,
    index: np.ndarray,
    offsets: np.ndarray,
    taps: np.ndarray,
) -> Sparse:
    """Return the projections' gradient, (taps x filters, words)."""
    n_documents, n_chunks, n_widths, n_filters = gradient.shape
    n_rows, n_maxima = taps[-1] * n_filters, n_documents * n_chunks
    values, words = np.empty(n_rows * n_maxima, np.float32), np.empty(n_rows * n_maxima, np.uint32)
    indptr, n = np.zeros(n_rows + 1, np.uint64), np.uint64(0)
    # These list each filter's maxima that have a gradient, with the tokens that their windows see.
    slopes = np.empty((n_filters, n_maxima), np.float32)
    spans = np.empty((n_filters, n_maxima, 2), np.uint32)
    for width in range(n_widths):
        counts = np.zeros(n_filters, np.uint32)
        for f in range(n_filters):
            for document in range(n_documents):
                for chunk in range(n_chunks):
                    slopes[f, counts[f]] = slope = gradient[document, chunk, width, f]
                    spans[f, counts[f], 0] = offsets[document] + winners[document, chunk, width, f]
                    spans[f, counts[f], 1] = offsets[document + 1]
                    counts[f] += slope != 0  # The next maximum overwrites one without a gradient.
        for step in range(taps[width + 1] - taps[width]):
            for f in range(n_filters):
                for maximum in range(counts[f]):
                    token = spans[f, maximum, 0] + step
                    if token < spans[f, maximum, 1]:
                        values[n], words[n] = slopes[f, maximum], index[np.uint64(token)]
                        n += np.uint64(1)
                indptr[(taps[width] + step) * n_filters + f + 1] = n
    return Sparse(indptr, words[:n], values[:n])
