"""This module implements PD-Sparse (Yen et al., 2016).

It is a linear model whose weights (the primal variables) and dual variables are both sparse:

    minimise  sum_l (|w_l|^2 / 2 + l1 * |w_l|_1)
              + cost * sum_i max(0, 1 + (best false score of i) - (worst true score of i))

The `frank_wolfe` module holds the solver, and describes how it differs from the paper's.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import checks
from xmtc_baselines.callbacks import Callback, Step
from xmtc_baselines.estimator import Estimator
from xmtc_baselines.linear import label_search
from xmtc_baselines.linear.active_sets import ActiveSets
from xmtc_baselines.linear.frank_wolfe import FrankWolfe, Iterate, n_batches
from xmtc_baselines.linear.label_index import LabelIndex
from xmtc_baselines.linear.post_solve import post_solve
from xmtc_baselines.parallel import Workers
from xmtc_baselines.ranking import Ranking
from xmtc_baselines.scaling import SCALINGS, Scaling, scale
from xmtc_baselines.shape import ENTRY, FLOAT, Shape
from xmtc_baselines.sparse import Rows

# A model of more labels than this ranks through an index. Its search is deeper than training's.
_EXACT_LABELS = 50_000
_RANKING_DEPTH, _RANKING_SHORTLIST = 3, 100


class _Progress(NamedTuple):
    """`_Progress` holds all that a fit needs in order to go on after an epoch."""

    last: Iterate
    best: ActiveSets  # those of the best validation score, or the last if there are no scores
    scores: np.ndarray  # each epoch's validation score, or NaN
    gap: float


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
            None means twice the mean number of true labels per document, but at least 10.
        search_depth: The number of each feature's weights that the search reads, largest first. It
            bounds a document's search, however many labels there are.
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
    search_depth: int = 768
    sweeps: int = 2
    tolerance: float = 0.01
    patience: int = 5
    post_sweeps: int = 0
    scaling: Scaling = "none"

    index_: LabelIndex = field(init=False)  # A model of few labels has `weights_` instead.

    def _check(self) -> None:
        checks.non_negative("l1", self.l1)
        checks.positive("cost", self.cost)
        checks.integer("epochs", self.epochs)
        if self.new_labels is not None:
            checks.integer("new_labels", self.new_labels)
        checks.integer("search_depth", self.search_depth)
        checks.integer("sweeps", self.sweeps)
        checks.non_negative("tolerance", self.tolerance)
        checks.integer("patience", self.patience)
        checks.integer("post_sweeps", self.post_sweeps, at_least=0)
        checks.one_of("scaling", self.scaling, SCALINGS)

    def _estimate_memory(self, shape: Shape, threads: int) -> float:
        new_labels = self._new_labels(shape.pairs, shape.documents)
        each = min(shape.pairs / shape.documents + 2.5 * new_labels, shape.labels)
        active = each * shape.documents
        slots = each * shape.entries
        batch = slots / n_batches(slots)
        sums = FLOAT * (batch + min(batch, shape.labels * shape.features))
        weights = ENTRY * 1.3 * shape.label_features()
        # The post-solve holds about half the slots at once, with their values.
        post_solve = 3 * weights + ENTRY * slots / 2 if self.post_sweeps else 0
        return max(weights + sums, 3.2 * weights, post_solve) + 60 * active

    def _size_settings(self, shape: Shape) -> dict[str, float]:
        new_labels = self._new_labels(shape.pairs, shape.documents)
        return {"post_sweeps": float(self.post_sweeps), "new_labels": new_labels}

    def _fit(self, X: csr_array, Y: csr_array, report: Callback) -> None:
        self.labels_ = np.unique(Y.indices).astype(np.int32)  # the labels that occur in training
        with Workers(self.threads) as workers:
            solver = FrankWolfe(
                X=Rows.of(scale(X, self.scaling)),
                start=ActiveSets.of_true_labels(Y[:, self.labels_]),
                l1=float(self.l1),
                cost=float(self.cost),
                new_labels=self._new_labels(Y.nnz, Y.shape[0]),
                search_depth=self.search_depth,
                sweeps=self.sweeps,
                workers=workers,
            )
            progress = self._checkpoints.load("progress", _Progress)
            for epoch, score in enumerate(progress.scores if progress else (), start=1):
                report(Step("epoch", epoch, self.epochs, score=None if np.isnan(score) else score))
            active = None
            while progress is None or not self._is_finished(progress):
                progress = self._epoch(solver, progress, report)
                self._checkpoints.keep("progress", progress)
                active = progress.last.active
            if progress.best is not active or self.post_sweeps:
                self._drop_index()
                weights = solver.weights(progress.best)
                if self.post_sweeps:
                    settings = solver.cost, self.post_sweeps, np.random.default_rng([self.seed, 0])
                    weights = post_solve(solver.X, progress.best, weights, *settings)
                self._adopt(weights, workers)

    def _new_labels(self, pairs: int, documents: int) -> int:
        return self.new_labels or max(10, 2 * pairs // documents)

    def _epoch(self, solver: FrankWolfe, before: _Progress | None, report: Callback) -> _Progress:
        scores = before.scores if before else np.empty(0)
        epoch = len(scores) + 1
        self._drop_index()
        random = np.random.default_rng([self.seed, epoch])
        last, weights, logs = solver.epoch(before.last if before else None, random)
        self._adopt(weights, solver.workers)
        report(step := Step("epoch", epoch, self.epochs, logs, self.rank))
        scores = np.append(scores, np.nan if step.score is None else step.score)
        is_best = np.isnan(scores).all() or np.nanargmax(scores) == epoch - 1
        best = before.best if before and not is_best else last.active
        return _Progress(last, best, scores, logs["duality_gap"])

    def _is_finished(self, progress: _Progress) -> bool:
        scores = progress.scores[~np.isnan(progress.scores)]
        waited = len(scores) - 1 - scores.argmax() if len(scores) else 0
        is_last = len(progress.scores) == self.epochs
        return is_last or waited >= self.patience or progress.gap <= self.tolerance

    def _drop_index(self) -> None:
        """Free the memory of a large model's weights, before new ones are computed."""
        self.__dict__.pop("index_", None)

    def _adopt(self, weights: Rows, workers: Workers) -> None:
        """Make these weights (labels, features) the model's, in the form in which it ranks."""
        if len(self.labels_) > _EXACT_LABELS:
            self.index_ = LabelIndex.of(weights, _RANKING_DEPTH * self.search_depth, workers)
        else:
            self.weights_ = weights.to_scipy().T.tocsr()

    def _rank(self, X: csr_array, k: int) -> Ranking:
        X = scale(X, self.scaling)
        with Workers(self.threads) as workers:
            if hasattr(self, "index_"):
                found = self.index_.rank(X, k, _RANKING_SHORTLIST, workers)
            else:
                found = label_search.rank(X, self.weights_, k, workers)
        return found.renamed(self.labels_)
