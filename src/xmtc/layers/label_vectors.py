"""This module holds the head of a dual encoder, which knows a label by the vector of its text."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from xmtc.layers import blockwise
from xmtc.layers.head import Head
from xmtc.layers.onednn import linear


class Pool(NamedTuple):
    """A `Pool` is a training batch as `LabelVectors` takes it.

    Attributes:
        documents: The documents' unit vectors, (documents, dim).
        labels: The ids of the labels that the loss scores, in ascending order.
        vectors: Those labels' unit vectors, (labels, dim).
    """

    documents: Tensor
    labels: Tensor
    vectors: Tensor


class LabelVectors(Head):
    """A label's logit is the cosine of its vector and the document's, divided by a temperature.

    Args:
        dim: The length of a vector.
        n_labels: The number of labels.
        temperature: The number that divides the cosines.
        has_offsets: Whether each label has a learned vector, which is added to that of its text.

    Attributes:
        vectors: The labels' vectors for ranking, (labels, dim). The network fills them in.
    """

    can_sample = True

    def __init__(self, dim: int, n_labels: int, temperature: float, has_offsets: bool) -> None:
        super().__init__()
        self.temperature = temperature
        # DDP would send a buffer to every process in each step, but leaves a frozen parameter be.
        self.vectors = nn.Parameter(torch.zeros(n_labels, dim), requires_grad=False)
        self.offsets = nn.Parameter(torch.zeros(n_labels, dim)) if has_offsets else None
        self.sparse = False

    def shifted(self, labels: Tensor, of_texts: Tensor) -> Tensor:
        """Return these labels' unit vectors, given those of their texts."""
        if self.offsets is None:
            return of_texts
        return F.normalize(of_texts + F.embedding(labels, self.offsets, sparse=self.sparse))

    @torch.no_grad()
    def extended(self, vectors: Tensor) -> "LabelVectors":
        """Return a head that has further labels, with these vectors and no offset."""
        vectors = torch.cat([self.vectors, vectors])
        head = LabelVectors(
            vectors.shape[1], len(vectors), self.temperature, self.offsets is not None
        )
        head.vectors.copy_(vectors)
        if self.offsets is not None and head.offsets is not None:
            head.offsets[: len(self.offsets)] = self.offsets
        return head

    def loss(self, pool: Pool, target: Tensor, documents: Tensor) -> Tensor:
        """Return the decoupled softmax over the pool, averaged over the documents."""
        logits = linear(pool.documents, pool.vectors).float() / self.temperature
        rows, labels = target.indices()
        is_scored = torch.isin(labels, pool.labels)
        columns = torch.searchsorted(pool.labels, labels[is_scored])
        return decoupled_softmax(logits, rows[is_scored], columns) / len(logits)

    def top(self, documents: Tensor, k: int) -> tuple[Tensor, Tensor]:
        """Return each document's k nearest labels, and their shares of a softmax over all."""
        bias = self.vectors.new_zeros(len(self.vectors))
        return blockwise.top(documents / self.temperature, self.vectors, bias, k, softmax=True)

    def nearest(self, documents: Tensor, among: Tensor, k: int) -> Tensor:
        """Return the ids of each document's k nearest labels `among` some, or of all of those."""
        bias = self.vectors.new_full((len(self.vectors),), -torch.inf).index_fill(0, among, 0)
        return blockwise.top(documents, self.vectors, bias, min(k, len(among)), softmax=False)[0]

    def sample(self, n_drawn: int, n_hard: int, n_documents: int, sparse: bool) -> None:
        """Note whether the offsets get a sparse gradient. The network draws the sample."""
        self.sparse = sparse


def decoupled_softmax(logits: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """Return DEXML's loss (Gupta et al., 2024), summed over the rows of `logits`.

    Each true label, at [rows, columns], competes in a softmax with the row's false labels, but not
    with its other true ones. A row's loss is the mean over its true labels.
    """
    false = logits.index_put((rows, columns), logits.new_tensor(-1e30)).logsumexp(1)
    losses = F.softplus(false[rows] - logits[rows, columns])
    return (losses / torch.bincount(rows, minlength=len(logits))[rows]).sum()
