"""This module implements Bow-CNN (Johnson and Zhang, 2015).

The regions and the pooling follow the authors' script for RCV1. We train with Adam, whereas that
script uses SGD with momentum. `Centring` is our addition, as in XML-CNN.

conf/model/bowcnn.yaml has other values, chosen on validation. The defaults here must not follow it,
because a saved model gets the class's default for each setting that it lacks.
"""

from typing import Any

import torch
from torch import Tensor, nn

from xmtc.deep.datamodule import Batch
from xmtc.deep.network import Network, Sizes
from xmtc.errors import require_choice, require_count, require_share
from xmtc.layers.centring import Centring
from xmtc.layers.cpu.regions import fast_mean_of_regions
from xmtc.layers.dropout import Dropout
from xmtc.layers.label_output import LabelOutput
from xmtc.layers.regions import find_regions, pooled_regions
from xmtc.layers.word_filter import WordFilter
from xmtc.layers.word_vectors import WordVectors


class BowCNN(Network):
    """Bow-CNN applies ReLU units to the bag of words of each region, and pools them in chunks.

    Args:
        sizes: The dimensions that come from the data.
        units: The number of ReLU units.
        region: The number of consecutive words in a region. Regions overhang both ends of the
            document, so the first one holds only the first word.
        stride: The number of words from the start of one region to the start of the next.
        chunks: The number of equal parts of a document that are pooled separately.
        pooling: "mean" or "max", which is taken over the regions of each chunk.
        loss: "softmax" or "bce" (binary cross-entropy).
        dropout: The dropout rate on the inputs of the output layer.
        word_dropout: The share of the words that training leaves out, after a document's first 12.
        unknown_words: A word outside the vocabulary is in no region's bag. With "keep" it still
            takes up a place in the region, and with "remove" it does not.
        lr: Adam's learning rate for the output layer and the units' biases.
        embedding_lr: Adam's learning rate for the units' weights, which have a row for each word.
        **training: The other settings of `Network`.
    """

    size_settings = ("units", "chunks")

    def __init__(
        self,
        sizes: Sizes,
        *,
        units: int = 1000,
        region: int = 20,
        stride: int = 2,
        chunks: int = 2,
        pooling: str = "mean",
        loss: str = "softmax",
        dropout: float = 0.5,
        word_dropout: float = 0.0,
        unknown_words: str = "keep",
        lr: float = 0.01,
        embedding_lr: float = 0.001,
        **training: Any,
    ) -> None:
        super().__init__(lr=lr, embedding_lr=embedding_lr, **training)
        counts = {"units": units, "region": region, "stride": stride, "chunks": chunks}
        for name, count in counts.items():
            require_count(f"model.{name}", count)
        require_choice("model.pooling", pooling, ("mean", "max"))
        require_share("model.dropout", dropout)
        self.region, self.stride, self.chunks, self.pooling = region, stride, chunks, pooling
        self.filter = WordFilter(sizes.n_words, unknown_words, word_dropout)
        self.words = WordVectors(sizes.n_words, units, dropout=0)
        self.bias = nn.Parameter(torch.zeros(units))
        self.centring, self.dropout = Centring(chunks * units), Dropout(dropout)
        self.output = LabelOutput(chunks * units, sizes.n_labels, loss)
        nn.init.normal_(self.words.weight, std=0.01)

    def forward(self, batch: Batch) -> Tensor:
        """Return the batch's pooled and normalised responses, (documents, chunks x units)."""
        tokens, offsets = self.filter(batch.tokens, batch.offsets)
        vectors, index = self.words(tokens)
        is_known = tokens < len(self.words.weight) - 1
        regions = find_regions(index, is_known, offsets, self.region, self.stride, self.chunks)
        if self.pooling == "mean" and vectors.is_cpu and vectors.dtype == torch.float32:
            pooled = fast_mean_of_regions(vectors, self.bias, index, offsets, regions)
        else:
            pooled = pooled_regions(vectors, self.bias, index, regions, self.pooling)
        pooled = pooled * (1 + pooled.square().sum(1, keepdim=True)).rsqrt()
        return self.dropout(self.centring(pooled.reshape(len(offsets) - 1, -1)))

    def token_bytes(self) -> int:
        """Count a token's share of the regions' responses, and its place in each of its regions."""
        return (3 * 4 * len(self.bias) + 8 * 8 * self.region) // self.stride
