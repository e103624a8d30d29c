"""A pretrained encoder, fine-tuned under the output layer."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from xmtc.deep.datamodule import Batch
from xmtc.deep.network import Network, Sizes
from xmtc.encoders.sentence import Backbone
from xmtc.errors import require_count, require_positive, require_share
from xmtc.layers.label_output import LabelOutput


class Transformer(Network):
    """A text's vector has a fixed length, and a label's weights start at its documents' centroid.

    So training begins from a nearest-centroid classifier, and no random layer's errors undo what
    the encoder knows.

    Args:
        sharpness: A label's first logit is this times the cosine of text and centroid.
        encoder_lr: Adam's rate for the encoder; `lr` is that of the output layer.
        warmup: Both rates rise from 0 over so many steps.
    """

    uses = ("trainer", "encoder")
    size_settings = ("batch_size",)

    def __init__(
        self,
        sizes: Sizes,
        backbone: Backbone,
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
        self.output = LabelOutput(backbone.model.config.hidden_size, sizes.n_labels, loss)

    def forward(self, batch: Batch) -> Tensor:
        return self.dropout(self.sharpness * self.backbone(batch.tokens, batch.offsets))

    @torch.no_grad()
    def start_from_centroids(self, sums: Tensor, mean: Tensor) -> None:
        """`sums` adds up each label's documents' vectors, and `mean` is that of all documents."""
        linear = self.output.linear
        linear.weight.copy_(F.normalize(sums, dim=1))
        linear.bias.sub_(self.sharpness * linear.weight @ mean)  # an average text keeps the prior

    def configure_optimizers(self) -> Any:
        groups = [
            {"params": list(self.output.parameters())},
            {"params": list(self.backbone.parameters()), "lr": self.encoder_lr},
        ]
        optimiser = self.adam(groups)
        ramp = torch.optim.lr_scheduler.LinearLR(optimiser, 1 / self.warmup, 1, self.warmup)
        return [optimiser], [{"scheduler": ramp, "interval": "step"}]
