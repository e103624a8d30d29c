"""A `LabelSet` says what is known of the labels themselves: their names and their relations."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from xmtc.data.ragged import Ragged

_URI = re.compile(r"<?[A-Za-z][A-Za-z\d.+-]*:[^\s:]\S*")  # gnd:4076600-7 is one, std::map is not


class Concept(NamedTuple):
    """A `Concept` is one label as a controlled vocabulary describes it.

    Attributes:
        label: The label, as predictions give it.
        names: Its preferred name in each language. The language is "" if none is stated.
        synonyms: Its other names, in any language.
        notations: Its codes in a classification.
        broader: The labels that are directly above it.
        related: The labels that it refers to, which need not refer back.
        is_deprecated: True if it must no longer be given.
    """

    label: str
    names: Mapping[str, str] = {}
    synonyms: Sequence[str] = ()
    notations: Sequence[str] = ()
    broader: Sequence[str] = ()
    related: Sequence[str] = ()
    is_deprecated: bool = False

    @property
    def preferred(self) -> list[str]:
        """Return the distinct preferred names. A label without any may be its own name."""
        return list(dict.fromkeys(self.names.values())) or own_names(self.label)

    @property
    def caption(self) -> str:
        """Return the first preferred name, or else the label as it is written."""
        return next(iter(self.names.values()), self.label)


class Thesaurus(NamedTuple):
    """A `Thesaurus` is a file's concepts by their labels, and its languages in its own order."""

    concepts: dict[str, Concept]
    languages: list[str]


@dataclass(frozen=True)
class Described:
    """`Described` labels have only a text. There may be millions, so no concept is kept.

    Attributes:
        titles: The start of each label's text.
        rests: What follows each title after a space, or None for a label that has no text.
    """

    labels: Sequence[str]
    titles: Sequence[str]
    rests: Sequence[str | None]

    def __getitem__(self, row: int) -> Concept:
        title, rest = self.titles[row], self.rests[row]
        names = {} if rest is None else {"": f"{title} {rest}" if rest else title}
        return Concept(self.labels[row], names)


_Fetch = Callable[[], Iterable[Concept] | Described]


@dataclass(eq=False)
class _Shelf:
    """A `_Shelf` fetches concepts when they are first wanted, once for all who share it."""

    fetch: _Fetch

    @cached_property
    def concepts(self) -> list[Concept] | Described:
        fetched = self.fetch()
        return fetched if isinstance(fetched, Described) else list(fetched)


@dataclass(frozen=True, eq=False, repr=False)
class LabelSet:
    """A `LabelSet` has a row for each label. Nothing is read or computed until it is asked for."""

    _shelf: _Shelf = field(default_factory=lambda: _Shelf(list))
    _rows: np.ndarray = field(default_factory=lambda: np.arange(0))

    @classmethod
    def of(cls, labels: Sequence[str | Concept]) -> Self:
        """Return the set of these concepts, or of labels of which nothing else is known."""
        return cls.deferred(partial(map, _as_concept, labels), len(labels))

    @classmethod
    def deferred(cls, fetch: _Fetch, size: int) -> Self:
        """Return the set of the `size` concepts that `fetch` will give when they are needed."""
        return cls(_Shelf(fetch), np.arange(size))

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Concept]:
        return map(self._shelf.concepts.__getitem__, self._rows.tolist())

    def __repr__(self) -> str:
        return f"LabelSet({len(self):,} labels)"

    def take(self, ids: ArrayLike) -> Self:
        """Return the rows `ids`, in that order, with the relations that they have to each other."""
        return replace(self, _rows=self._rows[np.asarray(ids, np.int64)])

    @cached_property
    def concepts(self) -> list[Concept]:
        return list(self)

    @cached_property
    def texts(self) -> list[list[str]]:
        """Return each label's distinct names in all languages: the preferred ones, then synonyms.

        The list is empty for a code that has no name.
        """
        return [list(dict.fromkeys([*each.preferred, *each.synonyms])) for each in self]

    @cached_property
    def n_preferred(self) -> np.ndarray:
        """Return how many of each label's `texts` are preferred names."""
        return np.array([len(each.preferred) for each in self], np.int64)

    @cached_property
    def broader(self) -> csr_array:
        """Return the matrix (labels, labels) with a 1 at [i, j] if j is directly above i."""
        return self._links(each.broader for each in self)

    @cached_property
    def related(self) -> csr_array:
        """Return the symmetric matrix (labels, labels) with a 1 for each two related labels."""
        links = self._links(each.related for each in self)
        return csr_array(links.maximum(links.T))

    def _links(self, targets: Iterable[Sequence[str]]) -> csr_array:
        rows = {each.label: row for row, each in enumerate(self)}
        linked = [
            {rows[label] for label in labels if label in rows} - {row} if labels else ()
            for row, labels in enumerate(targets)
        ]
        return Ragged.from_lists(linked).counts(len(self))


def own_names(label: str) -> list[str]:
    """Return a label such as cast-iron as its only name, and no name for a URI or another code."""
    n_letters = sum(map(str.isalpha, label))
    is_code = label.isascii() and " " not in label and sum(map(str.isdigit, label)) > n_letters
    if not n_letters or is_code or is_uri(label):
        return []
    return [spaced(label)]


def is_uri(label: str) -> bool:
    """Tell whether a label is a URI, in full or with a prefix."""
    return bool(_URI.fullmatch(label))


def spaced(label: str) -> str:
    """Return a label with a single space for any run of hyphens, underscores and spaces."""
    return " ".join(label.replace("-", " ").replace("_", " ").split())


def _as_concept(label: str | Concept) -> Concept:
    return Concept(label) if isinstance(label, str) else label
