"""A loss over a sample of the labels, whose cost does not grow with their number."""

import torch
from torch import Tensor
from torch.nn import functional as F

from xmtc.layers.onednn import linear


class SampledLoss:
    """Scores a batch's true labels, its documents' hard negatives, and `n_drawn` others.

    The drawn labels are weighted up to stand for all the others. A document's hard negatives are
    the false labels that scored highest when it was last seen, so they get harder with each epoch.

    Attributes:
        sparse: Give the weights a gradient of the sampled rows only, as `WordVectors` can.
        hard: (training documents, hard negatives) label ids, on the CPU.
    """

    def __init__(
        self, n_drawn: int, n_hard: int, n_documents: int, softmax: bool, sparse: bool
    ) -> None:
        self.n_drawn, self.softmax, self.sparse = n_drawn, softmax, sparse
        self.hard = torch.zeros(n_documents, n_hard, dtype=torch.int32)

    def __call__(
        self, features: Tensor, weight: Tensor, bias: Tensor, target: Tensor, documents: Tensor
    ) -> Tensor:
        """Summed over the `documents`, which are positions in the training set."""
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
        surprise = (logits + counts.log()).logsumexp(1)[rows] - logits[rows, columns]
        return (surprise / torch.bincount(rows, minlength=len(logits))[rows]).sum()

    def _draw(self, certain: Tensor, n_labels: int) -> tuple[Tensor, Tensor]:
        """Sorted label ids, and how many labels each stands for: one over its chance."""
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
        false = logits.index_put((rows, columns), logits.new_tensor(-torch.inf))
        hardest = sample[false.topk(min(self.hard.shape[1], len(sample))).indices]
        self.hard[documents, : hardest.shape[1]] = hardest.to(self.hard)
