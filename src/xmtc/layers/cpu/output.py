"""This module holds the two passes of the output layer's loss over all labels.

Each pass reads the weights once. It takes a few labels at a time, and is done with their logits
while those are still in the cache. A strip holds one label's values for several documents.
"""

import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.nn import functional as F

from xmtc.layers.cpu.exponentials import exp, sigmoid, softplus
from xmtc.layers.cpu.panels import TILE, empty, from_panels, multiply, padded, to_panels
from xmtc.layers.cpu.strips import WIDTH, filled, if_above, load, store
from xmtc.layers.cpu.tasks import queue, share, take
from xmtc_baselines.jit import kernel

_FORWARD_LABELS, _BACKWARD_LABELS = 16 * TILE, 8 * TILE  # the number of labels at a time
_MIN_SUMS = 8  # The backward pass has at least this many tasks, each with a sum of its own.


def forward(
    features: Tensor, weight: Tensor, bias: Tensor, softmax: bool
) -> tuple[np.ndarray, Tensor]:
    """Return the logits, as the panels of a matrix (labels, documents), and the terms of the loss.

    The terms are (blocks of labels, documents). Each is the log-sum-exp of the block's logits for a
    softmax, and otherwise the sum of their softplus.
    """
    inputs, n_blocks = to_panels(features.T), -(-len(weight) // _FORWARD_LABELS)
    logits = empty(len(inputs), len(weight), WIDTH)
    shifts, sums = empty(2, n_blocks, padded(len(features)))
    _forward(inputs, weight.detach().numpy(), bias.detach().numpy(), softmax, logits, shifts, sums)
    terms = torch.from_numpy(np.log(sums) + shifts if softmax else sums)
    return logits, terms[:, : len(features)]


def logits_at(logits: np.ndarray, documents: Tensor, labels: Tensor) -> Tensor:
    """Pick the values of some (document, label) pairs from the logits that `forward` returned."""
    return torch.from_numpy(logits)[documents // WIDTH, labels, documents % WIDTH]


def backward(
    logits: np.ndarray, weight: Tensor, scale: Tensor, normaliser: Tensor | None
) -> tuple[Tensor, Tensor]:
    """Return the scaled probabilities, (labels, documents), and their transpose times the weights.

    Args:
        logits: The logits that `forward` returned.
        weight: The layer's weights, (labels, inputs).
        scale: The factor of each document's probabilities, (documents,).
        normaliser: The log-sum-exp of each document's logits for a softmax, and otherwise None.
    """
    n_documents, softmax = len(scale), normaliser is not None
    factors = torch.stack([scale, scale if normaliser is None else normaliser])
    scales, shifts = F.pad(factors, (0, -n_documents % WIDTH))[:, None].numpy()
    n_sums = min(max(torch.get_num_threads(), _MIN_SUMS), len(weight))
    scaled = empty(len(weight), padded(n_documents))
    sums, scratch = (
        empty(n_sums, len(logits), n, WIDTH) for n in (weight.shape[1], _BACKWARD_LABELS)
    )
    _backward(logits, weight.detach().numpy(), softmax, shifts, scales, scratch, scaled, sums)
    return torch.from_numpy(scaled)[:, :n_documents], from_panels(
        sums.sum(0), n_documents
    ).T.contiguous()


@kernel(parallel=True)
def _forward(
    inputs: np.ndarray,  # the panels of (inputs, documents)
    weight: np.ndarray,
    bias: np.ndarray,
    softmax: bool,
    logits: np.ndarray,  # out
    shifts: np.ndarray,  # out: each block's largest logits, (blocks, documents)
    sums: np.ndarray,  # out: each block's sums of exp(logit - shift), or of softplus(logit)
) -> None:
    n_tasks = min(len(sums), 64)
    tasks = queue(n_tasks)
    for _ in prange(n_tasks):
        for task in take(tasks):
            first_block, end_block = share(task, n_tasks, len(sums))
            for block in range(first_block, end_block):
                first, end = block * _FORWARD_LABELS, (block + 1) * _FORWARD_LABELS
                rows, later = weight[first:end], weight[end : end + _FORWARD_LABELS]
                for panel in range(len(inputs)):
                    part, column = logits[panel, first:end], panel * WIDTH
                    multiply(rows, inputs[panel], part, False, (later,), panel, len(inputs))
                    shift, total = filled(-np.inf), filled(0)
                    for row in range(len(part)):
                        logit = load(part, row, 0) + bias[first + row]
                        store(part, row, 0, logit)
                        shift = if_above(logit, shift, logit, shift)
                    for row in range(len(part)):
                        logit = load(part, row, 0)
                        total = total + (exp(logit - shift) if softmax else softplus(logit))
                    store(shifts, block, column, shift)
                    store(sums, block, column, total)


@kernel(parallel=True)
def _backward(
    logits: np.ndarray,
    weight: np.ndarray,
    softmax: bool,
    shifts: np.ndarray,  # (1, documents)
    scales: np.ndarray,  # (1, documents)
    scratch: np.ndarray,
    scaled: np.ndarray,  # out: (labels, documents)
    sums: np.ndarray,  # out: for each task, the panels of weight.T @ scaled over its labels
) -> None:
    tasks = queue(len(sums))
    for _ in prange(len(sums)):
        for task in take(tasks):
            start, stop = share(task, len(sums), len(weight))
            for first in range(start, stop, _BACKWARD_LABELS):
                end = min(first + _BACKWARD_LABELS, stop)
                rows, later = weight[first:end], weight[end : end + _BACKWARD_LABELS]
                for panel in range(len(logits)):
                    part, column = scratch[task, panel, : end - first], panel * WIDTH
                    shift, scale = load(shifts, 0, column), load(scales, 0, column)
                    for label in range(first, end):
                        logit = load(logits[panel], label, 0)
                        strip = scale * (exp(logit - shift) if softmax else sigmoid(logit))
                        store(part, label - first, 0, strip)
                        store(scaled, label, column, strip)
                    total, adds = sums[task, panel], first > start
                    multiply(rows.T, part, total, adds, (later,), panel, len(logits))
