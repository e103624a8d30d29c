"""This module solves PD-Sparse's dual problem by fully corrective block-coordinate Frank-Wolfe.

The paper searches for a document's violating labels just before it updates that document, using a
sample of its features. This solver first searches a whole batch, exactly and in parallel, and then
updates it. The optimum is the same, and a search over all documents also yields the duality gap.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines.linear.active_sets import ActiveSets, Sums, sweep
from xmtc_baselines.linear.label_search import find_violators
from xmtc_baselines.parallel import Workers, blocks
from xmtc_baselines.ranking import NO_LABEL
from xmtc_baselines.scaling import squared_lengths
from xmtc_baselines.sparse import Rows

_BLOCK = 512  # the most documents in one call of a kernel
_SMALLEST_BATCH = 128
_MOST_BATCHES = 128
# Batches grow when v has more than this many entries for each entry that a batch updates.
_COPY_RATIO = 8


@dataclass
class FrankWolfe:
    """`FrankWolfe` holds the state of one optimisation. `PDSparse` describes its settings."""

    X: Rows
    Y: csr_array
    l1: float
    cost: float
    new_labels: int
    sweeps: int
    random: np.random.Generator
    workers: Workers

    def __post_init__(self) -> None:
        self.squares = squared_lengths(self.X)
        self.active = ActiveSets.of_true_labels(self.Y)
        self.weights = csr_array((self.X.width, self.Y.shape[1]), dtype=np.float32)

    def epochs(self) -> Iterator[dict[str, float]]:
        """Update `weights` for one epoch after another, endlessly, and yield each epoch's logs."""
        documents = np.flatnonzero((self.squares > 0) & (np.diff(self.Y.indptr) > 0))
        nothing = Rows.of(csr_array(self.weights.shape[::-1], dtype=np.float32))
        self._first_epoch(self.random.permutation(documents), nothing)
        while True:
            violators, loss = self._search(documents)
            yield self._logs(loss)
            self._correct(documents, violators, nothing, self.sweeps)

    def _first_epoch(self, documents: np.ndarray, v: Rows) -> None:
        """Run the first epoch in small batches, because the weights change quickly at the start.

        Each batch copies v, the matrix of sums that `active_sets` defines. As v grows, the batches
        are made larger, so that the copying does not cost more than the updates.
        """
        size = max(_SMALLEST_BATCH, len(documents) // _MOST_BATCHES)
        while len(documents):
            batch, documents = documents[:size], documents[size:]
            v, slots, _ = self._correct(batch, self._search(batch)[0], v, sweeps=1)
            if len(v.data) > _COPY_RATIO * len(slots):
                size += size // 4

    def _search(self, documents: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the labels to add to these documents' active sets, and their total loss."""
        n, n_labels = self.Y.shape
        weights = Rows.of(self.weights)
        starts = self.random.integers(n_labels, size=n)
        found = np.full((n, min(self.new_labels, n_labels)), NO_LABEL, np.int32)
        losses = np.zeros(n)

        def search(block: slice) -> None:
            find_violators(self.X, weights, *self.active, documents[block], starts, found, losses)

        self.workers.run(search, self.workers.share(len(documents), _BLOCK))
        return found, losses.sum()

    def _correct(
        self, documents: np.ndarray, violators: np.ndarray, others: Rows, sweeps: int
    ) -> Sums:
        """Add the violators to the documents' active sets, and minimise over those sets.

        Afterwards `weights` is updated, and the false labels whose duals are zero are dropped.
        """
        active = self.active.extended(violators)
        sums = Sums.build(self.X, active, documents, others, self.workers)
        for _ in range(sweeps):
            order = self.random.permutation(documents)
            for block in blocks(len(order), _BLOCK):
                sweep(self.X, self.squares, active, sums, order[block], self.cost, self.l1)
        self.weights, self.active = sums.weights(self.l1), active.pruned()
        return sums

    def _logs(self, loss: float) -> dict[str, float]:
        w, duals = self.weights.data, self.active.duals.data
        ridge = np.square(w).sum(dtype=np.float64) / 2
        primal = ridge + self.l1 * np.abs(w).sum(dtype=np.float64) + self.cost * loss
        dual = -ridge - duals[duals < 0].sum(dtype=np.float64)
        return {
            "objective": float(primal),
            "duality_gap": float((primal - dual) / primal) if primal else 0.0,
            "active_labels": len(duals) / self.Y.shape[0],
            "weights": self.weights.nnz,
        }
