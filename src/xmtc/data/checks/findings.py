"""This module defines what the checks look at."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xmtc.data.formats.options import Layout
from xmtc.data.formats.tables.sample import Column
from xmtc.data.formats.values import excerpt
from xmtc.data.settings import Reading


@dataclass(frozen=True)
class Findings:
    """`Findings` are what reading a dataset gave.

    Args:
        reading: The user's settings.
        layout: Where the texts and labels were found.
        columns: A sample of a table's text fields, and of all that was not read.
        labels: Each label, with its number of documents.
        lengths: Each document's number of labels.
    """

    reading: Reading
    layout: Layout
    columns: Sequence[Column]
    labels: Counter[str]
    lengths: np.ndarray

    @property
    def unused(self) -> list[Column]:
        used = set(self.layout.text_fields)
        return [column for column in self.columns if column.name not in used]


def examples(labels: Sequence[str]) -> str:
    """Return the first two names in quotes, for a message."""
    return " and ".join(excerpt(label, 40) for label in labels[:2])
