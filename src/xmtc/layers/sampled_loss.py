"""This module holds a sampled loss, whose cost does not grow with the number of labels."""

import torch
from torch import Tensor
from torch.nn import functional as F

from xmtc.layers.onednn import linear


class SampledLoss:
    """This loss scores only a batch's true labels, its hard negatives and some random labels.

    Each random label is weighted by the inverse of its chance of being drawn, so that the sample
    estimates the sum over all the remaining labels. A document's hard negatives are the false
    labels that scored highest when it was last seen, so they get harder with each epoch.

    Args:
        n_drawn: The number of labels to draw for each batch, uniformly and with replacement.
        n_hard: The number of hard negatives to keep for each document.
        n_documents: The number of training documents.
        softmax: True for a softmax over the labels, false for a binary cross-entropy.
        sparse: Whether the weights get a sparse gradient, which holds only the sampled rows.

    Attributes:
        hard: The label ids of the hard negatives, (n_documents, n_hard). They stay on the CPU.
    """

    def __init__(
        self, n_drawn: int, n_hard: int, n_documents: int, softmax: bool, sparse: bool
    ) -> None:
        self.n_drawn, self.softmax, self.sparse = n_drawn, softmax, sparse
        self.hard = torch.zeros(n_documents, n_hard, dtype=torch.int32)

    def __call__(
        self, features: Tensor, weight: Tensor, bias: Tensor, target: Tensor, documents: Tensor
    ) -> Tensor:
        """Return the loss summed over `documents`, which are indices into the training set."""
        rows, labels = target.indices()
        documents = documents.cpu()
        certain = torch.cat([labels, self.hard[documents].flatten().to(labels)]).unique()
        sample, counts = self._draw(certain, len(weight))
        vectors = F.embedding(sample, weight, sparse=self.sparse)
        logits = linear(features, vectors).float() + bias[sample]
        columns = torch.searchsorted(sample, labels)
        self._remember(documents, logits.detach(), sample, rows, columns)
        if not self.softmax:
            return (F.softplus(logits) * counts).sum() - logits[rows, columns].sum()
        losses = (logits + counts.log()).logsumexp(1)[rows] - logits[rows, columns]
        return (losses / torch.bincount(rows, minlength=len(logits))[rows]).sum()

    def _draw(self, certain: Tensor, n_labels: int) -> tuple[Tensor, Tensor]:
        """Return the sorted ids of the `certain` labels and some random ones, and their weights.

        A label's weight is the inverse of its chance of being in the sample.
        """
        if self.n_drawn >= n_labels:
            everything = torch.arange(n_labels, device=certain.device)
            return everything, torch.ones_like(everything, dtype=torch.float32)
        drawn = torch.randint(n_labels, (self.n_drawn,), device=certain.device)
        sample = torch.cat([certain, drawn]).unique()
        chance = 1 - (1 - 1 / n_labels) ** self.n_drawn
        return sample, torch.where(torch.isin(sample, certain), 1.0, 1 / chance)

    def _remember(
        self, documents: Tensor, logits: Tensor, sample: Tensor, rows: Tensor, columns: Tensor
    ) -> None:
        """Keep each document's highest-scoring false labels as its next hard negatives."""
        false = logits.index_put((rows, columns), logits.new_tensor(-torch.inf))
        hardest = sample[false.topk(min(self.hard.shape[1], len(sample))).indices]
        self.hard[documents, : hardest.shape[1]] = hardest.to(self.hard)
