"""This module computes a linear layer's loss and top k, one block of labels at a time.

The gradient of the loss with respect to a logit is the predicted probability minus the target. So
the gradient can be formed in place from sparse targets, and no documents x labels matrix is held
that is much larger than one block, or than the layer's own weights.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from xmtc.layers import factored
from xmtc.layers.cpu import output
from xmtc.layers.cpu.panels import padded
from xmtc.layers.onednn import product

BLOCK_LOGITS = 1 << 22  # the size of a block, as documents x labels


class Shard(NamedTuple):
    """A `Shard` places the weights in a layer whose labels are split among several processes.

    Attributes:
        first: The id of the label that the first row of the weights belongs to.
        join: A collective operation that takes a (documents, columns) tensor from each process, and
            returns all their columns side by side, in the order of the shards' labels.
    """

    first: int
    join: Callable[[Tensor], Tensor]


WHOLE = Shard(0, lambda columns: columns)


def loss(
    features: Tensor,
    weight: Tensor,
    bias: Tensor,
    target: Tensor,
    softmax: bool,
    shard: Shard = WHOLE,
) -> Tensor:
    """Return the cross-entropy over all labels, summed over the documents.

    Args:
        features: The layer's inputs, (documents, inputs).
        weight: The layer's weights, (labels, inputs).
        bias: The layer's biases, (labels,).
        target: The true labels, as a coalesced sparse tensor (documents, labels).
        softmax: True for a softmax over the labels, in which each of a document's n true labels
            has the target 1 / n. False for a binary cross-entropy on each label.
        shard: The part of the layer that `weight` and `bias` are. The shards' losses add up to the
            layer's, and so do their gradients for `features`.
    """
    rows, labels = target.indices()
    n_true = torch.bincount(rows, minlength=len(features))
    values = 1 / n_true[rows] if softmax else torch.ones_like(rows, dtype=torch.float32)
    has_labels, held = n_true > 0, slice(shard.first, shard.first + len(weight))
    (rows, labels), values = _within(held, rows, labels, values)
    function = _FastLoss if _is_fast(features, weight) else _Loss
    return function.apply(features, weight, bias, rows, labels, values, has_labels, softmax, shard)


@torch.no_grad()
def top(
    features: Tensor, weight: Tensor, bias: Tensor, k: int, softmax: bool, shard: Shard = WHOLE
) -> tuple[Tensor, Tensor]:
    """Return the ids and the probabilities of each document's best k labels, best first.

    A layer with fewer than k labels returns them all. Labels are ranked by their logits, because
    saturated sigmoids would tie. Of two labels with equal logits, the lower id comes first. Every
    `shard` of a layer returns the best labels of the whole layer.
    """
    ids, best, normalisers = [], [], []
    for block in _blocks(features, weight):
        logits = _logits(features, weight[block], bias[block])
        values, labels = logits.topk(min(k + 1, logits.shape[1]))
        # `topk` orders ties arbitrarily, so rows with a tie are sorted again by a stable sort.
        tied = (values[:, 1:] == values[:, :-1]).any(1)
        labels[tied] = logits[tied].argsort(descending=True, stable=True)[:, : k + 1]
        ids.append(labels + shard.first + block.start)
        best.append(values)
        if softmax:
            normalisers.append(logits.logsumexp(1))
    labels, logits = _best(torch.cat(ids, 1), torch.cat(best, 1), k)
    labels, logits = _best(shard.join(labels), shard.join(logits), k)
    if softmax:
        return labels, (logits - _normaliser(normalisers, shard)[:, None]).exp()
    return labels, logits.sigmoid()


class _Loss(torch.autograd.Function):
    """This autograd function computes the loss and its gradients block by block.

    To save memory, the backward pass computes the logits again, unless they all fit in one block.
    """

    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Tensor:
        features, weight, bias, rows, labels, values, ctx.has_labels, ctx.softmax, shard = arguments
        terms, true = [], values.new_zeros(())
        for block in _blocks(features, weight):
            logits = _logits(features, weight[block], bias[block])
            terms.append(logits.logsumexp(1) if ctx.softmax else F.softplus(logits).sum(1))
            positions, targets = _within(block, rows, labels, values)
            true = true + (logits[positions] * targets).sum()
        ctx.logits, ctx.dtype = logits if len(terms) == 1 else None, _compute_type(features)
        ctx.save_for_backward(features, weight, bias, rows, labels, values)
        if not ctx.softmax:
            return torch.stack(terms).sum() - true
        ctx.normaliser = _normaliser(terms, shard)
        # A document's targets add up to 1, so the shards together count its normaliser once.
        return (ctx.normaliser[rows] * values).sum() - true

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor) -> tuple[Tensor | None, ...]:
        features, weight, bias, rows, labels, values = ctx.saved_tensors
        inputs, d_features = features.to(ctx.dtype), torch.zeros_like(features, dtype=weight.dtype)
        d_weight, d_bias = torch.empty_like(weight), torch.empty_like(bias)
        scale = d_loss * ctx.has_labels[:, None] if ctx.softmax else d_loss
        for block in _blocks(features, weight):
            block_weight, logits = weight[block].to(ctx.dtype), ctx.logits
            if logits is None:
                logits = _logits(inputs, block_weight, bias[block], ctx.dtype)
            errors = (logits - ctx.normaliser[:, None]).exp_() if ctx.softmax else logits.sigmoid()
            positions, targets = _within(block, rows, labels, values)
            errors[positions] -= targets.to(errors.dtype)
            d_bias[block] = errors.mul_(scale).sum(0)
            errors = errors.to(ctx.dtype)
            d_features += product(errors, block_weight.T)
            if ctx.logits is None:
                d_weight[block] = product(errors.T, inputs.T)
            else:  # There is only one block, so its gradient needs no copying.
                d_weight = product(errors.T, inputs.T)
        return d_features, d_weight, d_bias, None, None, None, None, None, None


class _FastLoss(torch.autograd.Function):
    """This autograd function computes what `_Loss` does, with the kernels for a CPU.

    It keeps all the logits, and offers the weights' gradient to the optimiser as its two factors.
    """

    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Tensor:
        features, weight, bias, rows, labels, values, has_labels, softmax, shard = arguments
        ctx.logits, terms = output.forward(features, weight, bias, softmax)
        ctx.save_for_backward(features, weight, rows, labels, values)
        true = (output.logits_at(ctx.logits, rows, labels) * values).sum()
        if not softmax:
            ctx.normaliser, ctx.counted = None, torch.ones_like(has_labels)
            return terms.sum() - true
        ctx.normaliser, ctx.counted = _normaliser([terms.logsumexp(0)], shard), has_labels
        return (ctx.normaliser[rows] * values).sum() - true

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor) -> tuple[Tensor | None, ...]:
        features, weight, rows, labels, values = ctx.saved_tensors
        errors, d_features = output.backward(
            ctx.logits, weight, d_loss * ctx.counted, ctx.normaliser
        )
        targets = d_loss * values
        errors[labels, rows] -= targets
        d_features.index_add_(0, rows, weight[labels] * targets[:, None], alpha=-1)
        d_weight = None
        if ctx.needs_input_grad[1]:
            d_weight = factored.offer(weight, factored.Factors(errors, features.detach()))
        return d_features, d_weight, errors.sum(1), None, None, None, None, None, None


def _is_fast(features: Tensor, weight: Tensor) -> bool:
    """Tell whether `_FastLoss` applies. Its logits must fit in two blocks, or in `weight`."""
    is_plain = weight.is_cpu and weight.dtype == _compute_type(features) == torch.float32
    n_logits = padded(len(features)) * len(weight)
    return (
        is_plain
        and weight.is_contiguous()
        and 0 < n_logits <= max(2 * BLOCK_LOGITS, weight.numel())
    )


def _best(labels: Tensor, logits: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Return each row's best k labels and their logits. Ties keep their order."""
    logits, order = (part[:, :k] for part in logits.sort(descending=True, stable=True))
    return labels.gather(1, order), logits


def _normaliser(of_blocks: list[Tensor], shard: Shard) -> Tensor:
    """Return the log-sum-exp of each document's logits in the whole layer, from the blocks' own."""
    return shard.join(torch.stack(of_blocks).logsumexp(0)[:, None]).logsumexp(1)


def _blocks(features: Tensor, weight: Tensor) -> Iterator[slice]:
    # A block's gradient is a copy of that many weights. A GPU has no room to spare for it, so there
    # a batch of few documents does not get longer blocks.
    n_rows = max(len(features), 1, 0 if weight.is_cpu else weight.shape[1] // 4)
    size = max(1, BLOCK_LOGITS // n_rows)
    return (slice(start, start + size) for start in range(0, len(weight), size))


def _within(
    block: slice, rows: Tensor, labels: Tensor, values: Tensor
) -> tuple[tuple[Tensor, Tensor], Tensor]:
    """Return the (row, column) positions and the values of the targets that lie in `block`."""
    inside = (labels >= block.start) & (labels < block.stop)
    return (rows[inside], labels[inside] - block.start), values[inside]


def _compute_type(features: Tensor) -> torch.dtype:
    device = features.device.type
    return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else features.dtype


def _logits(
    features: Tensor, weight: Tensor, bias: Tensor, dtype: torch.dtype | None = None
) -> Tensor:
    """Return the logits as floats of at least 32 bits.

    Under 16-bit precision the bias is added afterwards, in 32 bits. It is large beside the product,
    whose digits a 16-bit sum would round away.
    """
    dtype = dtype or _compute_type(features)
    if dtype.itemsize >= 4:
        return product(features, weight, bias)
    return product(features.to(dtype), weight.to(dtype)).float() + bias
