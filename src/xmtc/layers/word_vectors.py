"""This module holds a network's table of trainable word vectors."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from xmtc.errors import require_share
from xmtc.layers.dropout import Dropout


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
        self.dropout = Dropout(dropout)
        self.sparse = False

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Return the vectors of the distinct words, and each token's index among those vectors.

        Args:
            tokens: The word ids, (tokens,). Token t has the vector `vectors[index[t]]`.
        """
        words, index = tokens.unique(return_inverse=True)
        vectors = F.embedding(words, self.weight, sparse=self.sparse)
        return self.dropout(vectors), index
