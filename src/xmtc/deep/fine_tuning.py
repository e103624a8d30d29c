"""This module holds what the networks that fine-tune a pretrained encoder share."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import torch
from torch import Tensor

from xmtc.data.documents import Documents
from xmtc.deep.adapter import NetworkMethod
from xmtc.deep.network import Network, Sizes
from xmtc.deep.training.loop import create_trainer
from xmtc.encoders.sentence import SentenceEncoder
from xmtc.errors import require, require_count, require_positive
from xmtc.methods.base import Task
from xmtc.methods.model_files import ModelFiles

if TYPE_CHECKING:
    from xmtc.encoders.backbone import Backbone

_SUBWORDS = 2  # A batch is padded to about this many subword tokens for each word.
_STATE_BYTES = 100  # A layer keeps this many bytes for each number in a token's state.


class EncoderNetwork(Network):
    """An `EncoderNetwork` fine-tunes a pretrained encoder. Its batches have subword tokens.

    Args:
        backbone: The pretrained encoder.
        encoder_lr: Adam's learning rate for the encoder. `lr` is that of the head.
        warmup: The number of steps over which both learning rates rise linearly to their values.
        **training: The settings of `Network`.
    """

    uses = ("trainer", "encoder")
    size_settings = ("batch_size",)
    rate_settings = ("encoder_lr", "lr")

    def __init__(
        self, backbone: "Backbone", encoder_lr: float, warmup: int, **training: Any
    ) -> None:
        super().__init__(**training)
        require_positive("model.encoder_lr", encoder_lr)
        require_count("model.warmup", warmup)
        self.backbone, self.encoder_lr, self.warmup = backbone, encoder_lr, warmup

    def activation_bytes(self, tokens: float) -> int:
        """Count the states of every layer, which the backward pass needs."""
        subwords = min(_SUBWORDS * tokens, self.max_tokens or self.backbone.max_tokens)
        return super().activation_bytes(tokens) + self._state_bytes(self.batch_size * subwords)

    def configure_optimizers(self) -> Any:
        """Return Adam, with a separate learning rate for the encoder, and the warm-up schedule."""
        groups = [
            {"params": list(self.output.parameters())},
            {"params": list(self.backbone.parameters()), "lr": self.encoder_lr},
        ]
        optimiser = self.adam(groups)
        ramp = torch.optim.lr_scheduler.LinearLR(optimiser, 1 / self.warmup, 1, self.warmup)
        return [optimiser], [{"scheduler": ramp, "interval": "step"}]

    def _state_bytes(self, n_tokens: float) -> int:
        """Return the memory that the encoder's backward pass needs for so many tokens."""
        return int(_STATE_BYTES * n_tokens * self.backbone.state_size)


class FineTuningMethod(NetworkMethod, of=EncoderNetwork):
    """This adapter gives a network a pretrained encoder, and that encoder's subword tokens.

    The fine-tuned encoder is saved as a model of its own, apart from the network's other weights.
    """

    network: EncoderNetwork
    _backbone: "Backbone"  # The network that is created next takes this over.

    @property
    def needs_encoder(self) -> bool:
        return True

    def check(self, task: Task) -> None:
        super().check(task)
        precision = create_trainer(task).precision
        require(
            precision == "32-true" or precision.endswith("mixed"),
            f"an encoder's weights keep 32 bits, so trainer.precision={precision} does not apply; "
            "take 32-true, bf16-mixed or 16-mixed",
        )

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
        self._backbone = encoder_of(task).backbone.copy("meta")
        return super()._outline(task, n_labels)

    def _start(self, task: Task) -> None:
        self._backbone = encoder_of(task).backbone.copy("cpu")
        super()._start(task)

    def _tokenised(self, documents: Documents) -> Documents:
        assert documents.texts is not None
        return replace(documents, tokens=self.network.backbone.tokenise(documents.texts))


def encoder_of(task: Task) -> SentenceEncoder:
    """Return the task's pretrained encoder, as it reads a text before any fine-tuning."""
    assert task.sentence_encoder is not None
    return task.sentence_encoder.for_fine_tuning()
