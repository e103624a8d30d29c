"""This module solves PD-Sparse's dual problem by fully corrective block-coordinate Frank-Wolfe.

The paper searches for a document's violating labels just before it updates that document, using a
sample of its features. This solver first searches a whole batch in parallel, using the largest
weights of every feature, and then updates it. A search over all documents also yields the loss, and
so the duality gap. Where the search misses a document's best false label, both come out too low.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xmtc_baselines.linear import label_index
from xmtc_baselines.linear.active_sets import ActiveSets, Sums, sweep
from xmtc_baselines.linear.label_index import LabelIndex
from xmtc_baselines.parallel import Workers, blocks
from xmtc_baselines.ranking import NO_LABEL
from xmtc_baselines.scaling import squared_lengths
from xmtc_baselines.sparse import Rows, offsets

# A batch holds a slot for each feature of each active pair, and reads all its labels' documents. So
# many batches would take quadratic time. They are made larger instead, as far as 32 bits allow.
_BATCH_SLOTS, _BATCHES, _MOST_SLOTS = 1 << 28, 8, 3 << 30
_BLOCK = 512  # the most documents in one call of the kernel that sweeps
_SHORTLIST = 4  # The search scores this many times as many labels exactly as it may add.
# A batch of the first epoch has this share of the documents before it, and at least this many.
_GROWTH, _SMALLEST_BATCH = 0.25, 128
_SPARE_SLOTS = 1 << 30  # Keeping the batches small may cost the reading of so many further slots.


class Iterate(NamedTuple):
    """An `Iterate` is the solver's state after an epoch. The weights follow from it."""

    active: ActiveSets
    violators: np.ndarray  # the labels that each usable document adds next, padded with NO_LABEL


def n_batches(slots: float) -> int:
    """Return the number of batches in which the sweeps take documents with so many slots."""
    return 1 + int(max(min(slots // _BATCH_SLOTS, _BATCHES - 1), slots // _MOST_SLOTS))


@dataclass
class FrankWolfe:
    """`FrankWolfe` takes the steps of one optimisation. `PDSparse` describes its settings."""

    X: Rows
    start: ActiveSets
    l1: float
    cost: float
    new_labels: int
    search_depth: int
    sweeps: int
    workers: Workers

    def __post_init__(self) -> None:
        self.squares = squared_lengths(self.X)
        self.documents = np.flatnonzero((self.squares > 0) & (self.start.n_true > 0))

    def epoch(
        self, last: Iterate | None, random: np.random.Generator
    ) -> tuple[Iterate, Rows, dict[str, float]]:
        """Run the epoch after `last`, and return its iterate, its weights and its logs."""
        if last is None:
            active = self._first_epoch(random)
        else:
            active = last.active.extended(self.documents, last.violators)
            active = self._correct(active, self.documents, self.sweeps, random)
        index = self._index(active)
        violators, loss = self._search(index, active, self.documents, random)
        return Iterate(active, violators), index.weights, self._logs(active, index.weights, loss)

    def weights(self, active: ActiveSets) -> Rows:
        """Return the weights (labels, features) that follow from the duals."""
        return active.weights(self.X, self.l1, self.workers)

    def _index(self, active: ActiveSets) -> LabelIndex:
        return LabelIndex.of(self.weights(active), self.search_depth, self.workers)

    def _first_epoch(self, random: np.random.Generator) -> ActiveSets:
        """Run the first epoch in growing batches, because the weights change quickly at the start.

        Each batch computes all the weights again. While the batches grow geometrically, that costs
        a fixed multiple of computing them once. They grow until they reach `_batch_limit`.
        """
        active, documents, done = self.start, random.permutation(self.documents), 0
        limit = self._batch_limit()
        while done < len(documents):
            batch = documents[done : done + max(_SMALLEST_BATCH, int(min(_GROWTH * done, limit)))]
            violators, _ = self._search(self._index(active), active, batch, random)
            active = self._correct(active.extended(batch, violators), batch, 1, random)
            done += len(batch)
        return active

    def _batch_limit(self) -> float:
        """Return the number of documents at which the first epoch's batches stop growing.

        A batch's search does not see that batch's updates, which costs precision where they touch
        each label many times. So a batch has each true label about twice, unless the data is too
        large to afford that many batches.
        """
        n_true, n_labels = self.start.n_true, self.start.duals.width
        slots = float((n_true + self.new_labels) @ np.diff(self.X.indptr))
        return len(n_true) * max(2 * n_labels / max(n_true.sum(), 1), slots / _SPARE_SLOTS)

    def _search(
        self,
        index: LabelIndex,
        active: ActiveSets,
        documents: np.ndarray,
        random: np.random.Generator,
    ) -> tuple[np.ndarray, float]:
        """Return the labels to add to these documents' active sets, and their total loss.

        Adding a false label lowers the objective if it outscores one of the active false labels.
        If there are none, it must score more than the lowest true score minus 1.
        """
        n_labels = active.duals.width
        # Without random starts, every document would pick the same few labels among those that tie.
        starts = random.integers(n_labels, size=len(active.n_true))
        found = np.empty((len(documents), min(self.new_labels, n_labels)), np.int32)
        losses = np.empty(len(documents))

        def search(block: slice) -> None:
            rows, size = documents[block], _SHORTLIST * self.new_labels
            lowest_true, lowest_false, highest_false = self._extremes(index, active, rows)
            labels = index.shortlist(self.X, rows, size, active.duals, starts)
            scores = index.scores(self.X, rows[:, None], labels)
            best = np.argsort(-scores, kind="stable")[:, : self.new_labels]
            labels, scores = (np.take_along_axis(part, best, axis=1) for part in (labels, scores))
            bar = np.where(lowest_false < np.inf, lowest_false, lowest_true - 1)
            found[block] = np.where(scores > bar[:, None], labels, NO_LABEL)
            losses[block] = (1 + np.maximum(highest_false, scores[:, 0]) - lowest_true).clip(min=0)

        self.workers.run(search, label_index.jobs(len(documents), self.workers))
        return found, losses.sum()

    def _extremes(
        self, index: LabelIndex, active: ActiveSets, documents: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the lowest true, lowest false and highest false score in each active set."""
        indptr = active.duals.indptr
        sizes = indptr[documents + 1] - indptr[documents]
        owners, firsts = np.repeat(documents, sizes), offsets(sizes)[:-1]
        places = np.arange(len(owners)) - np.repeat(firsts, sizes)
        labels = active.duals.indices[indptr[owners] + places].astype(np.int32)
        scores, is_true = index.scores(self.X, owners, labels), places < active.n_true[owners]
        return (
            np.minimum.reduceat(np.where(is_true, scores, np.inf), firsts),
            np.minimum.reduceat(np.where(is_true, np.inf, scores), firsts),
            np.maximum.reduceat(np.where(is_true, -np.inf, scores), firsts),
        )

    def _correct(
        self, active: ActiveSets, documents: np.ndarray, sweeps: int, random: np.random.Generator
    ) -> ActiveSets:
        """Minimise over these documents' active sets, and drop the false labels left at zero."""
        slots = np.diff(active.duals.indptr)[documents] @ np.diff(self.X.indptr)[documents]
        for batch in np.array_split(random.permutation(documents), n_batches(slots)):
            sums = Sums.build(self.X, active, batch, self.workers)
            for _ in range(sweeps):
                order = random.permutation(batch)
                for block in blocks(len(order), _BLOCK):
                    sweep(self.X, self.squares, active, sums, order[block], self.cost, self.l1)
            del sums  # Its memory is needed for the next batch's.
        return active.pruned()

    def _logs(self, active: ActiveSets, weights: Rows, loss: float) -> dict[str, float]:
        w, duals = weights.data, active.duals.data
        ridge = np.square(w).sum(dtype=np.float64) / 2
        primal = ridge + self.l1 * np.abs(w).sum(dtype=np.float64) + self.cost * loss
        dual = -ridge - duals[duals < 0].sum(dtype=np.float64)
        return {
            "objective": float(primal),
            "duality_gap": float((primal - dual) / primal) if primal else 0.0,
            "active_labels": len(duals) / len(active.n_true),
            "weights": len(w),
        }
