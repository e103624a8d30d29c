"""FastText (Joulin, Grave, Bojanowski and Mikolov, 2016).

The network is the paper's, with a bias where that has an end-of-line word. It is trained in batches
by Adam, on all of a document's labels, where the original draws one label and takes a step of SGD.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from xmtc.deep.datamodule import Batch
from xmtc.deep.network import Network, Sizes
from xmtc.errors import require_count, require_share
from xmtc.layers.label_output import LabelOutput
from xmtc.layers.word_vectors import WordVectors

_PRIME, _MODULUS = 1_000_003, 2**31 - 1  # of the n-grams' hash, which saved models depend on


class FastText(Network):
    """The mean of a document's word vectors, and a linear layer to the labels.

    Where the data has features only, the mean is weighted by their values.

    Args:
        ngrams: Runs of up to so many words also have vectors, sharing `buckets` of them by a hash.
    """

    takes_features = True
    size_settings = ("dim", "buckets")

    def __init__(
        self,
        sizes: Sizes,
        *,
        dim: int = 100,
        ngrams: int = 1,
        buckets: int = 500_000,
        loss: str = "softmax",
        dropout: float = 0.4,
        embedding_dropout: float = 0.0,
        lr: float = 0.02,
        embedding_lr: float = 0.03,
        batch_size: int = 256,
        max_tokens: int | None = None,
        patience: int = 3,
        **training: Any,
    ) -> None:
        super().__init__(
            lr=lr,
            embedding_lr=embedding_lr,
            batch_size=batch_size,
            max_tokens=max_tokens,
            patience=patience,
            **training,
        )
        for name, count in {"dim": dim, "ngrams": ngrams, "buckets": buckets}.items():
            require_count(f"model.{name}", count)
        require_share("model.dropout", dropout)
        self.n_words, self.ngrams, self.buckets = sizes.n_words, ngrams, buckets
        self.words = WordVectors(sizes.n_words + buckets * (ngrams > 1), dim, embedding_dropout)
        self.dropout = nn.Dropout(dropout)
        self.output = LabelOutput(dim, sizes.n_labels, loss)
        nn.init.uniform_(self.words.weight, -1 / dim, 1 / dim)
        nn.init.zeros_(self.output.linear.weight)

    def forward(self, batch: Batch) -> Tensor:
        tokens, offsets, weights = batch.tokens, batch.offsets, batch.values
        if weights is None and self.ngrams > 1:
            tokens, offsets = self._with_ngrams(tokens, offsets)
        vectors, index = self.words(tokens)
        weights = torch.ones_like(tokens) if weights is None else weights
        weights = weights.to(vectors.dtype)
        sums = F.embedding_bag(index, vectors, offsets[:-1], mode="sum", per_sample_weights=weights)
        totals = torch.segment_reduce(weights.abs(), "sum", offsets=offsets)
        return self.dropout(sums / torch.where(totals > 0, totals, 1)[:, None])

    def _with_ngrams(self, tokens: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
        """After each word, the n-grams that start with it."""
        left = offsets[1:].repeat_interleave(offsets.diff())  # words to its document's end
        left = left - torch.arange(len(tokens), device=tokens.device)
        columns, code = [tokens], tokens
        for ahead in range(1, self.ngrams):
            code = (code * _PRIME + tokens.roll(-ahead)) % _MODULUS
            columns.append(self.n_words + code % self.buckets)
        fits = torch.arange(self.ngrams, device=tokens.device) < left[:, None]
        return torch.stack(columns, 1)[fits], F.pad(fits.sum(1).cumsum(0), (1, 0))[offsets]
