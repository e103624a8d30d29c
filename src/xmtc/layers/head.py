"""This module defines `Head`, the part of a network that turns its outputs into labels."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from torch import Tensor, nn


class Head(nn.Module, ABC):
    """A `Head` scores the labels, from whatever its network's `forward` returns.

    A subclass implements `loss` and `top`. The two `start_from` methods are optional. The remaining
    members are internal: they serve the sampled loss and label shards, which a head need not have.

    Attributes:
        can_sample: Whether the head implements `sample`.
        can_shard: Whether the head implements `shard` and `top_for_others`.
        n_shortlisted: The number of labels that it scores for a document, if those are proposed.
    """

    can_sample: ClassVar = False
    can_shard: ClassVar = False
    n_shortlisted: int | None = None

    @abstractmethod
    def loss(self, encoded: Any, target: Tensor, documents: Tensor, /) -> Tensor:
        """Return the loss, summed over the labels and averaged over the batch's documents.

        Args:
            encoded: What the network's `forward` returned for the batch.
            target: The true labels, as a coalesced sparse tensor (documents, labels).
            documents: Each document's index in the training set.
        """

    @abstractmethod
    def top(self, encoded: Any, /, k: int) -> tuple[Tensor, Tensor]:
        """Return the ids and the probabilities of each document's best labels, best first.

        Args:
            encoded: What the network's `forward` returned for the batch.
            k: The number of labels to return. A head with fewer labels returns them all.
        """

    def start_from_prior(self, counts: Tensor, n_documents: int) -> None:
        """Start from the labels' frequencies. This is called once before training.

        Args:
            counts: The number of training documents of each label.
            n_documents: The number of training documents.
        """

    def start_from_centroids(self, centroids: Tensor, mean: Tensor) -> None:
        """Start as a nearest-centroid classifier. A `Transformer` calls this after the prior.

        Args:
            centroids: The direction of each label's documents, of length 1, (labels, features).
            mean: The mean of the head's inputs over the training documents, (features,).
        """

    def label_parameters(self) -> list[nn.Parameter]:
        """Return the parameters that have a row for each label, which `shard` cuts."""
        return []

    def sample(self, n_drawn: int, n_hard: int, n_documents: int, sparse: bool) -> None:
        """From now on, compute the loss over a sample of the labels, as `SampledLoss` describes."""
        raise NotImplementedError

    def shard(self) -> None:
        """Keep only the rows of `label_parameters` that `distributed.share` gives this process.

        From then on, all processes must call `loss` together, and likewise `top`.
        """
        raise NotImplementedError

    def top_for_others(self, k: int) -> None:
        """Take part in the other processes' call of `top`, when this one has no documents."""

    def training_state(self) -> Any:
        """Return what a checkpoint must keep for this process, besides the weights."""

    def load_training_state(self, state: Any) -> None:
        """Restore what `training_state` returned."""
