"""This module solves PD-Sparse's dual problem over an active set of a few labels per document.

The dual variable alpha[i, l] is at least 0 if label l is true for document i, and at most 0 if it
is false. The weights follow from the sums v[l] = sum_i alpha[i, l] x[i], as
w = soft_threshold(v, l1).
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines.jit import VECTORISE, kernel, subroutine
from xmtc_baselines.linear import bisimplex
from xmtc_baselines.parallel import Workers
from xmtc_baselines.ranking import NO_LABEL
from xmtc_baselines.sparse import UNSEEN, Rows, offsets, span, stack

_LABELS_PER_JOB = 256


class ActiveSets(NamedTuple):
    """`ActiveSets` holds the (document, label) pairs whose dual variables may be non-zero."""

    duals: Rows  # (documents, labels); a row holds all true labels, then some false ones
    n_true: np.ndarray  # (documents,): the number of true labels in each row

    @classmethod
    def of_true_labels(cls, Y: csr_array) -> Self:
        """Return the initial active sets: each document's true labels, with duals of zero."""
        duals = Rows.of(Y)._replace(data=np.zeros(Y.nnz, np.float32))
        return cls(duals, np.diff(duals.indptr))

    def documents(self) -> np.ndarray:
        """Return the index of each pair's document."""
        return np.repeat(np.arange(len(self.n_true)), np.diff(self.duals.indptr))

    def pruned(self) -> Self:
        """Return the active sets without the false labels whose duals are zero."""
        indptr, labels, duals, width = self.duals
        first_false = (indptr[:-1] + self.n_true)[self.documents()]
        keep = (np.arange(len(duals)) < first_false) | (duals != 0)
        return self._replace(duals=Rows(offsets(keep)[indptr], labels[keep], duals[keep], width))

    def extended(self, new: np.ndarray) -> Self:
        """Return the active sets with more false labels, whose duals start at zero.

        `new` has one row of labels for each document, padded with NO_LABEL.
        """
        indptr, labels, duals, width = self.duals
        found = new != NO_LABEL
        counts = found.sum(axis=1)
        places = np.repeat(indptr[1:], counts)
        labels, duals = np.insert(labels, places, new[found]), np.insert(duals, places, 0)
        return self._replace(duals=Rows(indptr + offsets(counts), labels, duals, width))


class Sums(NamedTuple):
    """`Sums` holds the sparse matrix v, laid out so that a batch can update it without searching.

    v has a stored entry, possibly zero, wherever a document of the batch can change it, and `slots`
    records the positions of those entries.
    """

    v: Rows  # (labels, features)
    slots: np.ndarray  # for each pair and each feature of its document: the position in v's row
    starts: np.ndarray  # (pairs + 1,): where each pair's slots begin

    @classmethod
    def build(
        cls, X: Rows, active: ActiveSets, batch: np.ndarray, others: Rows, workers: Workers
    ) -> Self:
        """Compute v and its slots for a batch of documents.

        `others` is the part of v that comes from the documents outside the batch.
        """
        duals, documents = active.duals, active.documents()
        live = np.zeros(len(active.n_true), bool)
        # A document's duals sum to zero, so they are all zero unless it has an active false label.
        live[batch] = np.diff(duals.indptr)[batch] > active.n_true[batch]
        starts = offsets((np.diff(X.indptr) * live)[documents])
        sums = cls(others, np.empty(starts[-1], np.uint32), starts)

        pairs = np.flatnonzero(live[documents])
        labels = duals.indices[pairs]
        by_label = _Pairs(
            indptr=offsets(np.bincount(labels, minlength=duals.width)),
            pairs=pairs[np.argsort(labels, kind="stable")],
            documents=documents,
            duals=duals.data,
        )
        parts = workers.map(
            lambda block: _add_up(X, by_label, sums, block.start, block.stop),
            workers.share(duals.width, _LABELS_PER_JOB),
        )
        return sums._replace(v=stack(list(parts)))

    def weights(self, l1: float) -> csr_array:
        """Return the weights soft_threshold(v, l1), transposed to the shape (features, labels)."""
        return _soft_threshold(self.v, l1).to_scipy().T.tocsr()


class _Pairs(NamedTuple):
    """`_Pairs` holds the active pairs of a batch, grouped by label."""

    indptr: np.ndarray  # (labels + 1,): where each label's pairs begin in `pairs`
    pairs: np.ndarray  # indices into `documents` and `duals`
    documents: np.ndarray
    duals: np.ndarray


@kernel()
def _add_up(X: Rows, by_label: _Pairs, sums: Sums, first: int, end: int) -> Rows:
    """Return rows `first` to `end` - 1 of v, with the contributions of the batch's pairs added.

    The slots of those pairs are written to `sums.slots` on the way.
    """
    others, slots, starts = sums
    room = others.indptr[end] - others.indptr[first]
    for pair in by_label.pairs[by_label.indptr[first] : by_label.indptr[end]]:
        room += starts[pair + 1] - starts[pair]
    room = min(room, (end - first) * X.width)
    indptr = np.zeros(end - first + 1, np.int64)
    all_features, all_values = np.empty(room, np.uint32), np.zeros(room, np.float32)
    slot_of = np.full(X.width, UNSEEN, np.int32)

    for row, label in enumerate(range(first, end)):
        features, values = all_features[indptr[row] :], all_values[indptr[row] :]
        size = 0
        for p in span(others.indptr, label):
            if others.data[p] != 0:
                features[size], values[size] = others.indices[p], others.data[p]
                slot_of[others.indices[p]] = size
                size += 1
        for pair in by_label.pairs[by_label.indptr[label] : by_label.indptr[label + 1]]:
            pair_slots, dual = slots[starts[pair] :], by_label.duals[pair]
            for position, p in enumerate(span(X.indptr, by_label.documents[pair])):
                feature = X.indices[p]
                new = slot_of[feature] == UNSEEN  # a branch would often be mispredicted
                slot = np.uint32(slot_of[feature] + new * (size - UNSEEN))
                pair_slots[position] = slot_of[feature] = slot
                features[slot] = feature
                values[slot] += dual * X.data[p]
                size += new
        for feature in features[:size]:
            slot_of[feature] = UNSEEN
        indptr[row + 1] = indptr[row] + size
    return Rows(indptr, all_features[: indptr[-1]].copy(), all_values[: indptr[-1]].copy(), X.width)


@subroutine()
def _soft(value: np.float32, l1: np.float32) -> np.float32:
    return value - min(max(value, -l1), l1)


@kernel()
def _soft_threshold(v: Rows, l1: float) -> Rows:
    limit = np.float32(l1)
    size = 0
    for value in v.data:
        size += abs(value) > limit
    indptr = np.zeros(len(v.indptr), np.int64)
    indices, data = np.empty(size + 1, np.uint32), np.empty(size + 1, np.float32)
    size = 0
    for label in range(len(indptr) - 1):
        for p in span(v.indptr, label):
            indices[size], data[size] = v.indices[p], _soft(v.data[p], limit)
            size += abs(v.data[p]) > limit
        indptr[label + 1] = size
    return Rows(indptr, indices[:size], data[:size], v.width)


@kernel(fastmath=VECTORISE)
def sweep(
    X: Rows,
    squares: np.ndarray,
    active: ActiveSets,
    sums: Sums,
    documents: np.ndarray,
    cost: float,
    l1: float,
) -> None:
    """Minimise the dual objective over each document's active duals in turn, and update v to match.

    `squares` holds each document's |x|^2, which is an upper bound on the objective's curvature.
    """
    indptr, labels, duals, n_labels = active.duals
    wanted, scratch = np.empty(n_labels), np.empty(n_labels)  # absolute values of duals
    limit = np.float32(l1)
    for i in documents:
        first, size, n_true = indptr[i], indptr[i + 1] - indptr[i], active.n_true[i]
        if size == n_true:
            continue
        x = X.data[X.indptr[i] : X.indptr[i + 1]]
        for a in range(size):
            pair = first + a
            v, slots = sums.v.data[sums.v.indptr[labels[pair]] :], sums.slots[sums.starts[pair] :]
            score = np.float32(0)
            for p in range(len(x)):
                score += x[p] * _soft(v[slots[p]], limit)
            if a < n_true:
                wanted[a] = duals[pair] - score / squares[i]
            else:
                wanted[a] = (1 + score) / squares[i] - duals[pair]

        bisimplex.project(wanted[n_true:size], wanted[:n_true], cost, scratch)

        for a in range(size):
            pair = first + a
            new = np.float32(wanted[a] if a < n_true else -wanted[a])
            change, duals[pair] = new - duals[pair], new
            if change != 0:
                v = sums.v.data[sums.v.indptr[labels[pair]] :]
                slots = sums.slots[sums.starts[pair] :]
                for p in range(len(x)):
                    v[slots[p]] += change * x[p]
