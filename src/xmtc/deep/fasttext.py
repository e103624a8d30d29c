"""This module implements FastText (Joulin, Grave, Bojanowski and Mikolov, 2016).

The network is the paper's, except that a bias replaces the original's end-of-line token. We train
with Adam, in batches and on all of a document's labels. The original draws one of the labels and
takes a step of SGD.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from xmtc.deep.datamodule import Batch
from xmtc.deep.network import Network, Sizes
from xmtc.errors import require_count, require_share
from xmtc.layers.dropout import Dropout
from xmtc.layers.label_output import LabelOutput
from xmtc.layers.word_filter import WordFilter
from xmtc.layers.word_vectors import WordVectors

# These define the hash of an n-gram. Saved models depend on them, so they must not change.
_PRIME, _MODULUS = 1_000_003, 2**31 - 1
_DIM = 100


class FastText(Network):
    """FastText averages a document's word vectors, and feeds the mean to the output layer.

    For data that has features but no text, each feature has a vector, and the mean is weighted by
    the features' values.

    Args:
        sizes: The dimensions that come from the data.
        dim: The dimension of the word vectors. None takes that of the job's `embeddings`, or 100
            if the model uses none or the data has no text.
        ngrams: The length of the longest word n-grams that have vectors. 1 means words only.
        buckets: The number of vectors that the n-grams of two or more words are hashed into.
        loss: "softmax" or "bce" (binary cross-entropy).
        dropout: The dropout rate on the mean vector.
        embedding_dropout: The dropout rate on the word vectors.
        unknown_words: "keep" gives the words outside the vocabulary one shared vector, and "remove"
            takes them out of the text.
        lr: Adam's learning rate for the output layer.
        embedding_lr: Adam's learning rate for the word vectors.
        batch_size: The number of documents in a training batch, on each device.
        max_tokens: The number of words that are read from the start of a document. None reads all.
        patience: The number of validations without a better score after which training stops.
        **training: The other settings of `Network`.
    """

    takes_features = True
    size_settings = ("dim", "buckets")

    def __init__(
        self,
        sizes: Sizes,
        *,
        dim: int | None = _DIM,
        ngrams: int = 1,
        buckets: int = 500_000,
        loss: str = "softmax",
        dropout: float = 0.4,
        embedding_dropout: float = 0.0,
        unknown_words: str = "keep",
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
        dim = (sizes.dim or _DIM) if dim is None else dim
        for name, count in {"dim": dim, "ngrams": ngrams, "buckets": buckets}.items():
            require_count(f"model.{name}", count)
        require_share("model.dropout", dropout)
        self.n_words, self.ngrams, self.buckets = sizes.n_words, ngrams, buckets
        self.filter = WordFilter(sizes.n_words, unknown_words, dropout=0)
        n_vectors = sizes.n_words + buckets if ngrams > 1 else sizes.n_words
        self.words = WordVectors(n_vectors, dim, embedding_dropout)
        self.dropout = Dropout(dropout)
        self.output = LabelOutput(dim, sizes.n_labels, loss)
        nn.init.uniform_(self.words.weight, -1 / dim, 1 / dim)
        nn.init.zeros_(self.output.linear.weight)

    def forward(self, batch: Batch) -> Tensor:
        """Return the mean vector of each document in the batch, (documents, dim)."""
        tokens, offsets, weights = batch.tokens, batch.offsets, batch.values
        if weights is None:
            tokens, offsets = self.filter(tokens, offsets)
            if self.ngrams > 1:
                tokens, offsets = self._with_ngrams(tokens, offsets)
        vectors, index = self.words(tokens)
        weights = torch.ones_like(tokens) if weights is None else weights
        weights = weights.to(vectors.dtype)
        sums = F.embedding_bag(index, vectors, offsets[:-1], mode="sum", per_sample_weights=weights)
        totals = torch.segment_reduce(weights.abs(), "sum", offsets=offsets)
        return self.dropout(sums / torch.where(totals > 0, totals, 1)[:, None])

    def token_bytes(self) -> int:
        """Count the indices of a token's n-grams, whose vectors are added up as they are read."""
        return 8 * 8 * self.ngrams

    def _with_ngrams(self, tokens: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
        """Return tokens and offsets in which each word is followed by the n-grams it starts."""
        ends = offsets[1:].repeat_interleave(offsets.diff())  # where each token's document ends
        left = ends - torch.arange(len(tokens), device=tokens.device)
        columns, code = [tokens], tokens
        for ahead in range(1, self.ngrams):
            code = (code * _PRIME + tokens.roll(-ahead)) % _MODULUS
            columns.append(self.n_words + code % self.buckets)
        fits = torch.arange(self.ngrams, device=tokens.device) < left[:, None]
        return torch.stack(columns, 1)[fits], F.pad(fits.sum(1).cumsum(0), (1, 0))[offsets]
