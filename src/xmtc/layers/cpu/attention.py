"""These kernels pool each label's values over a document's tokens, by a softmax of its scores.

They work on a strip of labels at a time, so the weights of the softmax are never stored.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.nn import functional as F

from xmtc.layers.cpu.exponentials import exp
from xmtc.layers.cpu.panels import empty
from xmtc.layers.cpu.strips import WIDTH, filled, if_above, load, store
from xmtc.layers.onednn import linear, with_round_rows
from xmtc_baselines.jit import kernel

_BLOCK_FLOATS = 1 << 21  # The labels come in blocks, whose scores are about so many numbers.


def attend(
    keys: Tensor, states: Tensor, offsets: Tensor, queries: Tensor, weights: Tensor
) -> Tensor:
    """Return each label's attention over each document, times its weights: (documents, labels).

    The weights are applied to the tokens' states first, so the attended vectors are never formed.

    Args:
        keys: The tokens' keys, (tokens, key width).
        states: The tokens' states, (tokens, width).
        offsets: The token at which each document starts, followed by the number of tokens.
        queries: The labels' queries, (labels, key width).
        weights: The labels' output weights, (labels, width).
    """
    keys, states = (
        [with_round_rows(keys)] * 2 if keys is states else map(with_round_rows, (keys, states))
    )
    n_labels, size = len(queries), WIDTH * max(_BLOCK_FLOATS // WIDTH // max(len(keys), 1), 4)
    queries, weights = (F.pad(rows, (0, 0, 0, -n_labels % WIDTH)) for rows in (queries, weights))
    blocks = [
        _Pool.apply(linear(keys, its_queries), linear(states, its_weights), offsets.numpy())
        for its_queries, its_weights in zip(queries.split(size), weights.split(size), strict=True)
    ]
    return torch.cat(blocks, dim=1)[:, :n_labels]


class _Pool(torch.autograd.Function):
    """This function's backward pass writes the gradients over the scores and the values.

    Any rows after the last document's must be zero, which is their gradient too.
    """

    @staticmethod
    def forward(ctx: Any, scores: Tensor, values: Tensor, offsets: np.ndarray) -> Tensor:
        ctx.arrays = scores.detach().numpy(), values.detach().numpy(), offsets
        ctx.sums = empty(3, len(offsets) - 1, scores.shape[1])
        _pool(*ctx.arrays, *ctx.sums)
        return torch.from_numpy(ctx.sums[0].copy())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        scores, values, offsets = vars(ctx).pop("arrays")
        pooled, highest, totals = ctx.sums
        _unpool(scores, values, offsets, pooled, highest, totals, gradient.contiguous().numpy())
        return torch.from_numpy(scores), torch.from_numpy(values), None


@kernel(parallel=True)
def _pool(
    scores: np.ndarray,  # (tokens, labels)
    values: np.ndarray,  # (tokens, labels)
    offsets: np.ndarray,
    pooled: np.ndarray,  # out: (documents, labels), as are the next two
    highest: np.ndarray,  # out: the highest score
    totals: np.ndarray,  # out: the sum of e ** (score - highest)
) -> None:
    for document in prange(len(pooled)):
        start, end = offsets[document], offsets[document + 1]
        for column in range(0, pooled.shape[1], WIDTH):
            top, total, mixed = filled(-np.inf), filled(0), filled(0)
            for token in range(start, end):
                score = load(scores, token, column)
                top = if_above(score, top, score, top)
            for token in range(start, end):
                weight = exp(load(scores, token, column) - top)
                total, mixed = total + weight, mixed + weight * load(values, token, column)
            store(pooled, document, column, mixed / if_above(total, 0, total, 1))
            store(highest, document, column, top)
            store(totals, document, column, total)


@kernel(parallel=True)
def _unpool(
    scores: np.ndarray,
    values: np.ndarray,
    offsets: np.ndarray,
    pooled: np.ndarray,
    highest: np.ndarray,
    totals: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Replace the scores and the values by their gradients, given that of `pooled`."""
    for document in prange(len(pooled)):
        for column in range(0, pooled.shape[1], WIDTH):
            mean, top = load(pooled, document, column), load(highest, document, column)
            scale = load(gradient, document, column) / load(totals, document, column)
            for token in range(offsets[document], offsets[document + 1]):
                d_value = scale * exp(load(scores, token, column) - top)
                store(scores, token, column, d_value * (load(values, token, column) - mean))
                store(values, token, column, d_value)
