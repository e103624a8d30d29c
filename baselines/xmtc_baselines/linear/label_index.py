"""This module finds a linear model's best labels in a time that does not grow with their number.

A frequent feature has a weight for nearly every label, so an exact search is linear in the labels.
Here each feature lists only its largest weights. The scores from those give a shortlist, and only
the labels on it are scored exactly.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines.jit import kernel, subroutine
from xmtc_baselines.parallel import Workers
from xmtc_baselines.ranking import NO_LABEL, Ranking
from xmtc_baselines.selection import keep_largest, replace_worst
from xmtc_baselines.sparse import Rows, add_row, paired_dots, span

# A job unpacks each label's weights once, so jobs are large, and grow if there are very many.
_BLOCK, _JOBS = 16_384, 16
# Scanning all labels beats reading a document's weights again, up to this many labels a weight.
_SCAN = 2


class LabelIndex(NamedTuple):
    """A `LabelIndex` holds a linear model's weights, and the largest of them by feature."""

    weights: Rows  # (labels, features)
    largest: Rows  # (features, labels)

    @classmethod
    def of(cls, weights: Rows, depth: int, workers: Workers) -> Self:
        """Index the weights. Each feature lists the `depth` of its weights that are largest."""
        return cls(weights, keep_largest(Rows.of(weights.to_scipy().T.tocsr()), depth, workers))

    def shortlist(
        self, X: Rows, documents: np.ndarray, size: int, without: Rows, starts: np.ndarray
    ) -> np.ndarray:
        """Return `size` labels that probably score highest for each of the documents, in any order.

        The labels in a document's row of `without` are left out. Labels without a weight on its
        features all tie at 0, and those that follow its entry in `starts` are taken.
        """
        found = Ranking.blank(len(documents), min(size, self.largest.width))
        _shortlist(X, self.largest, documents, without, starts, found)
        return found.labels

    def scores(self, X: Rows, documents: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Return the exact score of each pair of document and label. NO_LABEL scores -inf."""
        documents, shape = np.broadcast_to(documents, labels.shape).ravel(), labels.shape
        labels, scores = labels.ravel(), np.full(labels.size, -np.inf, np.float32)
        order = np.argsort(labels, kind="stable")[np.count_nonzero(labels == NO_LABEL) :]
        by_label = labels[order].astype(np.int64)
        scores[order] = paired_dots(self.weights, by_label, X, documents[order])
        return scores.reshape(shape)

    def rank(self, X: csr_array, k: int, shortlist: int, workers: Workers) -> Ranking:
        """Return the k best labels of each document's shortlist."""
        rows, n = Rows.of(X), X.shape[0]
        nothing = Rows.of(csr_array((n, self.largest.width), dtype=np.float32))
        ranking, starts = Ranking.blank(n, k), np.zeros(n, np.int64)

        def rank(block: slice) -> None:
            documents = np.arange(block.start, block.stop)
            labels = self.shortlist(rows, documents, max(k, shortlist), nothing, starts)
            scores = self.scores(rows, documents[:, None], labels)
            best = np.lexsort((labels, -scores))[:, :k]
            for whole, part in zip(ranking, (labels, scores), strict=True):
                whole[block, : best.shape[1]] = np.take_along_axis(part, best, axis=1)

        workers.run(rank, jobs(n, workers))
        return ranking


def jobs(n_documents: int, workers: Workers) -> list[slice]:
    """Cut the documents to search for into the jobs of a pool."""
    return workers.share(n_documents, max(_BLOCK, -(-n_documents // _JOBS)))


@kernel()
def _shortlist(
    X: Rows, largest: Rows, documents: np.ndarray, without: Rows, starts: np.ndarray, found: Ranking
) -> None:
    n_labels = largest.width
    sums = np.zeros(n_labels, np.float32)
    for row, i in enumerate(documents):
        labels, heap, n_read = found.labels[row], found.scores[row], 0
        for p in span(X.indptr, i):
            feature = np.int64(X.indices[p])
            add_row(largest, feature, np.float64(X.data[p]), sums)
            n_read += largest.indptr[feature + 1] - largest.indptr[feature]
        for p in span(without.indptr, i):
            sums[without.indices[p]] = np.nan  # It neither equals 0 nor beats anything.
        for step in range(n_labels):
            if heap[0] == 0:
                break
            label = (starts[i] + step) % n_labels
            if sums[label] == 0:
                replace_worst(labels, heap, np.int32(label), np.float32(0))
        worst = heap[0]
        if n_labels < _SCAN * n_read:
            for column in range(np.uint64(n_labels)):
                if sums[column] > worst:
                    worst = _offer(np.int32(column), sums[column], labels, heap)
            sums[:] = 0
            continue
        for p in span(X.indptr, i):
            for q in span(largest.indptr, np.int64(X.indices[p])):
                reached = largest.indices[q]
                if sums[reached] > worst:
                    worst = _offer(np.int32(reached), sums[reached], labels, heap)
                sums[reached] = 0
        for p in span(without.indptr, i):
            sums[without.indices[p]] = 0


@subroutine(_nrt=False)
def _offer(label: np.int32, score: np.float32, labels: np.ndarray, heap: np.ndarray) -> np.float32:
    """Push a label onto the heap unless it scores 0, and return the heap's worst score."""
    if score != 0:
        replace_worst(labels, heap, label, score)
    return heap[0]
