"""What every reader returns."""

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


Rows = Iterator[tuple[int, dict[str, Any]]]  # a table's records, each with its line or row


@dataclass(frozen=True)
class Layout:
    """Where a table's records have what. The keys are explained in conf/config.yaml."""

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
        return "; ".join(
            f"{what} from {', '.join(map(repr, names[:12]))}{' ...' * (len(names) > 12)}{remark}"
            for what, names, remark in parts
            if names
        )


@dataclass(frozen=True)
class ReadOptions:
    """What a file cannot say for itself.

    Args:
        layout: What it leaves open is found by the usual names.
        sheet: Of a workbook.
        label_attributes: The ARFF attributes that are labels; for tagging, all the model's labels.
        ignore_labels: The documents are to be tagged, so what labels they have does not matter.
        required: The columns that such documents must have. Others of the layout may be absent.
    """

    layout: Layout = Layout()
    sheet: str | None = None
    label_attributes: Sequence[str] = ()
    ignore_labels: bool = False
    required: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        """Of the columns that were asked for."""
        layout = self.layout
        return [*filter(None, [layout.id_field]), *layout.text_fields, *layout.label_fields]


class Labels(NamedTuple):
    """Each row's labels, as positions in `names`. A row may repeat one."""

    rows: Ragged
    names: list[str]

    @classmethod
    def from_names(cls, rows: Iterable[Iterable[str]]) -> Self:
        codes: dict[str, int] = {}
        coded = [[codes.setdefault(name, len(codes)) for name in row] for row in rows]
        return cls(Ragged.from_lists(coded), list(codes))

    @classmethod
    def from_numbers(cls, rows: Ragged) -> Self:
        numbers, codes = np.unique(rows.values, return_inverse=True)
        return cls(Ragged(codes, rows.offsets), [str(number) for number in numbers.tolist()])


class Block(NamedTuple):
    """Consecutive documents of a file."""

    content: list[str] | csr_array  # texts, or features under the indices that the file gives
    labels: Labels
    ids: Sequence[Any] | None = None  # None, for one or for all, where the file gives none


@dataclass(frozen=True)
class Contents:
    """A file's documents, yet to be read, and what its header says of them.

    Args:
        is_text: Whether the documents are texts or features.
        n_features: The declared width, if there is one.
        label_names: The declared labels, in order.
        may_count_from_one: The format leaves open whether feature indices start at 0 or at 1.
        layout: Of a table, as it was found.
    """

    blocks: Iterator[Block]
    is_text: bool
    n_features: int | None = None
    label_names: Sequence[str] = ()
    may_count_from_one: bool = False
    layout: Layout = Layout()


class Record(NamedTuple):
    text: str
    labels: Sequence[str] = ()
    id: Any = None


def text_contents(records: Iterator[Record]) -> Contents:
    def blocks() -> Iterator[Block]:
        for batch in batched(records):
            texts, labels, ids = zip(*batch, strict=True)
            yield Block(list(texts), Labels.from_names(labels), ids)

    return Contents(blocks(), is_text=True)


def batched(rows: Iterator[Any]) -> Iterator[list[Any]]:
    while batch := list(islice(rows, _BLOCK_ROWS)):
        yield batch


def numbered_labels(count: int) -> list[str]:
    return [str(number) for number in range(count)]


def check_declared(source: Source, line: int | None, **counts: int) -> None:
    """Refuse declared counts of rows, features or labels that are past the limits."""
    for name, count in counts.items():
        if count > (limit := getattr(limits, name.upper())):
            problem = f"declares {count:,} {name}, past the limit of {limit:,}"
            raise source.error(f"{problem}; check that the header is right", line)
