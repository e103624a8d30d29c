"""These kernels pool each label's values over a document's tokens, by a softmax of its scores.

They work on a strip of labels at a time, so the weights of the softmax are never stored.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor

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
    if keys is states:
        keys = states = with_round_rows(keys)
    else:
        keys, states = with_round_rows(keys), with_round_rows(states)
    size = WIDTH * max(_BLOCK_FLOATS // WIDTH // max(len(keys), 1), 4)
    if len(queries) <= size:
        return _attend_block(keys, states, offsets, queries, weights)
    blocks = zip(queries.split(size), weights.split(size), strict=True)
    return torch.cat([_attend_block(keys, states, offsets, *block) for block in blocks], dim=1)


def _attend_block(
    keys: Tensor, states: Tensor, offsets: Tensor, queries: Tensor, weights: Tensor
) -> Tensor:
    """Multiply the tokens with a block of labels, in one product if the keys are the states."""
    n_labels = len(queries)
    sides = [
        [rows, rows.new_zeros(-n_labels % WIDTH, rows.shape[1])] for rows in (queries, weights)
    ]
    if keys is states:
        products = linear(keys, torch.cat(sides[0] + sides[1]))
    else:
        products = torch.cat(list(map(linear, (keys, states), map(torch.cat, sides))), dim=1)
    return _Pool.apply(products, offsets.numpy())[:, :n_labels]


class _Pool(torch.autograd.Function):
    """This function's backward pass writes the gradient over its input.

    Each token's row has the labels' scores, and then their values. Any rows after the last
    document's must be zero, which is their gradient too.
    """

    @staticmethod
    def forward(ctx: Any, products: Tensor, offsets: np.ndarray) -> Tensor:
        ctx.arrays = products.detach().numpy(), offsets
        ctx.sums = empty(3, len(offsets) - 1, products.shape[1] // 2)
        _pool(*ctx.arrays, *ctx.sums)
        return torch.from_numpy(ctx.sums[0].copy())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        products, offsets = vars(ctx).pop("arrays")
        pooled, highest, totals = ctx.sums
        _unpool(products, offsets, pooled, highest, totals, gradient.contiguous().numpy())
        return torch.from_numpy(products), None


@kernel(parallel=True)
def _pool(
    products: np.ndarray,  # (tokens, 2 * labels)
    offsets: np.ndarray,
    pooled: np.ndarray,  # out: (documents, labels), as are the next two
    highest: np.ndarray,  # out: the highest score
    totals: np.ndarray,  # out: the sum of e ** (score - highest)
) -> None:
    n_labels = pooled.shape[1]
    for document in prange(len(pooled)):
        start, end = offsets[document], offsets[document + 1]
        for column in range(0, n_labels, WIDTH):
            top, total, mixed = filled(-np.inf), filled(0), filled(0)
            for token in range(start, end):
                score = load(products, token, column)
                top = if_above(score, top, score, top)
            for token in range(start, end):
                weight = exp(load(products, token, column) - top)
                total, mixed = (
                    total + weight,
                    mixed + weight * load(products, token, n_labels + column),
                )
            store(pooled, document, column, mixed / if_above(total, 0, total, 1))
            store(highest, document, column, top)
            store(totals, document, column, total)


@kernel(parallel=True)
def _unpool(
    products: np.ndarray,
    offsets: np.ndarray,
    pooled: np.ndarray,
    highest: np.ndarray,
    totals: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Replace the scores and the values by their gradients, given that of `pooled`."""
    n_labels = pooled.shape[1]
    for document in prange(len(pooled)):
        for column in range(0, n_labels, WIDTH):
            mean, top = load(pooled, document, column), load(highest, document, column)
            scale = load(gradient, document, column) / load(totals, document, column)
            for token in range(offsets[document], offsets[document + 1]):
                d_value = scale * exp(load(products, token, column) - top)
                value = load(products, token, n_labels + column)
                store(products, token, column, d_value * (value - mean))
                store(products, token, n_labels + column, d_value)
