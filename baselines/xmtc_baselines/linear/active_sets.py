"""This module solves PD-Sparse's dual problem over an active set of a few labels per document.

The dual variable alpha[i, l] is at least 0 if label l is true for document i, and at most 0 if it
is false. The weights follow from the sums v[l] = sum_i alpha[i, l] x[i], as
w = soft_threshold(v, l1). The sums are far more than the weights, so they are never all stored.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines.jit import kernel, subroutine
from xmtc_baselines.linear import bisimplex
from xmtc_baselines.parallel import Workers
from xmtc_baselines.ranking import NO_LABEL
from xmtc_baselines.sparse import UNSEEN, Rows, offsets, product_row, span, stack

_LABELS_PER_JOB = 1024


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

    def extended(self, documents: np.ndarray, new: np.ndarray) -> Self:
        """Return the active sets with more false labels, whose duals start at zero.

        `new` has one row of labels for each of `documents`, padded with NO_LABEL.
        """
        indptr, labels, duals, width = self.duals
        found, counts = new != NO_LABEL, np.zeros(len(self.n_true), np.int64)
        counts[documents] = found.sum(axis=1)
        places = np.repeat(indptr[documents + 1], counts[documents])
        labels, duals = np.insert(labels, places, new[found]), np.insert(duals, places, 0)
        return self._replace(duals=Rows(indptr + offsets(counts), labels, duals, width))

    def weights(self, X: Rows, l1: float, workers: Workers) -> Rows:
        """Return the weights soft_threshold(v, l1), of shape (labels, features)."""
        by_label = self.duals.to_scipy().T.tocsr()
        by_label.eliminate_zeros()
        duals, limit = Rows.of(by_label), np.float32(l1)
        parts = workers.map(
            lambda block: _weights(X, duals, limit, block.start, block.stop),
            workers.share(self.duals.width, _LABELS_PER_JOB),
        )
        return stack(list(parts))


@kernel()
def _weights(X: Rows, duals: Rows, l1: np.float32, first: int, end: int) -> Rows:
    """Return the weights of the labels `first` to `end` - 1, given duals (labels, documents)."""
    room = 0
    for document in duals.indices[duals.indptr[first] : duals.indptr[end]]:
        room += X.indptr[document + 1] - X.indptr[document]
    room = min(room, (end - first) * X.width) + 1
    indptr, size = np.zeros(end - first + 1, np.int64), 0
    indices, data = np.empty(room, np.uint32), np.empty(room, np.float32)
    v, features = np.zeros(X.width, np.float32), np.empty(X.width + 1, np.uint32)
    for row in range(end - first):
        for feature in features[: product_row(duals, first + row, X, v, features)]:
            indices[size], data[size] = feature, _soft(v[feature], l1)
            size += abs(v[feature]) > l1
            v[feature] = 0
        indptr[row + 1] = size
    return Rows(indptr, indices[:size].copy(), data[:size].copy(), X.width)


class Sums(NamedTuple):
    """`Sums` holds the entries of v that a batch can change, and where to find each of them."""

    v: np.ndarray
    slots: np.ndarray  # for each pair and each feature of its document: the position in `v`
    starts: np.ndarray  # (pairs + 1,): where each pair's slots begin; other batches' have none

    @classmethod
    def build(cls, X: Rows, active: ActiveSets, batch: np.ndarray, workers: Workers) -> Self:
        """Compute the entries of v and their slots for a batch of documents."""
        duals, documents = active.duals, active.documents()
        live = np.zeros(len(active.n_true), bool)
        # A document's duals sum to zero, so they are all zero unless it has an active false label.
        live[batch] = np.diff(duals.indptr)[batch] > active.n_true[batch]
        lengths = (np.diff(X.indptr) * live)[documents]
        # Each label gets as much room in `v` as it could need.
        room = np.bincount(duals.indices, lengths, duals.width).clip(max=X.width).astype(np.int64)
        sums = cls(
            np.zeros(room.sum(), np.float32), np.empty(lengths.sum(), np.uint32), offsets(lengths)
        )
        pairs = np.flatnonzero((lengths > 0) | (duals.data != 0) & (room[duals.indices] > 0))
        labels = duals.indices[pairs]
        by_label = _Pairs(
            indptr=offsets(np.bincount(labels, minlength=duals.width)),
            pairs=pairs[np.argsort(labels, kind="stable")],
            documents=documents,
            duals=duals.data,
            first_slots=offsets(room),
        )
        workers.run(
            lambda block: _add_up(X, by_label, sums, block.start, block.stop),
            workers.share(duals.width, _LABELS_PER_JOB),
        )
        return sums


class _Pairs(NamedTuple):
    """`_Pairs` holds the active pairs that bear on a batch, grouped by label."""

    indptr: np.ndarray  # (labels + 1,): where each label's pairs begin in `pairs`
    pairs: np.ndarray  # indices into `documents` and `duals`
    documents: np.ndarray
    duals: np.ndarray
    first_slots: np.ndarray  # (labels + 1,): where each label's entries begin in v


@kernel()
def _add_up(X: Rows, by_label: _Pairs, sums: Sums, first: int, end: int) -> None:
    """Fill in `sums` for the labels `first` to `end` - 1."""
    v, slots, starts = sums
    totals, place_of = np.zeros(X.width + 1, np.float32), np.full(X.width, UNSEEN, np.int32)
    features = np.empty(X.width + 1, np.uint32)
    for label in range(first, end):
        pairs = by_label.pairs[by_label.indptr[label] : by_label.indptr[label + 1]]
        base, size = by_label.first_slots[label], 0
        # A feature's total is at its place plus 1. Those without a place all go to position 0.
        for pair in pairs:
            if starts[pair] < starts[pair + 1]:
                at, dual = np.uint64(starts[pair]), by_label.duals[pair]
                for p in span(X.indptr, by_label.documents[pair]):
                    feature = X.indices[p]
                    new = place_of[feature] == UNSEEN  # a branch would often be mispredicted
                    place = np.uint32(place_of[feature] + new * (size - UNSEEN))
                    place_of[feature], features[place], slots[at] = place, feature, base + place
                    totals[place + np.uint32(1)] += dual * X.data[p]
                    size, at = size + new, at + np.uint64(1)
        for pair in pairs:
            if starts[pair] == starts[pair + 1]:
                dual = by_label.duals[pair]
                for p in span(X.indptr, by_label.documents[pair]):
                    totals[np.uint32(place_of[X.indices[p]] - UNSEEN)] += dual * X.data[p]
        for entry in range(size):
            v[base + entry], totals[entry + 1] = totals[entry + 1], 0
            place_of[features[entry]] = UNSEEN


@subroutine()
def _soft(value: np.float32, l1: np.float32) -> np.float32:
    return value - min(max(value, -l1), l1)


@kernel()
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
    indptr, _, duals, n_labels = active.duals
    v, slots, starts = sums
    wanted, scratch = np.empty(n_labels), np.empty(n_labels)  # absolute values of duals
    limit = np.float32(l1)
    for i in documents:
        first, size, n_true = indptr[i], indptr[i + 1] - indptr[i], active.n_true[i]
        if size == n_true:
            continue
        x = X.data[X.indptr[i] : X.indptr[i + 1]]
        for a in range(size):
            pair, score = first + a, np.float32(0)
            for position, p in enumerate(span(starts, pair)):
                score += x[np.uint64(position)] * _soft(v[slots[p]], limit)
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
                for position, p in enumerate(span(starts, pair)):
                    v[slots[p]] += change * x[np.uint64(position)]
