"""This module implements DiSMEC (Babbar and Schölkopf, 2017), a pruned SVM for each label."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import checks
from xmtc_baselines.callbacks import Callback, Step, logger
from xmtc_baselines.estimator import Estimator
from xmtc_baselines.jit import kernel
from xmtc_baselines.lanes import LANES
from xmtc_baselines.linear import label_search, newton, one_vs_all
from xmtc_baselines.parallel import Workers
from xmtc_baselines.ranking import Ranking
from xmtc_baselines.scaling import SCALINGS, Scaling, scale, with_bias
from xmtc_baselines.shape import ENTRY, FLOAT, Shape
from xmtc_baselines.sparse import Rows

# Times 1 / threshold: the weights that a label keeps for each distinct feature of its documents.
_KEPT_WEIGHTS = 0.05
_LARGEST_GRADIENT = 1e17  # The solver adds up the squares of such numbers in float32.


@dataclass(kw_only=True, eq=False, repr=False)
class DiSMEC(Estimator):
    """`DiSMEC` trains a classifier for each label on all the documents, and scores x by w . x.

    Each w minimises |w|^2 / 2 + cost * sum_i max(0, 1 - t_i w . x_i)^2, where t_i is +1 or -1 and
    x_i ends in a constant 1. Nothing is random. The class also takes the arguments of `Estimator`.

    Args:
        cost: The weight of the squared hinge loss relative to the L2 penalty.
        tolerance: A label's training stops when its gradient is at most tolerance * min(positives,
            negatives) / documents times as long as at w = 0.
        steps: The maximum number of Newton steps for each label.
        threshold: Weights whose magnitude is at most this are dropped after training. The default
            suits documents of unit length.
        fast_start: If True, a label starts from weights that give the mean of its documents the
            score +1, and the mean of the others -2. If False, it starts from zero. The optimum is
            the same.
        scaling: "unit" scales each document's features to unit Euclidean length, and "none" leaves
            them unchanged.
    """

    cost: float = 0.5
    tolerance: float = 0.01
    steps: int = 50
    threshold: float = 0.01
    fast_start: bool = True
    scaling: Scaling = "unit"

    def _check(self) -> None:
        checks.positive("cost", self.cost)
        checks.non_negative("tolerance", self.tolerance)
        checks.integer("steps", self.steps)
        checks.non_negative("threshold", self.threshold)
        checks.one_of("fast_start", self.fast_start, (True, False))
        checks.one_of("scaling", self.scaling, SCALINGS)

    def _estimate_memory(self, shape: Shape, threads: int) -> float:
        kept = _KEPT_WEIGHTS / max(self.threshold, 1e-6)
        weights = kept * shape.label_features(at_most=shape.features / kept)
        # A solver copies the documents inside a label's margin, which may be all of them.
        solver = FLOAT * LANES * 3 * (shape.features + shape.documents) + ENTRY * shape.entries
        # The weights are copied when they are stacked, and again when they are transposed.
        return ENTRY * (3 * weights + 2 * shape.entries) + threads * solver

    def _fit(self, X: csr_array, Y: csr_array, report: Callback) -> None:
        self.labels_ = np.unique(Y.indices).astype(np.int32)  # the labels that occur in training
        X, label_documents = with_bias(scale(X, self.scaling)), Y.T.tocsr()[self.labels_]
        if self.cost * abs(X.data).max() * X.shape[0] > _LARGEST_GRADIENT:
            raise ValueError(
                "the features or the cost are too large to train in 32 bits: "
                "set scaling to unit, or lower cost"
            )
        problem = newton.Problem(
            X=Rows.of(X),
            mean=X.mean(axis=0).astype(np.float32),
            cost=float(self.cost),
            tolerance=float(self.tolerance),
            steps=int(self.steps),
            fast_start=bool(self.fast_start),
        )
        steps = np.zeros(len(self.labels_), np.int64)

        def solve(labels: slice) -> Rows:
            positives = Rows.of(label_documents[labels])
            weights, steps[labels] = newton.solve(problem, positives, workers.stop)
            return _pruned(weights, float(self.threshold))

        with Workers(self.threads) as workers:
            self.weights_ = one_vs_all.train(solve, len(steps), workers, self._checkpoints, report)
        if late := np.count_nonzero(steps == self.steps):
            logger.warning(
                f"{late:,} of {len(steps):,} labels took all {self.steps} Newton steps, and may be "
                "far from their optimum; raise steps, or lower cost"
            )
        has_weights = np.zeros(len(steps), bool)  # The last row holds the biases.
        has_weights[self.weights_.indices[: self.weights_.indptr[-2]]] = True
        if 2 * (bare := np.count_nonzero(~has_weights)) > len(steps):
            logger.warning(
                f"{bare:,} of {len(steps):,} labels kept no feature's weight, and score all "
                "documents alike; lower threshold, or raise cost"
            )
        report(Step("model", 1, 1, {"weights": self.weights_.nnz}, self.rank))

    def _rank(self, X: csr_array, k: int) -> Ranking:
        with Workers(self.threads) as workers:
            found = label_search.rank(with_bias(scale(X, self.scaling)), self.weights_, k, workers)
        return found.renamed(self.labels_)

    def _predicted_above(self, best: np.ndarray) -> float:
        return 0.0


@kernel()
def _pruned(weights: np.ndarray, threshold: float) -> Rows:
    """Return a sparse matrix of the weights whose magnitude is above the threshold."""
    n, width = weights.shape
    indptr, size = np.zeros(n + 1, np.int64), 0
    indices, data = np.empty(weights.size, np.uint32), np.empty(weights.size, np.float32)
    for row in range(n):
        for column in range(width):
            if abs(weights[row, column]) > threshold:
                indices[size], data[size] = column, weights[row, column]
                size += 1
        indptr[row + 1] = size
    return Rows(indptr, indices[:size].copy(), data[:size].copy(), width)
