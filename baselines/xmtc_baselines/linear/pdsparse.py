"""This module implements PD-Sparse (Yen et al., 2016).

It is a linear model whose weights (the primal variables) and dual variables are both sparse:

    minimise  sum_l (|w_l|^2 / 2 + l1 * |w_l|_1)
              + cost * sum_i max(0, 1 + (best false score of i) - (worst true score of i))

The `frank_wolfe` module holds the solver, and describes how it differs from the paper's.
"""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import checks
from xmtc_baselines.callbacks import Callback, Step
from xmtc_baselines.estimator import Estimator
from xmtc_baselines.linear import label_search
from xmtc_baselines.linear.frank_wolfe import FrankWolfe
from xmtc_baselines.linear.post_solve import post_solve
from xmtc_baselines.parallel import Workers
from xmtc_baselines.ranking import Ranking
from xmtc_baselines.scaling import SCALINGS, Scaling, scale
from xmtc_baselines.sparse import Rows


@dataclass(kw_only=True, eq=False, repr=False)
class PDSparse(Estimator):
    """`PDSparse` is a sparse linear model that scores a document's true labels above all others.

    The solver keeps an active set for each document: its true labels, and the few false labels that
    violate the margin. The class also takes the arguments of `Estimator`.

    Args:
        l1: The L1 penalty, which is the paper's lambda. Larger values give fewer non-zero weights.
        cost: The weight of the loss relative to the L1 and L2 penalties.
        epochs: The maximum number of epochs. Each epoch searches once for violating labels.
        new_labels: The maximum number of labels that one search adds to a document's active set.
            None means twice the mean number of true labels per document, but at least 5.
        sweeps: The number of optimisation passes over the active sets after each search.
        tolerance: Training stops when the duality gap is at most this fraction of the objective.
        patience: Training also stops after this many validation scores in a row without a new best.
            Callbacks supply these scores. If there are any, the best-scoring weights are kept.
        post_sweeps: The number of passes of the post-solve, which fits the non-zero weights again
            without the L1 penalty. 0 leaves it out.
        scaling: "unit" scales each document's features to unit Euclidean length, and "none" leaves
            them unchanged.
    """

    l1: float = 0.01
    cost: float = 1.0
    epochs: int = 50
    new_labels: int | None = None
    sweeps: int = 3
    tolerance: float = 0.01
    patience: int = 5
    post_sweeps: int = 0
    scaling: Scaling = "none"

    def _check(self) -> None:
        checks.non_negative("l1", self.l1)
        checks.positive("cost", self.cost)
        checks.integer("epochs", self.epochs)
        if self.new_labels is not None:
            checks.integer("new_labels", self.new_labels)
        checks.integer("sweeps", self.sweeps)
        checks.non_negative("tolerance", self.tolerance)
        checks.integer("patience", self.patience)
        checks.integer("post_sweeps", self.post_sweeps, at_least=0)
        checks.one_of("scaling", self.scaling, SCALINGS)

    def _fit(self, X: csr_array, Y: csr_array, report: Callback) -> None:
        self.labels_ = np.unique(Y.indices).astype(np.int32)  # the labels that occur in training
        best_score, best, waited = -np.inf, None, 0
        with Workers(self.threads) as workers:
            solver = FrankWolfe(
                X=Rows.of(scale(X, self.scaling)),
                Y=Y[:, self.labels_],
                l1=float(self.l1),
                cost=float(self.cost),
                new_labels=self.new_labels or max(5, 2 * Y.nnz // Y.shape[0]),
                sweeps=self.sweeps,
                random=np.random.default_rng(self.seed),
                workers=workers,
            )
            for epoch, logs in enumerate(islice(solver.epochs(), self.epochs), start=1):
                self.weights_ = solver.weights
                report(step := Step("epoch", epoch, self.epochs, logs, self.rank))
                if step.score is not None:
                    waited += 1
                    if step.score > best_score:
                        best_score, best, waited = step.score, (solver.active, solver.weights), 0
                if waited == self.patience or logs["duality_gap"] <= self.tolerance:
                    break
        active, self.weights_ = best or (solver.active, solver.weights)
        if self.post_sweeps:
            settings = solver.cost, self.post_sweeps, solver.random
            self.weights_ = post_solve(solver.X, active, self.weights_, *settings)

    def _rank(self, X: csr_array, k: int) -> Ranking:
        with Workers(self.threads) as workers:
            found = label_search.rank(scale(X, self.scaling), self.weights_, k, workers)
        return found.renamed(self.labels_)
