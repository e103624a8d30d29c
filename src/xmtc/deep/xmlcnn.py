"""This module implements XML-CNN (Liu, Chang, Wu and Yang, 2017) as the paper describes it.

The authors' code implements a different network, which slides its filters along the embedding axis.
Dropout on the word vectors comes from that code. The paper mentions neither that dropout nor the
number of chunks. `Centring` is our addition: it speeds up training, and the trained network is
still the paper's.
"""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from xmtc.deep.datamodule import Batch
from xmtc.deep.network import Network, Sizes
from xmtc.errors import require, require_count, require_share
from xmtc.layers.centring import Centring
from xmtc.layers.convolution import ChunkedConvolution
from xmtc.layers.label_output import LabelOutput
from xmtc.layers.onednn import Linear
from xmtc.layers.word_vectors import WordVectors


class XMLCNN(Network):
    """XML-CNN convolves word vectors, max-pools them in chunks, and adds a hidden bottleneck.

    Args:
        sizes: The dimensions that come from the data. `sizes.dim` must be set.
        widths: The widths of the convolution's windows, in words.
        filters: The number of filters for each width.
        chunks: The number of equal parts of a document that are max-pooled separately. This is
            the paper's dynamic max pooling.
        hidden: The number of units in the bottleneck. None leaves that layer out.
        loss: "bce" (binary cross-entropy) or "softmax".
        dropout: The dropout rate on the inputs of the output layer.
        embedding_dropout: The dropout rate on the word vectors.
        fast: Whether to use the fast convolution on a CPU. False uses plain PyTorch, which computes
            the same.
        **training: The settings of `Network`.
    """

    uses = ("trainer", "embeddings")
    size_settings = ("hidden", "filters")

    def __init__(
        self,
        sizes: Sizes,
        *,
        widths: Sequence[int] = (2, 4, 8),
        filters: int = 128,
        chunks: int = 2,
        hidden: int | None = 512,
        loss: str = "bce",
        dropout: float = 0.5,
        embedding_dropout: float = 0.25,
        fast: bool = True,
        **training: Any,
    ) -> None:
        super().__init__(**training)
        require(sizes.dim, "a word CNN needs word vectors: list embeddings under model.uses")
        require_share("model.dropout", dropout)
        self.words = WordVectors(sizes.n_words, sizes.dim or 0, embedding_dropout)
        self.convolution = ChunkedConvolution(sizes.dim or 0, widths, filters, chunks, fast)
        n_pooled = self.convolution.n_outputs
        self.bottleneck = nn.Sequential(Centring(n_pooled))
        if hidden is not None:
            require_count("model.hidden", hidden)
            self.bottleneck.extend([Linear(n_pooled, hidden), nn.ReLU(), Centring(hidden)])
        self.dropout = nn.Dropout(dropout)
        self.output = LabelOutput(hidden or n_pooled, sizes.n_labels, loss)

    def forward(self, batch: Batch) -> Tensor:
        """Return the bottleneck's outputs for the batch, or without one the pooled responses."""
        vectors, index = self.words(batch.tokens)  # (distinct words, dim)
        pooled = self.convolution(vectors, index, batch.offsets)  # (documents, chunks x filters)
        return self.dropout(self.bottleneck(pooled))  # (documents, hidden)
