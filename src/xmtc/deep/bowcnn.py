"""Bow-CNN (Johnson and Zhang, 2015), with the regions and pooling of its authors' RCV1 script.

It is trained by Adam, where that script has SGD with momentum. `Centring` is ours, as in XML-CNN.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from xmtc.deep.datamodule import Batch
from xmtc.deep.network import Network, Sizes
from xmtc.errors import require_choice, require_count, require_share
from xmtc.layers.centring import Centring
from xmtc.layers.label_output import LabelOutput
from xmtc.layers.word_vectors import WordVectors


class BowCNN(Network):
    """ReLU units over the bag of words in each region, pooled in chunks, and the labels.

    A region's bag is never built: its product with the weights is the sum of its words' rows.

    Args:
        region, stride: A region is so many words, and one starts at every `stride`-th place. The
            first holds only the first word.
        pooling: "mean" or "max", over the regions in each of the document's `chunks`.
    """

    size_settings = ("units", "chunks")

    def __init__(
        self,
        sizes: Sizes,
        *,
        units: int = 1000,
        region: int = 20,
        stride: int = 2,
        chunks: int = 2,
        pooling: str = "mean",
        loss: str = "softmax",
        dropout: float = 0.5,
        lr: float = 0.01,
        embedding_lr: float = 0.001,
        **training: Any,
    ) -> None:
        super().__init__(lr=lr, embedding_lr=embedding_lr, **training)
        counts = {"units": units, "region": region, "stride": stride, "chunks": chunks}
        for name, count in counts.items():
            require_count(f"model.{name}", count)
        require_choice("model.pooling", pooling, ("mean", "max"))
        require_share("model.dropout", dropout)
        self.region, self.stride, self.chunks, self.pooling = region, stride, chunks, pooling
        self.words = WordVectors(sizes.n_words, units, dropout=0)
        self.bias = nn.Parameter(torch.zeros(units))
        self.centring, self.dropout = Centring(chunks * units), nn.Dropout(dropout)
        self.output = LabelOutput(chunks * units, sizes.n_labels, loss)
        nn.init.normal_(self.words.weight, std=0.01)

    def forward(self, batch: Batch) -> Tensor:
        vectors, index = self.words(batch.tokens)
        is_known = batch.tokens < len(self.words.weight) - 1
        members, starts, n_regions = self._regions(index, is_known, batch.offsets)
        responses = F.embedding_bag(members, vectors, starts, mode="sum")  # (regions, units)
        responses = responses.add_(self.bias).relu_()
        pooled = F.embedding_bag(*self._chunks(responses, n_regions), mode=self.pooling)
        pooled = pooled * (1 + pooled.square().sum(1, keepdim=True)).rsqrt()
        return self.dropout(self.centring(pooled.view(len(n_regions), -1)))

    def _regions(
        self, index: Tensor, is_known: Tensor, offsets: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Each region's distinct known words, where they start, and each document's regions."""
        n_regions = -(-(offsets.diff() + self.region - 1).clamp(min=1) // self.stride)
        document, number = _count_out(n_regions)
        end = offsets[document] + number * self.stride + 1
        first = torch.maximum(end - self.region, offsets[document])
        sizes = (torch.minimum(end, offsets[document + 1]) - first).clamp(min=0)
        region, step = _count_out(sizes)
        places = first[region] + step

        order = index.argsort(stable=True)
        previous = torch.full_like(index, -1)  # the place where the same word last stood
        previous[order[1:]] = torch.where(index[order].diff() == 0, order[:-1], -1)
        kept = is_known[places] & (previous[places] < first[region])
        sizes = torch.bincount(region[kept], minlength=len(sizes))
        return index[places[kept]], sizes.cumsum(0) - sizes, n_regions

    def _chunks(self, responses: Tensor, n_regions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The arguments of `embedding_bag` that pool chunks like `ChunkedConvolution`'s."""
        n, chunk = n_regions[:, None], torch.arange(self.chunks, device=n_regions.device)
        first, end = chunk * n // self.chunks, -(-(chunk + 1) * n // self.chunks)
        sizes = (end - first).flatten()
        bag, step = _count_out(sizes)
        members = (first + n.cumsum(0) - n).flatten()[bag] + step
        return members, responses, sizes.cumsum(0) - sizes


def _count_out(sizes: Tensor) -> tuple[Tensor, Tensor]:
    """For each member of consecutive groups of these sizes: its group, and its place in that."""
    group = torch.repeat_interleave(sizes)
    return group, torch.arange(len(group), device=sizes.device) - (sizes.cumsum(0) - sizes)[group]
