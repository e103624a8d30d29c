"""This module defines what every reader returns: `Contents`, which come in blocks."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.formats import limits
from xmtc.data.formats.labels.cells import NoneApplies
from xmtc.data.formats.options import Layout
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables.sample import Column
from xmtc.data.ragged import Ragged

_BLOCK_ROWS = 2048


Rows = Iterator[tuple[int, dict[str, Any]]]  # a table's records, each with its line or row number


class Labels(NamedTuple):
    """`Labels` hold the labels of consecutive documents.

    Attributes:
        rows: Each document's labels, as positions in `names`. A row may repeat a label.
        names: The names of the labels.
        negatives: The documents that have no label because the file says no to each. Unlike
            documents that are yet to be tagged, they are examples to learn from.
    """

    rows: Ragged
    names: list[str]
    negatives: Sequence[int] = ()

    @classmethod
    def from_names(cls, rows: Iterable[Sequence[str]]) -> Self:
        """Build the labels from each document's label names."""
        codes: dict[str, int] = defaultdict(count().__next__)
        values = array("i")
        lengths: list[int] = []
        negatives: list[int] = []
        for batch in batched(iter(rows)):
            if NoneApplies in map(type, batch):
                numbered = enumerate(batch, len(lengths))
                negatives += [at for at, row in numbered if type(row) is NoneApplies]
            values.extend(map(codes.__getitem__, chain.from_iterable(batch)))
            lengths += map(len, batch)
        return cls(Ragged.from_lengths(np.array(values, np.int32), lengths), list(codes), negatives)

    @classmethod
    def from_numbers(cls, rows: Ragged) -> Self:
        """Build the labels from each document's label numbers, which become the names."""
        numbers, codes = np.unique(rows.values, return_inverse=True)
        return cls(Ragged(codes, rows.offsets), [str(number) for number in numbers.tolist()])

    def take(self, rows: range) -> "Labels":
        """Return the labels of consecutive documents, with only the names that they have."""
        used = self.rows.take(np.array(rows))
        codes, local = np.unique(used.values, return_inverse=True)
        start, stop = (bisect_left(self.negatives, end) for end in (rows.start, rows.stop))
        negatives = [row - rows.start for row in self.negatives[start:stop]]
        names = [self.names[code] for code in codes.tolist()]
        return Labels(Ragged(local, used.offsets), names, negatives)


class Block(NamedTuple):
    """A `Block` holds consecutive documents of a file.

    Attributes:
        content: Their texts, or their features under the indices that the file gives. The texts of
            a table are `Joined`, so they know their columns.
        labels: Their labels.
        ids: Their ids, with None for a document that has none. It is None if the format has no ids.
    """

    content: list[str] | csr_array
    labels: Labels
    ids: Sequence[Any] | None = None


@dataclass(frozen=True)
class Contents:
    """`Contents` give a file's documents, and what its header says about them.

    Args:
        blocks: The documents. The file is read as this iterator advances.
        is_text: True if the documents are texts, and False if they are features.
        n_features: The number of features that the file declares, if it does.
        label_names: The labels that the file declares, in order.
        may_count_from_one: True if the format lets feature indices start at either 0 or 1.
        layout: Where the ids, texts and labels were found, and how they are written.
        columns: A function that gives a sample of a table's text fields, and of all that was not
            read. Call it after the blocks are used up.
    """

    blocks: Iterator[Block]
    is_text: bool
    n_features: int | None = None
    label_names: Sequence[str] = ()
    may_count_from_one: bool = False
    layout: Layout = field(default_factory=Layout)
    columns: Callable[[], list[Column]] = list


class Record(NamedTuple):
    """A `Record` is one document of a text format."""

    text: str
    labels: Sequence[str] = ()
    id: Any = None


def text_contents(records: Iterator[Record], layout: Layout | None = None) -> Contents:
    """Return the `Contents` that deliver `records` in blocks."""

    def blocks() -> Iterator[Block]:
        for batch in batched(records):
            texts, labels, ids = zip(*batch, strict=True)
            yield Block(list(texts), Labels.from_names(labels), ids)

    return Contents(blocks(), is_text=True, layout=layout or Layout())


def batched(rows: Iterator[Any]) -> Iterator[list[Any]]:
    """Yield `rows` in lists of up to 2,048."""
    while batch := list(islice(rows, _BLOCK_ROWS)):
        yield batch


def numbered_labels(n_labels: int) -> list[str]:
    """Return the names "0", "1", ... for so many labels that have only numbers."""
    return [str(number) for number in range(n_labels)]


def check_declared(source: Source, line: int | None, **counts: int) -> None:
    """Refuse declared counts of rows, features or labels that are past the limits."""
    for name, n in counts.items():
        if n > (limit := getattr(limits, name.upper())):
            problem = f"declares {n:,} {name}, past the limit of {limit:,}"
            raise source.error(f"{problem}; check that the header is right", line)
