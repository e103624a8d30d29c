"""This module holds what a network may know of the labels themselves."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from xmtc.data.documents import Documents
from xmtc.data.ragged import Ragged
from xmtc.deep.datamodule import Batch, Batches


class Labels:
    """`Labels` gives a network its labels' texts and counts. Label i is the head's label i.

    Networks get it from xmtc, and do not create it. The texts are read when they are first wanted.

    Attributes:
        counts: The number of training documents that have each label, (labels,).
        n_documents: The number of training documents.
    """

    def __init__(
        self,
        counts: Tensor,
        n_documents: int,
        texts: Callable[[], list[str]],
        read: Callable[[Sequence[str]], Documents],
    ) -> None:
        self.counts, self.n_documents = counts, n_documents
        self._texts, self._read = texts, read

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def texts(self) -> list[str]:
        """Return each label's names, joined by semicolons, or the label itself if it has none."""
        return self._texts()

    @cached_property
    def tokens(self) -> Ragged:
        """Return the tokens of each label's text, of the kind that the network's batches have."""
        tokens = self._documents.tokens
        assert tokens is not None
        return tokens

    def batch(self, labels: Tensor | None = None) -> Batch:
        """Return the labels' texts as a batch on the CPU, which the network can read.

        Args:
            labels: The ids of the labels, which become the batch's `rows`. None takes all of them.
        """
        rows = np.arange(len(self)) if labels is None else torch.as_tensor(labels).cpu().numpy()
        return Batches(self._documents, None).plain(rows)

    @cached_property
    def _documents(self) -> Documents:
        return self._read(self.texts)
