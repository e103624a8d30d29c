"""PD-Sparse (Yen et al., 2016): a linear model that is sparse in its weights and in its duals.

    minimise  sum_l (|w_l|^2 / 2 + l1 * |w_l|_1)
              + cost * sum_i max(0, 1 + (best false score of i) - (worst true score of i))

`frank_wolfe` has the solver, and says where it departs from the paper's.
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
from xmtc_baselines.parallel import Workers
from xmtc_baselines.ranking import Ranking
from xmtc_baselines.scaling import SCALINGS, Scaling, scale
from xmtc_baselines.sparse import Rows


@dataclass(kw_only=True, eq=False, repr=False)
class PDSparse(Estimator):
    """A sparse linear model that separates each document's true labels from its false ones.

    Args:
        l1: The L1 penalty, the paper's lambda. Larger values give fewer weights.
        cost: Weight of the loss against both penalties.
        epochs: The most searches for violating labels.
        new_labels: The most labels that a search adds to a document's active set. None stands
            for twice the mean number of true labels, and at least 5.
        sweeps: Passes over the active sets after each search.
        tolerance: Training ends when the duality gap is below this share of the objective.
        patience: It also ends after this many validation scores without a new best. Wherever there
            are such scores, the best weights are the ones kept.
        scaling: "unit" divides each document by its Euclidean length; "none" leaves it.
    """

    l1: float = 0.01
    cost: float = 1.0
    epochs: int = 50
    new_labels: int | None = None
    sweeps: int = 3
    tolerance: float = 0.01
    patience: int = 5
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
        checks.one_of("scaling", self.scaling, SCALINGS)

    def _fit(self, X: csr_array, Y: csr_array, report: Callback) -> None:
        self.labels_ = np.unique(Y.indices).astype(np.int32)  # those that have documents
        best_score, best_weights, waited = -np.inf, None, 0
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
                        best_score, best_weights, waited = step.score, self.weights_, 0
                if waited == self.patience or logs["duality_gap"] <= self.tolerance:
                    break
        if best_weights is not None:
            self.weights_ = best_weights

    def _rank(self, X: csr_array, k: int) -> Ranking:
        with Workers(self.threads) as workers:
            found = label_search.rank(scale(X, self.scaling), self.weights_, k, workers)
        return found.renamed(self.labels_)
