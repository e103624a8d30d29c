"""This module divides each document's windows into the chunks that are pooled separately."""

import torch
from torch import Tensor
from torch.nn import functional as F


def chunk_bounds(n_windows: Tensor, chunks: int, opening: int | None = None) -> Tensor:
    """Return each chunk's first window and the one after its last, (documents, chunks, 2).

    Of a document's n windows, chunk c covers those from floor(c n / chunks) up to, but not
    including, ceil((c + 1) n / chunks). So no chunk is empty, and a document's chunks do not depend
    on the rest of the batch.

    Args:
        n_windows: The number of windows in each document, which must be at least 1.
        chunks: The number of equal parts.
        opening: If given, one more chunk comes last, and covers this many of the first windows.
    """
    n, chunk = n_windows[:, None], torch.arange(chunks, device=n_windows.device)
    first, end = chunk * n // chunks, -(-(chunk + 1) * n // chunks)
    if opening:
        first, end = F.pad(first, (0, 1)), torch.cat([end, n.clamp(max=opening)], 1)
    return torch.stack([first, end], 2)
