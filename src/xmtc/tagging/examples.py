"""A model that holds its training documents also keeps what tells a reader which ones they are."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple, Self, TypedDict

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.ragged import Ragged
from xmtc.data.texts import Texts

_SHOWN = 3  # the number of records for each label


class Similar(TypedDict):
    """A `Similar` is a training record that resembles a document.

    Attributes:
        id: The record's id, or else its number in the training files, counted from 1.
        text: The start of its text, which is as long as the setting `excerpts` allowed.
        similarity: The cosine of the two documents' features.
    """

    id: Any
    text: str
    similarity: float


class Examples(NamedTuple):
    """`Examples` describe the training documents that have a label, in the model's order.

    Attributes:
        utf8: For each document its id and the start of its text, as a list in JSON.
        offsets: Where each document starts in `utf8`, and where the last one ends.
        labels: Their labels, with a column for each label id.
    """

    utf8: np.ndarray
    offsets: np.ndarray
    labels: csr_array

    @classmethod
    def of(cls, ids: Iterable[Any], texts: Iterable[str], labels: csr_array, length: int) -> Self:
        """Keep the first `length` characters of each text."""
        pairs = zip(ids, (excerpt(text, length) for text in texts), strict=True)
        rows = Texts.of(json.dumps(pair, ensure_ascii=False) for pair in pairs).utf8
        return cls(rows.values, rows.offsets, labels)

    def with_label(self, label: int, rows: np.ndarray, cosines: np.ndarray) -> list[Similar]:
        """Return the first few of the documents `rows` that have the label."""
        labels, rows_of_text = self.labels, Ragged(self.utf8, self.offsets)
        chosen = [
            at
            for at, row in enumerate(rows.tolist())
            if 0 <= row < labels.shape[0]
            and cosines[at] > 0
            and label in labels.indices[labels.indptr[row] : labels.indptr[row + 1]]
        ][:_SHOWN]
        described = map(json.loads, Texts(rows_of_text, rows[chosen]))
        return [
            Similar(id=id_, text=text, similarity=round(float(cosine), 3))
            for (id_, text), cosine in zip(described, cosines[chosen], strict=True)
        ]


def excerpt(text: str, length: int) -> str:
    """Return the start of a text on one line, with a dash between its lines."""
    lines = (" ".join(line.split()) for line in text.strip()[: 4 * length + 1].splitlines())
    line = " \N{EN DASH} ".join(filter(None, lines))
    return line if len(line) <= length else line[:length].rstrip() + "…" * bool(length)
