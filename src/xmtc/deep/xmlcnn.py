"""This module implements XML-CNN (Liu, Chang, Wu and Yang, 2017).

With its defaults, the class is the network that the paper describes. The authors' code implements a
different one, which slides its filters along the embedding axis. Dropout on the word vectors comes
from that code. `Centring` is our addition: it speeds up training, and the trained network is still
the paper's.

conf/model/xmlcnn.yaml has other values, which score better. The defaults here must not follow it,
because a saved model gets the class's default for each setting that it lacks.
"""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn
from torch.nn import functional as F

from xmtc.deep.datamodule import Batch
from xmtc.deep.network import Network, Sizes
from xmtc.errors import require, require_choice, require_count, require_positive, require_share
from xmtc.layers.centring import Centring
from xmtc.layers.convolution import ChunkedConvolution
from xmtc.layers.dropout import Dropout
from xmtc.layers.label_output import LabelOutput
from xmtc.layers.onednn import Linear
from xmtc.layers.word_filter import WordFilter
from xmtc.layers.word_vectors import WordVectors

_ACTIVATIONS = {"relu": nn.ReLU, "linear": nn.Identity}


class XMLCNN(Network):
    """XML-CNN convolves word vectors, max-pools them in chunks, and adds a hidden bottleneck.

    Args:
        sizes: The dimensions that come from the data. `sizes.dim` must be set.
        widths: The widths of the convolution's windows, in words.
        filters: The number of filters for each width.
        chunks: The number of equal parts of a document that are max-pooled separately. This is
            the paper's dynamic max pooling.
        opening: If given, one more chunk covers this many words at the start of the document.
        hidden: The number of units in the bottleneck. None leaves that layer out.
        activation: The activation of those units, "relu" or "linear".
        sharpness: If given, the inputs of the output layer are scaled to this Euclidean length.
        loss: "bce" (binary cross-entropy) or "softmax".
        dropout: The dropout rate on the inputs of the output layer.
        pooled_dropout: The dropout rate on the pooled responses.
        embedding_dropout: The dropout rate on the word vectors.
        word_dropout: The share of the words that training leaves out, after a document's first 12.
        unknown_words: "keep" gives the words outside the vocabulary one shared vector, and "remove"
            takes them out of the text.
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
        opening: int | None = None,
        hidden: int | None = 512,
        activation: str = "relu",
        sharpness: float | None = None,
        loss: str = "bce",
        dropout: float = 0.5,
        pooled_dropout: float = 0.0,
        embedding_dropout: float = 0.25,
        word_dropout: float = 0.0,
        unknown_words: str = "keep",
        fast: bool = True,
        **training: Any,
    ) -> None:
        super().__init__(**training)
        dim = sizes.dim or 0
        require(dim, "a word CNN needs word vectors: list embeddings under model.uses")
        require_choice("model.activation", activation, _ACTIVATIONS)
        require_share("model.dropout", dropout)
        require_share("model.pooled_dropout", pooled_dropout)
        self.filter = WordFilter(sizes.n_words, unknown_words, word_dropout)
        self.words = WordVectors(sizes.n_words, dim, embedding_dropout)
        self.convolution = ChunkedConvolution(dim, widths, filters, chunks, fast, opening)
        n_pooled = self.convolution.n_outputs
        # Saved models have their weights under these names.
        layers: dict[str, nn.Module] = {"0": Centring(n_pooled)}
        if pooled_dropout:
            layers["dropout"] = Dropout(pooled_dropout)
        if hidden is not None:
            require_count("model.hidden", hidden)
            units = _ACTIVATIONS[activation]()
            layers |= {"1": Linear(n_pooled, hidden), "2": units, "3": Centring(hidden)}
        self.bottleneck = nn.Sequential(OrderedDict(layers))
        self.sharpness, self.dropout = sharpness, Dropout(dropout)
        self.output = LabelOutput(hidden or n_pooled, sizes.n_labels, loss)
        if sharpness is not None:
            require_positive("model.sharpness", sharpness)
            nn.init.zeros_(self.output.linear.weight)  # Sharpness would magnify random weights.

    def forward(self, batch: Batch) -> Tensor:
        """Return the bottleneck's outputs for the batch, or without one the pooled responses."""
        tokens, offsets = self.filter(batch.tokens, batch.offsets)
        vectors, index = self.words(tokens)  # (distinct words, dim)
        pooled = self.convolution(vectors, index, offsets)  # (documents, chunks x filters)
        features = self.bottleneck(pooled)  # (documents, hidden)
        return self.dropout(self.sharpness * F.normalize(features) if self.sharpness else features)

    def token_bytes(self) -> int:
        """Count the copies of a token's vector and of its responses, and their gradients."""
        n_responses = self.convolution.bias.numel()
        return 4 * (3 * self.words.weight.shape[1] + 6 * n_responses)
