"""This module applies ReLU units to the bag of words of each region of a text, and pools them.

A region's binary bag-of-words vector is never built. Its product with the weights is the sum of the
vectors of its distinct words. Regions are numbered through the whole batch.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from xmtc.layers.chunks import chunk_bounds
from xmtc.layers.groups import count_out

_MAX = 2  # This is the number of the mode "max" in `torch.embedding_bag`.


class Regions(NamedTuple):
    """`Regions` says which tokens and which chunks each region of a batch belongs with.

    Attributes:
        of_tokens: The first region whose bag each token adds its word to, and the one after the
            last, (tokens, 2). A word that a region has several times is added by the first of them.
        of_chunks: Each chunk's first region and the one after its last, (documents, chunks, 2).
    """

    of_tokens: Tensor
    of_chunks: Tensor


def find_regions(
    index: Tensor, is_known: Tensor, offsets: Tensor, size: int, stride: int, chunks: int
) -> Regions:
    """Cover each document with regions, of which the first holds only its first word.

    Args:
        index: A number for each token's word.
        is_known: Whether each token goes into the bags. The others only take up a place.
        offsets: The position at which each document starts, followed by the number of tokens.
        size: The number of consecutive words in a region.
        stride: The number of words from the start of one region to the start of the next.
        chunks: The number of equal parts of a document.
    """
    counts = -(-(offsets.diff() + size - 1).clamp(min=1) // stride)
    starts = counts.cumsum(0) - counts
    document, position = count_out(offsets.diff())
    first, end = (starts[document] - (-reach // stride) for reach in (position, position + size))

    order = index.argsort(stable=True)
    covered = torch.zeros_like(end)  # the end of the regions of the word's previous occurrence
    covered[order[1:]] = torch.where(index[order].diff() == 0, end[order[:-1]], 0)
    first = torch.where(is_known, torch.maximum(first, covered), end)
    return Regions(
        torch.stack([first, end], 1), chunk_bounds(counts, chunks) + starts[:, None, None]
    )


def pooled_regions(
    vectors: Tensor, bias: Tensor, index: Tensor, regions: Regions, pooling: str
) -> Tensor:
    """Return the "mean" or the "max" of each chunk's responses, (documents x chunks, units).

    Token t has the vector `vectors[index[t]]`. This is plain PyTorch, and runs on any device.
    """
    token, region = _spread(regions.of_tokens)
    region, order = region.sort(stable=True)
    numbers = torch.arange(int(regions.of_chunks[-1, -1, 1]), device=region.device)
    starts = torch.searchsorted(region, numbers)
    responses = F.embedding_bag(index[token[order]], vectors, starts, mode="sum")
    responses = responses.add_(bias).relu_()  # (regions, units)

    bounds = regions.of_chunks.flatten(0, 1)
    sizes = bounds[:, 1] - bounds[:, 0]
    members, firsts = _spread(bounds)[1], sizes.cumsum(0) - sizes
    if pooling == "mean":
        return F.embedding_bag(members, responses, firsts, mode="mean")
    # On a GPU, the gradient of a bag's maximum has no deterministic version, but `gather`'s has.
    *_, winners = torch.embedding_bag(responses.detach(), members, firsts, mode=_MAX)
    return responses.gather(0, winners)


def _spread(bounds: Tensor) -> tuple[Tensor, Tensor]:
    """List every pair of a row of `bounds` and a region from its first up to its end."""
    row, step = count_out(bounds[:, 1] - bounds[:, 0])
    return row, bounds[row, 0] + step
