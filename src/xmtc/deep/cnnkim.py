"""This module implements CNN-Kim (Kim, 2014), as Liu et al. (2017) compare XML-CNN with it.

It has XML-CNN's widths, filters and optimiser, whereas Kim used widths 3, 4 and 5 and Adadelta.
That way, each step of the ablation from one network to the other changes only one thing.
"""

from typing import Any

from xmtc.deep.network import Sizes
from xmtc.deep.xmlcnn import XMLCNN


class CNNKim(XMLCNN):
    """CNN-Kim is XML-CNN with one maximum over the document, no hidden layer, and a softmax.

    Args:
        sizes: The dimensions that come from the data. `sizes.dim` must be set.
        chunks: The number of equal parts of a document that are max-pooled separately.
        hidden: The number of units in a hidden layer. None leaves that layer out.
        loss: "softmax" or "bce" (binary cross-entropy).
        **shared: The other settings of `XMLCNN` and `Network`.
    """

    size_settings = ("filters", "chunks")

    def __init__(
        self,
        sizes: Sizes,
        *,
        chunks: int = 1,
        hidden: int | None = None,
        loss: str = "softmax",
        **shared: Any,
    ) -> None:
        super().__init__(sizes, chunks=chunks, hidden=hidden, loss=loss, **shared)
