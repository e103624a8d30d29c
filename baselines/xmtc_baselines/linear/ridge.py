"""This module implements ridge regression from features to labels, a control with no embedding."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import checks, rng
from xmtc_baselines.callbacks import Callback, Step
from xmtc_baselines.estimator import Estimator
from xmtc_baselines.lanes import LANES
from xmtc_baselines.linear import label_search, least_squares, one_vs_all
from xmtc_baselines.parallel import Workers
from xmtc_baselines.ranking import Ranking
from xmtc_baselines.scaling import SCALINGS, Scaling, scale
from xmtc_baselines.shape import ENTRY, FLOAT, Shape
from xmtc_baselines.sparse import Rows, offsets


@dataclass(kw_only=True, eq=False, repr=False)
class Ridge(Estimator):
    """`Ridge` finds the W that minimises |Y - X W|^2 + penalty * |W|^2, and scores x by x W.

    The class also takes the arguments of `Estimator`.

    Args:
        penalty: The L2 penalty on the weights.
        label_weights: The number of weights that each label keeps, largest magnitudes first. The
            full matrix W would take features x labels numbers.
        scaling: "unit" scales each document's features to unit Euclidean length, and "none" leaves
            them unchanged.
    """

    penalty: float = 1.0
    label_weights: int = 2000
    scaling: Scaling = "unit"

    def _check(self) -> None:
        checks.positive("penalty", self.penalty)
        checks.integer("label_weights", self.label_weights)
        checks.one_of("scaling", self.scaling, SCALINGS)

    def _estimate_memory(self, shape: Shape, threads: int) -> float:
        weights = shape.labels * min(self.label_weights, shape.features)
        solvers = threads * FLOAT * LANES * (5 * shape.features + 2 * shape.documents)
        # The weights are copied when they are stacked, and again when they are transposed.
        return ENTRY * (3 * weights + shape.entries) + solvers

    def _size_settings(self, shape: Shape) -> dict[str, float]:
        return {"label_weights": self.label_weights}

    def _fit(self, X: csr_array, Y: csr_array, report: Callback) -> None:
        self.labels_ = np.unique(Y.indices).astype(np.int32)  # the labels that occur in training
        features, label_documents = Rows.of(scale(X, self.scaling)), Y.T.tocsr()[self.labels_]

        def solve(labels: slice) -> Rows:
            targets = label_documents[labels].T.toarray(order="C")
            duals, state = np.zeros_like(targets), rng.stream(self.seed, labels.start)
            weights = least_squares.solve(
                features, targets, float(self.penalty), duals, state, workers.stop
            )
            return _largest(weights.T[: targets.shape[1]].copy(), self.label_weights)

        with Workers(self.threads) as workers:
            n_labels = len(self.labels_)
            self.weights_ = one_vs_all.train(solve, n_labels, workers, self._checkpoints, report)
        report(Step("model", 1, 1, {"weights": self.weights_.nnz}, self.rank))

    def _rank(self, X: csr_array, k: int) -> Ranking:
        with Workers(self.threads) as workers:
            found = label_search.rank(scale(X, self.scaling), self.weights_, k, workers)
        return found.renamed(self.labels_)


def _largest(weights: np.ndarray, count: int) -> Rows:
    """Return a sparse matrix with the `count` entries of largest magnitude in each row."""
    n, width = weights.shape
    count = min(count, width)
    columns = np.argpartition(np.abs(weights), -count)[:, width - count :]
    values = np.take_along_axis(weights, columns, axis=1).ravel()
    return Rows(offsets(np.full(n, count)), columns.astype(np.uint32).ravel(), values, width)
