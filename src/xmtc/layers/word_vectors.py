"""This module holds a network's table of trainable word vectors."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from xmtc.errors import require_share


class WordVectors(nn.Module):
    """A `WordVectors` layer is an embedding table that looks up each distinct word of a batch once.

    Dropout therefore draws one mask for each distinct word, which all its occurrences share.

    Args:
        n_words: The number of rows in the table. All of them start at zero.
        dim: The dimension of a vector.
        dropout: The share of the vectors' components that is set to zero in training.

    Attributes:
        sparse: Whether the table gets a sparse gradient, which holds only the batch's rows. This
            works in a single process only, because NCCL cannot reduce sparse gradients.
    """

    def __init__(self, n_words: int, dim: int, dropout: float) -> None:
        super().__init__()
        require_share("model.embedding_dropout", dropout)
        self.weight = nn.Parameter(torch.zeros(n_words, dim))
        self.dropout = dropout
        self.sparse = False

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Return the vectors of the distinct words, and each token's index among those vectors.

        Args:
            tokens: The word ids, (tokens,). Token t has the vector `vectors[index[t]]`.
        """
        words, index = tokens.unique(return_inverse=True)
        vectors = F.embedding(words, self.weight, sparse=self.sparse)
        return _dropout(vectors, self.dropout) if self.training and self.dropout else vectors, index


def _dropout(vectors: Tensor, rate: float) -> Tensor:
    """Apply dropout as `F.dropout` does, but with only 16 random bits for each component.

    On a CPU, drawing the random bits is the slowest part of dropout.
    """
    bits = torch.empty(vectors.numel() // 4 + 1, dtype=torch.int64, device=vectors.device)
    draws = bits.random_(-(2**63), None).view(torch.int16)[: vectors.numel()]
    is_kept = draws.view(vectors.shape) >= int(rate * 2**16) - 2**15
    return vectors * (is_kept / (1 - rate))
