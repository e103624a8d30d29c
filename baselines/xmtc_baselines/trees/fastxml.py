"""This module implements FastXML (Prabhu and Varma, 2014), following the authors' program.

Like that program, and unlike the paper's pseudocode, it fits each node's separator only once.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array, vstack

from xmtc_baselines import checks, rng
from xmtc_baselines.callbacks import Callback, Step
from xmtc_baselines.estimator import Estimator
from xmtc_baselines.linear.l1_logistic import Limits
from xmtc_baselines.parallel import Allowance, Workers
from xmtc_baselines.ranking import Ranking
from xmtc_baselines.scaling import SCALINGS, Scaling, scale, with_bias
from xmtc_baselines.selection import top_k
from xmtc_baselines.shape import ENTRY, Shape
from xmtc_baselines.sparse import Rows, indicator
from xmtc_baselines.trees.document_tree import DocumentTree, Problem, grow
from xmtc_baselines.trees.ndcg_split import rank_discounts

_BLOCK = 4096  # the most documents that one job ranks
_SEPARATOR = 4  # A tree's separators have about this many weights for each document.


@dataclass(kw_only=True, eq=False, repr=False)
class FastXML(Estimator):
    """`FastXML` is a forest of trees that split the documents so as to maximise nDCG.

    Each split is a sparse linear separator. A document's scores are the mean label vectors of the
    leaves that it reaches, averaged over the trees. The class also takes the arguments of
    `Estimator`.

    Args:
        trees: The number of trees. They differ only in their random initialisation.
        cost: The weight of a separator's logistic loss relative to its L1 penalty.
        leaf_size: A node with at most this many documents becomes a leaf.
        leaf_labels: The number of labels that each leaf keeps, highest scores first.
        scaling: "unit" scales each document's features to unit Euclidean length, and "none" leaves
            them unchanged.
    """

    trees: int = 50
    cost: float = 1.0
    leaf_size: int = 10
    leaf_labels: int = 100
    scaling: Scaling = "none"

    trees_: list[DocumentTree] = field(init=False)

    def _check(self) -> None:
        checks.integer("trees", self.trees)
        checks.positive("cost", self.cost)
        checks.integer("leaf_size", self.leaf_size)
        checks.integer("leaf_labels", self.leaf_labels)
        checks.one_of("scaling", self.scaling, SCALINGS)

    def _estimate_memory(self, shape: Shape, threads: int) -> float:
        threads, n = min(threads, self.trees), shape.documents
        leaves = 2 * n / self.leaf_size
        tree = min(shape.pairs, leaves * min(self.leaf_labels, shape.labels)) + _SEPARATOR * n
        copies = min(threads * shape.entries, _copied_entries(shape.entries))
        scratch = threads * (100 * n + 60 * shape.features + 3 * ENTRY * shape.pairs)
        return ENTRY * (self.trees * tree + 2 * shape.entries + copies) + scratch

    def _size_settings(self, shape: Shape) -> dict[str, float]:
        return {"trees": self.trees}

    def _fit(self, X: csr_array, Y: csr_array, report: Callback) -> None:
        counts = np.diff(Y.indptr)
        ideal_dcg = np.cumsum(rank_discounts(counts.max()))
        gains = Y.copy()
        gains.data /= ideal_dcg[np.repeat(counts, counts) - 1]
        self._grow_forest(X, Y, gains, report)

    def _grow_forest(self, X: csr_array, Y: csr_array, gains: csr_array, report: Callback) -> None:
        """Grow the trees. Their splits maximise the DCG of `gains`, and their leaves average Y."""
        problem = Problem(
            X=self._features(X),
            gains=Rows.of(gains),
            discounts=rank_discounts(Y.shape[1]),
            cost=float(self.cost),
            leaf_size=int(self.leaf_size),
            limits=Limits(),
        )
        self.trees_, copies = [], Allowance(_copied_entries(len(problem.X.data)))
        with Workers(self.threads) as workers:

            def grow_from(first: int) -> Iterator[DocumentTree]:
                return workers.map(
                    lambda state: grow(problem, Y, self.leaf_labels, copies, state, workers.stop),
                    (rng.stream(self.seed, number) for number in range(first, self.trees)),
                )

            for tree in self._checkpoints.series("tree", DocumentTree, grow_from):
                self.trees_.append(tree)
                logs = {"leaves": tree.leaves.shape[0], "weights": tree.separators.nnz}
                report(Step("tree", len(self.trees_), self.trees, logs, self.rank))

    def _rank(self, X: csr_array, k: int) -> Ranking:
        with Workers(self.threads) as workers:
            blocks = workers.share(X.shape[0], _BLOCK)
            return Ranking.concatenate(workers.map(lambda b: top_k(self._score(X[b]), k), blocks))

    def _score(self, X: csr_array) -> csr_array:
        """Return scores (documents, labels): the mean of the leaves that each document reaches."""
        features = self._features(X)
        n, n_trees = X.shape[0], len(self.trees_)
        reached = vstack([tree.leaves[tree.route(features)] for tree in self.trees_], format="csr")
        by_document = np.arange(n_trees * n).reshape(n_trees, n).T.ravel()
        scores = indicator(np.arange(n + 1) * n_trees, by_document, n_trees * n) @ reached
        scores.data /= n_trees
        return scores

    def _features(self, X: csr_array) -> Rows:
        return Rows.of(with_bias(scale(X, self.scaling)))


def _copied_entries(entries: int) -> int:
    """Return how many entries of X the threads may copy together: twice X, or at least 1 GiB."""
    return max(2 * entries, 2**30 // ENTRY)
