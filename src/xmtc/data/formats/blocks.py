"""This module defines what every reader takes (`ReadOptions`) and returns (`Contents`)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.formats import limits
from xmtc.data.formats.source import Source
from xmtc.data.ragged import Ragged

_BLOCK_ROWS = 2048


Rows = Iterator[tuple[int, dict[str, Any]]]  # a table's records, each with its line or row number


@dataclass(frozen=True)
class Layout:
    """A `Layout` says which of a table's columns hold the id, the text and the labels.

    Args:
        id_field: The column of document ids.
        text_fields: The columns whose cells are joined to make the text.
        label_fields: The columns of labels.
        label_separator: How labels are separated within a cell; one of `label_cells.CHOICES`.
        unused_fields: The table's other columns, which a reader fills in.
    """

    id_field: str | None = None
    text_fields: Sequence[str] = ()
    label_fields: Sequence[str] = ()
    label_separator: str = "auto"
    unused_fields: Sequence[str] = ()

    def __str__(self) -> str:
        separators = {"none": "", "flags": ", a column for each"}
        how = separators.get(self.label_separator, f", separated by {self.label_separator}s")
        parts = [
            ("ids", [self.id_field] if self.id_field else [], ""),
            ("text", self.text_fields, ""),
            ("labels", self.label_fields, how),
            ("nothing", self.unused_fields, ""),
        ]
        descriptions = []
        for what, names, remark in parts:
            if names:
                more = " ..." if len(names) > 12 else ""
                descriptions.append(f"{what} from {', '.join(map(repr, names[:12]))}{more}{remark}")
        return "; ".join(descriptions)


@dataclass(frozen=True)
class ReadOptions:
    """`ReadOptions` tell a reader what it cannot learn from the file itself.

    Args:
        layout: The columns that the user has named. The others are found by their usual names.
        sheet: The name of the sheet to read in a workbook.
        label_attributes: Names of labels, with one meaning in training and one in prediction. In
            training they are the attributes of an ARFF file that are labels, from Mulan's XML. In
            prediction they are all the model's labels. They then still mark the ARFF attributes
            that are not features, and they also show whether the first cell of a tab-separated
            line holds labels, or else an id or text.
        ignore_labels: True if the documents are read for prediction, which has two effects. First,
            labels need not be there, and a table's labels are not read. Second, error messages
            name the flags of `xmtc predict`, such as `--sheet`, in place of `dataset.*` settings.
        required: With `ignore_labels`, the columns of `layout` that the file must have. Its other
            columns are those that the model was trained on, and may be absent.
    """

    layout: Layout = Layout()
    sheet: str | None = None
    label_attributes: Sequence[str] = ()
    ignore_labels: bool = False
    required: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        """Return the names of the id, text and label columns in `layout`."""
        layout = self.layout
        return [*filter(None, [layout.id_field]), *layout.text_fields, *layout.label_fields]


class Labels(NamedTuple):
    """`Labels` hold the labels of consecutive documents.

    Attributes:
        rows: Each document's labels, as positions in `names`. A row may repeat a label.
        names: The names of the labels.
    """

    rows: Ragged
    names: list[str]

    @classmethod
    def from_names(cls, rows: Iterable[Iterable[str]]) -> Self:
        """Build the labels from each document's label names."""
        codes: dict[str, int] = {}
        coded = [[codes.setdefault(name, len(codes)) for name in row] for row in rows]
        return cls(Ragged.from_lists(coded), list(codes))

    @classmethod
    def from_numbers(cls, rows: Ragged) -> Self:
        """Build the labels from each document's label numbers, which become the names."""
        numbers, codes = np.unique(rows.values, return_inverse=True)
        return cls(Ragged(codes, rows.offsets), [str(number) for number in numbers.tolist()])


class Block(NamedTuple):
    """A `Block` holds consecutive documents of a file.

    Attributes:
        content: Their texts, or their features under the indices that the file gives.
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
        layout: The roles that were found for a table's columns.
    """

    blocks: Iterator[Block]
    is_text: bool
    n_features: int | None = None
    label_names: Sequence[str] = ()
    may_count_from_one: bool = False
    layout: Layout = Layout()


class Record(NamedTuple):
    """A `Record` is one document of a text format."""

    text: str
    labels: Sequence[str] = ()
    id: Any = None


def text_contents(records: Iterator[Record]) -> Contents:
    """Return the `Contents` that deliver `records` in blocks."""

    def blocks() -> Iterator[Block]:
        for batch in batched(records):
            texts, labels, ids = zip(*batch, strict=True)
            yield Block(list(texts), Labels.from_names(labels), ids)

    return Contents(blocks(), is_text=True)


def batched(rows: Iterator[Any]) -> Iterator[list[Any]]:
    """Yield `rows` in lists of up to 2,048."""
    while batch := list(islice(rows, _BLOCK_ROWS)):
        yield batch


def numbered_labels(count: int) -> list[str]:
    """Return the names "0", "1", ... for `count` labels that have only numbers."""
    return [str(number) for number in range(count)]


def check_declared(source: Source, line: int | None, **counts: int) -> None:
    """Refuse declared counts of rows, features or labels that are past the limits."""
    for name, count in counts.items():
        if count > (limit := getattr(limits, name.upper())):
            problem = f"declares {count:,} {name}, past the limit of {limit:,}"
            raise source.error(f"{problem}; check that the header is right", line)
