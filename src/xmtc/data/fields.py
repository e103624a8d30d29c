"""This module remembers which columns a text was joined from, and takes it apart again.

A text is stored whole, in the order in which its own file was read. Its parts are given to the
fields of a model only on demand, so one corpus serves models that were trained on other columns.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from xmtc.data.formats.tables.column_names import match
from xmtc.data.ragged import Ragged


class Heading(NamedTuple):
    """A `Heading` lists the columns that a text was joined from, in that order.

    Attributes:
        columns: Their names. There are none if the text did not come from a table.
        are_named: True if the user named the columns, and false if the reader found them.
    """

    columns: tuple[str, ...] = ()
    are_named: bool = False

    def places(self, fields: Sequence[str]) -> list[int] | None:
        """Return the position among `fields` of each column, or None if the text stays whole.

        A column goes to the field of its name. If the user has named a column for each field, the
        others take the free fields in order. Any further column goes to the last field.
        """
        found = [match([column], fields) for column in self.columns]
        taken = {name for names in found for name in names}
        is_by_position = self.are_named and len(self.columns) == len(fields)
        if len(fields) < 2 or not (taken or is_by_position):
            return None
        free = (field for field in fields if is_by_position and field not in taken)
        return [fields.index(names[0] if names else next(free, fields[-1])) for names in found]


class Joined(str):
    """A `Joined` is a text with a line for each column that is not empty.

    Attributes:
        heading: The columns.
        lengths: The number of characters that each column gave, or -1 if it gave no line.
    """

    __slots__ = ("heading", "lengths")
    heading: Heading
    lengths: list[int]

    @classmethod
    def of(cls, parts: Sequence[str | None], heading: Heading) -> Self:
        """Join `parts`, which has a value for each column of `heading`, and None for an empty one.

        An empty string takes a line, as a cell of HTML that shows no text does.
        """
        text = cls("\n".join([part for part in parts if part is not None]))
        text.heading = heading
        text.lengths = [-1 if part is None else len(part) for part in parts]
        return text


@dataclass(frozen=True)
class Seams:
    """`Seams` say how each of many texts was joined.

    Attributes:
        headings: The distinct headings.
        kinds: The position in `headings` of each text's heading.
        lengths: The `lengths` of each text. They are none if it has no columns.
    """

    headings: list[Heading]
    kinds: np.ndarray
    lengths: Ragged

    @classmethod
    def of(cls, texts: Sequence[str], earlier: Iterable[Heading] = ()) -> Self:
        """Return the seams of texts that may be `Joined`. `earlier` headings keep their place."""
        no_columns = Heading()
        headings = [getattr(text, "heading", no_columns) for text in texts]
        numbers = {each: n for n, each in enumerate(dict.fromkeys([*earlier, *headings]))}
        kinds = list(map(numbers.__getitem__, headings))
        lengths = Ragged.from_lists([getattr(text, "lengths", ()) for text in texts])
        return cls(list(numbers), np.array(kinds, np.int32), lengths)

    def split(
        self, texts: Iterable[str], rows: np.ndarray, fields: Sequence[str]
    ) -> Iterator[list[str]]:
        """Yield each text as a string for each of `fields`, or whole. `rows` are their numbers."""
        places_by_kind = [heading.places(fields) for heading in self.headings]
        lengths, offsets = self.lengths.values, self.lengths.offsets
        for text, row in zip(texts, rows.tolist(), strict=True):
            if (places := places_by_kind[self.kinds[row]]) is None:
                yield [text]
                continue
            parts, start = [""] * len(fields), 0
            own_lengths = lengths[offsets[row] : offsets[row + 1]].tolist()
            for place, length in zip(places, own_lengths, strict=True):
                if length > 0:
                    part = text[start : start + length]
                    parts[place] = f"{parts[place]}\n{part}" if parts[place] else part
                start += length + 1
            yield parts
