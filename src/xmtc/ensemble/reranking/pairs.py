"""`Pairs` are the candidate labels of some documents, with the operations that signals share."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import Ranking
from xmtc_baselines.sparse import Rows, paired_dots

# Each signal has a name, and a value for each pair. A saved ranker takes its inputs by name. So a
# signal may be added, but an existing one must keep its name and its meaning.
Signals = dict[str, np.ndarray]

TINY = np.float32(1e-9)  # Dividing by at least this much avoids dividing by zero.
_BLOCK_PAIRS = 1 << 12


class Pairs(NamedTuple):
    """`Pairs` lists pairs of a document and a label, sorted. Every document has at least one.

    Attributes:
        rows: Each pair's document.
        labels: Each pair's label.
        starts: The position of each document's first pair.
    """

    rows: np.ndarray
    labels: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, proposals: Iterable[np.ndarray], n_labels: int) -> Self:
        """Collect the labels of tables that have a row for each document, padded with -1."""
        table = np.hstack(list(proposals))
        keys = np.unique((np.arange(len(table))[:, None] * n_labels + table)[table >= 0])
        rows, labels = np.divmod(keys, n_labels)
        return cls(rows, labels, np.searchsorted(rows, np.arange(len(table))))

    def values(self, matrix: csr_array) -> np.ndarray:
        """Return each pair's entry in a matrix of shape (documents, labels)."""
        return matrix.sorted_indices()[self.rows, self.labels]

    def dots(self, of_documents: csr_array, of_labels: csr_array) -> np.ndarray:
        """Return the inner product of each pair's sparse rows."""
        return paired_dots(Rows.of(of_documents), self.rows, Rows.of(of_labels), self.labels)

    def dense_dots(self, of_documents: np.ndarray, of_labels: np.ndarray) -> np.ndarray:
        """Return the inner product of each pair's dense rows."""
        dots = np.empty(len(self.rows), np.float32)
        for start in range(0, len(dots), _BLOCK_PAIRS):
            block = slice(start, start + _BLOCK_PAIRS)
            dots[block] = np.vecdot(of_documents[self.rows[block]], of_labels[self.labels[block]])
        return dots

    def best(self, values: np.ndarray) -> np.ndarray:
        """Return for each pair the highest value among its document's pairs."""
        return np.maximum.reduceat(values, self.starts)[self.rows]

    def relative(self, values: np.ndarray) -> np.ndarray:
        """Return each value as a share of the highest among its document's pairs."""
        return values / self.best(values).clip(TINY)

    def order(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the pairs by document and then by falling value, and their positions from 0."""
        return np.lexsort((-values, self.rows)), np.arange(len(values)) - self.starts[self.rows]

    def log_ranks(self, values: np.ndarray) -> np.ndarray:
        """Return the logarithm of each value's rank among its document's pairs."""
        (order, positions), ranks = self.order(values), np.empty(len(values))
        ranks[order] = np.log1p(positions)
        return ranks

    def top(self, scores: np.ndarray, k: int) -> Ranking:
        """Rank each document's labels by `scores`, and keep the best k."""
        order, positions = self.order(scores)
        ranking, kept = Ranking.blank(len(self.starts), k), positions < k
        ranking.labels[self.rows[kept], positions[kept]] = self.labels[order[kept]]
        ranking.scores[self.rows[kept], positions[kept]] = scores[order[kept]]
        return ranking


def with_data(matrix: csr_array, data: np.ndarray) -> csr_array:
    """Return a matrix that has other values in the same places."""
    return csr_array((data.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape)


def row_shares(matrix: csr_array) -> csr_array:
    """Return the matrix with each row divided by its sum."""
    sums = matrix.sum(axis=1).clip(TINY)
    return with_data(matrix, matrix.data / np.repeat(sums, np.diff(matrix.indptr)))
