"""The output layer: one logit for each label, learned from sparse targets."""

import torch
from torch import Tensor, nn

from xmtc.errors import require_choice
from xmtc.layers import blockwise
from xmtc.layers.sampled_loss import SampledLoss


class LabelOutput(nn.Module):
    """
    Args:
        loss: "bce" decides on each label apart. "softmax" spreads one unit of belief over them.

    Attributes:
        sampled: Replaces the loss over all labels, if it is set.
    """

    def __init__(self, n_inputs: int, n_labels: int, loss: str) -> None:
        super().__init__()
        require_choice("model.loss", loss, ("bce", "softmax"))
        self.is_softmax = loss == "softmax"
        self.linear = nn.Linear(n_inputs, n_labels)
        self.sampled: SampledLoss | None = None

    @torch.no_grad()
    def start_from_prior(self, counts: Tensor, n_documents: int) -> None:
        """Set the biases to what the labels' frequencies alone would teach."""
        shares = (counts + 0.5) / (n_documents + 1)
        self.linear.bias.copy_(shares.log() if self.is_softmax else shares.logit())

    def loss(self, features: Tensor, target: Tensor, documents: Tensor) -> Tensor:
        """Summed over labels, and averaged over the `documents`: their places in training."""
        arguments = features, self.linear.weight, self.linear.bias, target
        if self.sampled:
            return self.sampled(*arguments, documents) / len(features)
        return blockwise.loss(*arguments, self.is_softmax) / len(features)

    def top(self, features: Tensor, k: int) -> tuple[Tensor, Tensor]:
        """The ids and probabilities of up to k labels."""
        return blockwise.top(features, self.linear.weight, self.linear.bias, k, self.is_softmax)
