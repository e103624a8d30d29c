"""This module holds the network that fine-tunes a pretrained encoder, and its adapter."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from xmtc.data.documents import Documents
from xmtc.deep.adapter import NetworkMethod
from xmtc.deep.datamodule import Batch
from xmtc.deep.network import Network, Sizes
from xmtc.encoders.sentence import SentenceEncoder
from xmtc.errors import require_count, require_positive, require_share
from xmtc.layers.label_output import LabelOutput
from xmtc.methods.base import Task
from xmtc.methods.model_files import ModelFiles

if TYPE_CHECKING:
    from xmtc.encoders.backbone import Backbone

_SUBWORDS = 2  # A batch is padded to about this many subword tokens for each word.
_STATE_BYTES = 100  # A layer keeps this many bytes for each number in a token's state.


class Transformer(Network):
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

    uses = ("trainer", "encoder")
    size_settings = ("batch_size",)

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
        super().__init__(patience=patience, max_tokens=max_tokens, **training)
        require_positive("model.sharpness", sharpness)
        require_positive("model.encoder_lr", encoder_lr)
        require_share("model.dropout", dropout)
        require_count("model.warmup", warmup)
        self.sharpness, self.encoder_lr, self.warmup = sharpness, encoder_lr, warmup
        self.backbone, self.dropout = backbone.train(), nn.Dropout(dropout)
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

    def activation_bytes(self, tokens: float) -> int:
        """Count the states of every layer, which the backward pass needs."""
        subwords = min(_SUBWORDS * tokens, self.max_tokens or self.backbone.max_tokens)
        states = self.batch_size * subwords * self.backbone.state_size
        return super().activation_bytes(tokens) + int(_STATE_BYTES * states)

    def configure_optimizers(self) -> Any:
        """Return Adam, with a separate learning rate for the encoder, and the warm-up schedule."""
        groups = [
            {"params": list(self.output.parameters())},
            {"params": list(self.backbone.parameters()), "lr": self.encoder_lr},
        ]
        optimiser = self.adam(groups)
        ramp = torch.optim.lr_scheduler.LinearLR(optimiser, 1 / self.warmup, 1, self.warmup)
        return [optimiser], [{"scheduler": ramp, "interval": "step"}]


class FineTuningMethod(NetworkMethod, of=Transformer):
    """This adapter gives a network a pretrained encoder, and that encoder's subword tokens.

    The fine-tuned encoder is saved as a model of its own, apart from the network's other weights.
    """

    network: Transformer
    _backbone: "Backbone"  # The network that is created next takes this over.

    @property
    def needs_encoder(self) -> bool:
        return True

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.network.backbone.save(folder / "encoder")

    def load(self, files: ModelFiles) -> Self:
        with files.on_disk("encoder") as folder:
            self._backbone = SentenceEncoder.load(folder).backbone
        return super().load(files)

    def _create(self, sizes: Sizes) -> Network:
        return self.model_class(sizes, self._backbone, **self.keywords)

    def _saved_apart(self) -> dict[str, Tensor]:
        return self.network.backbone.state_dict(prefix="backbone.")

    def _outline(self, task: Task, n_labels: int) -> Network:
        self._backbone = _encoder(task).backbone.copy("meta")
        return super()._outline(task, n_labels)

    def _start(self, task: Task) -> None:
        self._backbone = _encoder(task).backbone.copy("cpu")
        super()._start(task)
        assert task.train.texts is not None
        vectors = _encoder(task).vectors(task.train.texts)
        sums, mean = task.train.labels.T @ vectors, vectors.mean(axis=0)
        self.network.start_from_centroids(torch.from_numpy(sums), torch.from_numpy(mean))

    def _read(self, documents: Documents) -> Documents:
        assert documents.texts is not None
        return replace(documents, tokens=self.network.backbone.tokenise(documents.texts))


def _encoder(task: Task) -> SentenceEncoder:
    assert task.sentence_encoder is not None
    return task.sentence_encoder.for_fine_tuning()
