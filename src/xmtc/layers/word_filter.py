"""This module takes words out of a batch's documents before a network reads them."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from xmtc.errors import require_choice, require_share
from xmtc.layers.groups import count_out

# Dropout spares this many words at the start of a document. They are often its title, or the whole
# of a short text, and the labels seldom follow from only a part of those.
_SPARED_WORDS = 12


class WordFilter(nn.Module):
    """A `WordFilter` removes unknown words if asked to, and in training some random words too.

    The words on either side of a removed one become neighbours.

    Args:
        n_words: The number of word ids. The last is that of the unknown word.
        unknown_words: "keep" or "remove".
        dropout: The share of the words that training removes, apart from a document's first 12.
    """

    def __init__(self, n_words: int, unknown_words: str, dropout: float) -> None:
        super().__init__()
        require_choice("model.unknown_words", unknown_words, ("keep", "remove"))
        require_share("model.word_dropout", dropout)
        self.unknown = n_words - 1 if unknown_words == "remove" else None
        self.dropout = dropout

    def forward(self, tokens: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
        """Return the tokens that remain, and the offsets at which their documents start."""
        if self.unknown is not None:
            tokens, offsets = _only(tokens != self.unknown, tokens, offsets)
        if self.training and self.dropout:
            _, positions = count_out(offsets.diff())
            is_spared = positions < _SPARED_WORDS
            is_drawn = torch.rand(len(tokens), device=tokens.device) >= self.dropout
            tokens, offsets = _only(is_spared | is_drawn, tokens, offsets)
        return tokens, offsets


def _only(is_kept: Tensor, tokens: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
    return tokens[is_kept], F.pad(is_kept.cumsum(0), (1, 0))[offsets]
