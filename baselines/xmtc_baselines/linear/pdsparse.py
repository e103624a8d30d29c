"""PD-Sparse (Yen et al., 2016).

    minimise  sum_l (|w_l|^2 / 2 + l1 * |w_l|_1)
              + cost * sum_i max(0, 1 + (best false score of i) - (worst true score of i))

by fully corrective block-coordinate Frank-Wolfe on the dual. The paper searches for a document's
violating labels just before it updates that document, on a sample of its features. Here an epoch
first searches for all documents, exactly and in parallel, and then updates them. The optimum is the
same, and the search yields the duality gap.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import checks
from xmtc_baselines.callbacks import Callback, Step
from xmtc_baselines.estimator import Estimator
from xmtc_baselines.linear import label_search
from xmtc_baselines.linear.active_sets import ActiveSets, Sums, sweep
from xmtc_baselines.parallel import Workers, blocks
from xmtc_baselines.ranking import NO_LABEL, Ranking
from xmtc_baselines.scaling import SCALINGS, Scaling, scale, squared_lengths
from xmtc_baselines.sparse import Rows

_BLOCK = 512  # documents in one call of a kernel


@dataclass(kw_only=True, eq=False, repr=False)
class PDSparse(Estimator):
    """A sparse linear model that separates each document's true labels from its false ones.

    Args:
        l1: The L1 penalty, the paper's lambda. Larger values give fewer weights.
        cost: Weight of the loss against both penalties.
        epochs: The most searches for violating labels.
        new_labels: The most labels that a search adds to a document's active set.
        sweeps: Passes over the active sets after each search.
        tolerance: Training ends when the duality gap is below this share of the objective.
        patience: It also ends after this many validation scores without a new best. Wherever there
            are such scores, the best weights are the ones kept.
        scaling: "unit" divides each document by its Euclidean length; "none" leaves it.
    """

    l1: float = 0.1
    cost: float = 1.0
    epochs: int = 50
    new_labels: int = 5
    sweeps: int = 3
    tolerance: float = 0.01
    patience: int = 3
    scaling: Scaling = "none"

    def _check(self) -> None:
        checks.non_negative("l1", self.l1)
        checks.positive("cost", self.cost)
        checks.integer("epochs", self.epochs)
        checks.integer("new_labels", self.new_labels)
        checks.integer("sweeps", self.sweeps)
        checks.non_negative("tolerance", self.tolerance)
        checks.integer("patience", self.patience)
        checks.one_of("scaling", self.scaling, SCALINGS)

    def _fit(self, X: csr_array, Y: csr_array, report: Callback) -> None:
        self.labels_ = np.unique(Y.indices).astype(np.int32)  # those that have documents
        best_score, best_weights, waited = -np.inf, None, 0
        with Workers(self.threads) as workers:
            epochs = self._optimise(Rows.of(scale(X, self.scaling)), Y[:, self.labels_], workers)
            for epoch, (self.weights_, logs) in enumerate(epochs, start=1):
                report(step := Step("epoch", epoch, self.epochs, logs, self.rank))
                if step.score is not None:
                    waited += 1
                    if step.score > best_score:
                        best_score, best_weights, waited = step.score, self.weights_, 0
                if waited == self.patience or logs["duality_gap"] <= self.tolerance:
                    break
        if best_weights is not None:
            self.weights_ = best_weights

    def _optimise(
        self, X: Rows, Y: csr_array, workers: Workers
    ) -> Iterator[tuple[csr_array, dict[str, float]]]:
        """The weights (features x labels) after each epoch, and its points for the curves."""
        random = np.random.default_rng(self.seed)
        cost, l1 = float(self.cost), float(self.l1)
        squares = squared_lengths(X)
        documents = np.flatnonzero((squares > 0) & (np.diff(Y.indptr) > 0))
        active = ActiveSets.of_true_labels(Y)

        def search(weights: csr_array) -> tuple[np.ndarray, float]:
            n, n_labels = Y.shape
            found = np.full((n, min(self.new_labels, n_labels)), NO_LABEL, np.int32)
            starts, losses, W = random.integers(n_labels, size=n), np.zeros(n), Rows.of(weights)
            workers.run(
                lambda block: label_search.find_violators(
                    X, W, *active, documents[block], starts, found, losses
                ),
                blocks(len(documents), _BLOCK),
            )
            return found, losses.sum()

        violators, _ = search(csr_array((X.width, Y.shape[1]), dtype=np.float32))
        for _ in range(self.epochs):
            active = active.extended(violators)
            sums = Sums.build(X, active, workers)
            for _ in range(self.sweeps):
                order = random.permutation(documents)
                for block in blocks(len(order), _BLOCK):
                    sweep(X, squares, active, sums, order[block], cost, l1)
            weights, active = sums.weights(l1), active.pruned()
            del sums  # the largest thing in memory
            violators, loss = search(weights)
            yield weights, self._logs(weights, active, loss)

    def _logs(self, weights: csr_array, active: ActiveSets, loss: float) -> dict[str, float]:
        w, duals = weights.data, active.duals.data
        ridge = np.square(w).sum(dtype=np.float64) / 2
        primal = ridge + self.l1 * np.abs(w).sum(dtype=np.float64) + self.cost * loss
        dual = -ridge - duals[duals < 0].sum(dtype=np.float64)
        return {
            "objective": float(primal),
            "duality_gap": float((primal - dual) / primal) if primal else 0.0,
            "active_labels": len(duals) / len(active.n_true),
            "weights": weights.nnz,
        }

    def _rank(self, X: csr_array, k: int) -> Ranking:
        weights = Rows.of(self.weights_)
        labels, scores = Ranking.blank(X.shape[0], k)

        def fill(block: slice) -> None:
            features = Rows.of(scale(X[block], self.scaling))
            label_search.rank(features, weights, labels[block], scores[block])

        with Workers(self.threads) as workers:
            workers.run(fill, blocks(X.shape[0], _BLOCK))
        return Ranking(np.where(labels == NO_LABEL, NO_LABEL, self.labels_[labels]), scores)
