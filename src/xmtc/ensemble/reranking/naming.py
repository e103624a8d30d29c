"""This module goes from a label to its several names, and from their values back to the label."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from xmtc.data.documents import Documents
from xmtc.data.ragged import Ragged
from xmtc.ensemble.reranking.pairs import Pairs


class NamePairs(NamedTuple):
    """`NamePairs` has a pair of document and name for each name of each candidate label.

    Attributes:
        pairs: Those pairs, with the names' numbers in place of labels.
        offsets: The position of each candidate's first pair, followed by the number of pairs.
    """

    pairs: Pairs
    offsets: np.ndarray

    def highest(self, values: np.ndarray) -> np.ndarray:
        """Return each candidate's highest value among its names, or 0 if it has no name."""
        highest = np.maximum.reduceat(np.append(values, -np.inf), self.offsets[:-1])
        return np.where(np.diff(self.offsets), highest, 0)

    def chooser(self, merits: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Return a function that gives each candidate the value of its name with the most merit."""
        lengths = np.diff(self.offsets)
        order = np.lexsort((-merits, np.repeat(np.arange(len(lengths)), lengths)))
        chosen = np.where(lengths, np.append(order, -1)[self.offsets[:-1]], -1)
        return lambda values: np.append(values, 0)[chosen]


class Naming(NamedTuple):
    """A `Naming` says which names belong to which label. A label's names are consecutive.

    Attributes:
        owners: The label of each name.
        offsets: The number of each label's first name, followed by the number of names.
    """

    owners: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, names: Documents) -> Self:
        owners = names.labels.indices
        return cls(owners, np.searchsorted(owners, np.arange(names.labels.shape[1] + 1)))

    def expand(self, pairs: Pairs) -> NamePairs:
        names = Ragged(np.arange(len(self.owners)), self.offsets).take(pairs.labels)
        rows = np.repeat(pairs.rows, names.lengths)
        return NamePairs(Pairs(rows, names.values, names.offsets[pairs.starts]), names.offsets)
