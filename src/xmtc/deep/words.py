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
        self.dropout = nn.Dropout(dropout)
        self.sparse = False

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Vectors (distinct words, dim), and each token's row among them."""
        words, index = tokens.unique(return_inverse=True)
        return self.dropout(F.embedding(words, self.weight, sparse=self.sparse)), index
