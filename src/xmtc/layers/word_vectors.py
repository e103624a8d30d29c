"""Trainable word vectors."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from xmtc.errors import require_share


class WordVectors(nn.Module):
    """Looks up each distinct word of a batch once. So dropout draws one mask for each of those.

    Attributes:
        sparse: Give a gradient for the batch's rows only. For one process only: NCCL cannot
            reduce such gradients.
    """

    def __init__(self, n_words: int, dim: int, dropout: float) -> None:
        super().__init__()
        require_share("model.embedding_dropout", dropout)
        self.weight = nn.Parameter(torch.zeros(n_words, dim))
        self.dropout = dropout
        self.sparse = False

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Vectors (distinct words, dim), and each token's row among them."""
        words, index = tokens.unique(return_inverse=True)
        vectors = F.embedding(words, self.weight, sparse=self.sparse)
        return _dropout(vectors, self.dropout) if self.training and self.dropout else vectors, index


def _dropout(vectors: Tensor, rate: float) -> Tensor:
    """`F.dropout` with 16 random bits for each number. Drawing them is what takes a CPU longest."""
    bits = torch.empty(vectors.numel() // 4 + 1, dtype=torch.int64, device=vectors.device)
    draws = bits.random_(-(2**63), None).view(torch.int16)[: vectors.numel()]
    is_kept = draws.view(vectors.shape) >= int(rate * 2**16) - 2**15
    return vectors * (is_kept / (1 - rate))
