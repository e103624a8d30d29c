"""This module holds the linear output layer, which learns from sparse targets."""

import torch
from torch import Tensor, nn

from xmtc.errors import require_choice
from xmtc.layers import blockwise
from xmtc.layers.head import Head
from xmtc.layers.label_shard import LabelShard
from xmtc.layers.sampled_loss import SampledLoss


class LabelOutput(Head):
    """A `LabelOutput` is a head with one linear logit for each label.

    Its network's `forward` returns a tensor of features, (documents, n_inputs).

    Args:
        n_inputs: The number of features that the network computes for a document.
        n_labels: The number of labels.
        loss: "bce" for a binary cross-entropy, which treats each label as a separate decision, or
            "softmax" for a cross-entropy over one distribution of all the labels.

    Attributes:
        sampled: The loss over a sample of the labels. If set, it replaces the loss over all labels.
        label_shard: This process's share of the labels. If set, `linear` has only their rows.
    """

    can_sample = can_shard = True

    def __init__(self, n_inputs: int, n_labels: int, loss: str) -> None:
        super().__init__()
        require_choice("model.loss", loss, ("bce", "softmax"))
        self.is_softmax = loss == "softmax"
        self.linear = nn.Linear(n_inputs, n_labels)
        self.sampled: SampledLoss | None = None
        self.label_shard: LabelShard | None = None

    def loss(self, features: Tensor, target: Tensor, documents: Tensor) -> Tensor:
        """Return the cross-entropy, summed over the labels and averaged over the documents."""
        arguments = features, self.linear.weight, self.linear.bias, target
        if self.label_shard:
            return self.label_shard.loss(*arguments, self.is_softmax)
        if self.sampled:
            return self.sampled(*arguments, documents) / len(features)
        return blockwise.loss(*arguments, self.is_softmax) / len(features)

    def top(self, features: Tensor, k: int) -> tuple[Tensor, Tensor]:
        """Return the ids and the probabilities of each document's best k labels, best first."""
        top = self.label_shard.top if self.label_shard else blockwise.top
        return top(features, self.linear.weight, self.linear.bias, k, self.is_softmax)

    @torch.no_grad()
    def start_from_prior(self, counts: Tensor, n_documents: int) -> None:
        """Set the biases so that they alone predict each label's frequency in training.

        The counts are smoothed, so that every bias is finite.
        """
        shares = (counts + 0.5) / (n_documents + 1)
        self.linear.bias.copy_(shares.log() if self.is_softmax else shares.logit())

    @torch.no_grad()
    def start_from_centroids(self, centroids: Tensor, mean: Tensor) -> None:
        """Take the centroids as weights. The biases shift so that the mean still gets the prior."""
        self.linear.weight.copy_(centroids)
        self.linear.bias.sub_(self.linear.weight @ mean)

    def label_parameters(self) -> list[nn.Parameter]:
        """Return the weights and the biases."""
        return list(self.linear.parameters())

    def sample(self, n_drawn: int, n_hard: int, n_documents: int, sparse: bool) -> None:
        """From now on, compute the loss over a sample of the labels."""
        self.sampled = SampledLoss(n_drawn, n_hard, n_documents, self.is_softmax, sparse)

    def shard(self) -> None:
        """Keep only this process's share of the labels, and free the others' weights."""
        self.label_shard = LabelShard(self.linear.out_features)
        for parameter in self.label_parameters():
            parameter.data = parameter.data[self.label_shard.labels].clone()

    def top_for_others(self, k: int) -> None:
        """Score this shard's labels for the documents of the other processes."""
        if self.label_shard:
            self.top(self.linear.weight[:0], k)

    def training_state(self) -> Tensor | None:
        """Return the hard negatives, if the loss is sampled."""
        return self.sampled.hard if self.sampled else None

    def load_training_state(self, state: Tensor | None) -> None:
        """Restore the hard negatives. A checkpoint from a GPU, with the full loss, has none."""
        if self.sampled and state is not None:
            self.sampled.hard = state
