"""FastXML (Prabhu and Varma, 2014), as the authors' program runs it.

Like that program, and unlike the paper's listing, it fits each node's separator once.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array, vstack

from xmtc_baselines import checks, rng
from xmtc_baselines.callbacks import Callback, Step
from xmtc_baselines.estimator import Estimator
from xmtc_baselines.linear.l1_logistic import Limits
from xmtc_baselines.parallel import Workers
from xmtc_baselines.ranking import Ranking
from xmtc_baselines.scaling import SCALINGS, Scaling, scale, with_bias
from xmtc_baselines.selection import top_k
from xmtc_baselines.sparse import Rows, indicator
from xmtc_baselines.trees.document_tree import DocumentTree, Problem, grow
from xmtc_baselines.trees.ndcg_split import rank_discounts

_BLOCK = 4096  # documents ranked by one job


@dataclass(kw_only=True, eq=False, repr=False)
class FastXML(Estimator):
    """A forest that splits documents by nDCG, and averages the labels of the leaves it reaches.

    Args:
        trees: How many. They differ only in their random starts.
        cost: Weight of a separator's logistic loss against its L1 penalty.
        leaf_size: A node with no more documents than this is a leaf.
        leaf_labels: How many labels a leaf keeps.
        scaling: "unit" divides each document by its Euclidean length; "none" leaves it.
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

    def _fit(self, X: csr_array, Y: csr_array, report: Callback) -> None:
        counts = np.diff(Y.indptr)
        ideal_dcg = np.cumsum(rank_discounts(counts.max()))
        gains = Y.copy()
        gains.data /= ideal_dcg[np.repeat(counts, counts) - 1]
        self._grow_forest(X, Y, gains, report)

    def _grow_forest(self, X: csr_array, Y: csr_array, gains: csr_array, report: Callback) -> None:
        """Splits maximise the DCG of `gains`; leaves average Y."""
        problem = Problem(
            X=self._features(X),
            gains=Rows.of(gains),
            discounts=rank_discounts(Y.shape[1]),
            cost=float(self.cost),
            leaf_size=int(self.leaf_size),
            limits=Limits(),
        )
        self.trees_ = []
        with Workers(self.threads) as workers:
            for tree in workers.map(
                lambda state: grow(problem, Y, self.leaf_labels, state, workers.stop),
                (rng.stream(self.seed, number) for number in range(self.trees)),
            ):
                self.trees_.append(tree)
                logs = {"leaves": tree.leaves.shape[0], "weights": tree.separators.nnz}
                report(Step("tree", len(self.trees_), self.trees, logs, self.rank))

    def _rank(self, X: csr_array, k: int) -> Ranking:
        with Workers(self.threads) as workers:
            blocks = workers.share(X.shape[0], _BLOCK)
            return Ranking.concatenate(workers.map(lambda b: top_k(self._score(X[b]), k), blocks))

    def _score(self, X: csr_array) -> csr_array:
        """(documents, labels): the mean of the leaves that each document reaches."""
        features = self._features(X)
        n, n_trees = X.shape[0], len(self.trees_)
        reached = vstack([tree.leaves[tree.route(features)] for tree in self.trees_], format="csr")
        by_document = np.arange(n_trees * n).reshape(n_trees, n).T.ravel()
        scores = indicator(np.arange(n + 1) * n_trees, by_document, n_trees * n) @ reached
        scores.data /= n_trees
        return scores

    def _features(self, X: csr_array) -> Rows:
        return Rows.of(with_bias(scale(X, self.scaling)))
