"""This module holds the network that fine-tunes a pretrained encoder, and its adapter."""

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from xmtc.deep.datamodule import Batch
from xmtc.deep.fine_tuning import EncoderNetwork, FineTuningMethod, encoder_of
from xmtc.deep.network import Sizes
from xmtc.errors import require_positive, require_share
from xmtc.layers.label_output import LabelOutput
from xmtc.methods.base import Task

if TYPE_CHECKING:
    from xmtc.encoders.backbone import Backbone


class Transformer(EncoderNetwork):
    """A `Transformer` fine-tunes a pretrained encoder together with the output layer.

    The encoder gives each text a vector of unit norm, and each label's weights start at the
    normalised centroid of its documents. So training begins from a nearest-centroid classifier, and
    the errors of a random output layer do not undo what the encoder has learned.

    Args:
        sizes: The dimensions that come from the data.
        backbone: The pretrained encoder. Its vectors have `dim` numbers, or as many as its
            `model`'s hidden states if it has no `dim`.
        loss: "softmax" or "bce" (binary cross-entropy).
        sharpness: The factor that scales a text's vector. Before training, a label's logit is this
            times the cosine of the text and the label's centroid, plus a bias.
        dropout: The dropout rate on the text's vector, besides the dropout inside the encoder.
        encoder_lr: Adam's learning rate for the encoder. `lr` is that of the output layer.
        warmup: The number of steps over which both learning rates rise linearly to their values.
        patience: The number of validations without a better score after which training stops.
        max_tokens: A limit on the subword tokens that are read, in addition to the job's
            `encoder.max_tokens`. With None, only that one applies.
        **training: The other settings of `Network`.
    """

    def __init__(
        self,
        sizes: Sizes,
        backbone: "Backbone",
        *,
        loss: str = "softmax",
        sharpness: float = 16.0,
        dropout: float = 0.0,
        encoder_lr: float = 1e-4,
        warmup: int = 50,
        patience: int = 2,
        max_tokens: int | None = None,
        **training: Any,
    ) -> None:
        training |= {"patience": patience, "max_tokens": max_tokens}
        super().__init__(backbone.train(), encoder_lr, warmup, **training)
        require_positive("model.sharpness", sharpness)
        require_share("model.dropout", dropout)
        self.sharpness, self.dropout = sharpness, nn.Dropout(dropout)
        # A program may give a module of its own that has only the transformer.
        dim = backbone.dim if hasattr(backbone, "dim") else backbone.model.config.hidden_size
        self.output = LabelOutput(dim, sizes.n_labels, loss)

    def forward(self, batch: Batch) -> Tensor:
        """Return the scaled vector of each text in the batch, whose tokens are subword tokens."""
        return self.dropout(self.sharpness * self.backbone(batch.tokens, batch.offsets))

    def start_from_centroids(self, sums: Tensor, mean: Tensor) -> None:
        """Set each label's weights to the normalised centroid of its training documents.

        Args:
            sums: The sum of the vectors of each label's documents, (labels, dim).
            mean: The mean vector of all training documents, (dim,).
        """
        self.output.start_from_centroids(F.normalize(sums, dim=1), self.sharpness * mean)


class TransformerMethod(FineTuningMethod, of=Transformer):
    """This adapter finds the centroids from which the network's output layer starts."""

    network: Transformer

    def _start(self, task: Task) -> None:
        super()._start(task)
        parts = [(part.labels, part.texts) for part in self._training_sets(task) if part.texts]
        vectors = [encoder_of(task).vectors(texts) for _, texts in parts]
        sums = sum(labels.T @ its for (labels, _), its in zip(parts, vectors, strict=True))
        mean = vectors[0].mean(axis=0)
        self.network.start_from_centroids(torch.from_numpy(sums), torch.from_numpy(mean))
