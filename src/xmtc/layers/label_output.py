"""This module holds the output layer, which learns from sparse targets."""

import torch
from torch import Tensor, nn

from xmtc.errors import require_choice
from xmtc.layers import blockwise
from xmtc.layers.sampled_loss import SampledLoss


class LabelOutput(nn.Module):
    """A `LabelOutput` is a linear layer with one logit for each label, with its loss and top k.

    Args:
        n_inputs: The number of features that the network computes for a document.
        n_labels: The number of labels.
        loss: "bce" for a binary cross-entropy, which treats each label as a separate decision, or
            "softmax" for a cross-entropy over one distribution of all the labels.

    Attributes:
        sampled: The loss over a sample of the labels. If set, it replaces the loss over all labels.
    """

    def __init__(self, n_inputs: int, n_labels: int, loss: str) -> None:
        super().__init__()
        require_choice("model.loss", loss, ("bce", "softmax"))
        self.is_softmax = loss == "softmax"
        self.linear = nn.Linear(n_inputs, n_labels)
        self.sampled: SampledLoss | None = None

    @torch.no_grad()
    def start_from_prior(self, counts: Tensor, n_documents: int) -> None:
        """Set the biases so that they alone predict each label's frequency in training.

        Args:
            counts: The number of training documents of each label. The counts are smoothed, so
                that every bias is finite.
            n_documents: The number of training documents.
        """
        shares = (counts + 0.5) / (n_documents + 1)
        self.linear.bias.copy_(shares.log() if self.is_softmax else shares.logit())

    def loss(self, features: Tensor, target: Tensor, documents: Tensor) -> Tensor:
        """Return the loss, summed over the labels and averaged over the batch's documents.

        Args:
            features: The layer's inputs, (documents, n_inputs).
            target: The true labels, as a coalesced sparse tensor (documents, labels).
            documents: Each document's index in the training set, under which a sampled loss keeps
                its hard negatives.
        """
        arguments = features, self.linear.weight, self.linear.bias, target
        if self.sampled:
            return self.sampled(*arguments, documents) / len(features)
        return blockwise.loss(*arguments, self.is_softmax) / len(features)

    def top(self, features: Tensor, k: int) -> tuple[Tensor, Tensor]:
        """Return the ids and the probabilities of each document's best labels, best first.

        Args:
            features: The layer's inputs, (documents, n_inputs).
            k: The number of labels to return. A layer with fewer labels returns them all.
        """
        return blockwise.top(features, self.linear.weight, self.linear.bias, k, self.is_softmax)
