"""CNN-Kim (Kim, 2014), as Liu et al. (2017) compare with it.

It shares XML-CNN's widths, filters and optimiser, where Kim had widths 3, 4 and 5 and Adadelta, so
that the ablation from one to the other changes one thing at a time.
"""

from typing import Any

from xmtc.deep.network import Sizes
from xmtc.deep.xmlcnn import XMLCNN


class CNNKim(XMLCNN):
    """One maximum over the whole document, no hidden layer, and a softmax over the labels."""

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
