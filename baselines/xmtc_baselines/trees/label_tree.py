"""This module implements label trees with a linear classifier on each edge.

Parabel (Prabhu et al., 2018), Bonsai (Khandagale et al., 2020) and XR-Linear (Yu et al., 2022) are
all settings of this one method.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csc_array, csr_array

from xmtc_baselines import checks
from xmtc_baselines.callbacks import Callback, Step
from xmtc_baselines.estimator import Estimator
from xmtc_baselines.lanes import LANES
from xmtc_baselines.parallel import Workers
from xmtc_baselines.ranking import Ranking
from xmtc_baselines.scaling import SCALINGS, Scaling, scale, with_bias
from xmtc_baselines.selection import to_sparse, top_k
from xmtc_baselines.shape import ENTRY, FLOAT, Shape
from xmtc_baselines.sparse import Rows
from xmtc_baselines.trees.beam_search import Tree, search
from xmtc_baselines.trees.edge_training import EdgeTraining
from xmtc_baselines.trees.hierarchy import Clustering, label_vectors

_BLOCK = 8192  # the most documents that one job ranks
# A search reads much of a tree's weights, however few the documents are. A copy of the weights by
# feature spares that for up to `_FEW` documents. Making it takes as long as `_WORTH` searches.
_FEW, _WORTH = 256, 10
_SHORTLIST = 50  # the number of labels that each tree contributes to the average, if k is less
# Log-scores are clipped here, because a sparse sum would drop a label whose score underflows to 0.
_LOWEST_LOG_SCORE = -80
_KEPT_WEIGHTS = 3.0  # times 1 / threshold: the weights that are kept for each true label


@dataclass(kw_only=True, eq=False, repr=False)
class LabelTree(Estimator):
    """`LabelTree` clusters the labels into trees, and trains a linear classifier for each edge.

    It ranks by beam search, and a label's score is the product of the edge scores on its path from
    the root. The class also takes the arguments of `Estimator`.

    Args:
        trees: The number of trees. They differ in their clustering, and their scores are averaged.
        branching: The maximum number of children of an inner node.
        leaf_size: A node with at most this many labels becomes a leaf.
        max_depth: A node this many levels below the root becomes a leaf, however many labels it
            has. None sets no limit.
        balanced: If True, a node's labels are divided into children of equal size. If False, they
            are clustered by ordinary spherical k-means, into children of any size.
        cost: The weight of a classifier's squared hinge loss relative to its L2 penalty.
        tolerance: A classifier's training stops when the range of its projected gradients within an
            epoch is at most this.
        epochs: The maximum number of epochs for each classifier.
        threshold: Weights whose magnitude is at most this are dropped after training. The default
            suits documents of unit length.
        beam: The beam width, which is the number of nodes that the search keeps at each level.
        power: The exponent in an edge's score, exp(-max(0, 1 - w . x)^power).
        scaling: "unit" scales each document's features to unit Euclidean length, and "none" leaves
            them unchanged.
    """

    trees: int = 3
    branching: int = 16
    leaf_size: int = 200
    max_depth: int | None = None
    balanced: bool = True
    cost: float = 0.75
    tolerance: float = 0.2
    epochs: int = 20
    threshold: float = 0.075
    beam: int = 10
    power: int = 4
    scaling: Scaling = "unit"

    trees_: list[Tree] = field(init=False)

    _n_small_calls = 0  # the calls of `rank` with few documents, since the last tree was trained
    _by_feature = ()  # each tree's weights as a CSC matrix, once there have been enough such calls

    def _check(self) -> None:
        checks.integer("trees", self.trees)
        checks.integer("branching", self.branching, at_least=2)
        checks.integer("leaf_size", self.leaf_size)
        if self.max_depth is not None:
            checks.integer("max_depth", self.max_depth, at_least=0)
        checks.one_of("balanced", self.balanced, (True, False))
        checks.positive("cost", self.cost)
        checks.non_negative("tolerance", self.tolerance)
        checks.integer("epochs", self.epochs)
        checks.non_negative("threshold", self.threshold)
        checks.integer("beam", self.beam)
        checks.integer("power", self.power)
        checks.one_of("scaling", self.scaling, SCALINGS)

    def _estimate_memory(self, shape: Shape, threads: int) -> float:
        vectors = shape.label_features()
        tree = min(_KEPT_WEIGHTS / max(self.threshold, 0.001) * shape.pairs, 4 * vectors)
        # The root's clustering copies the label vectors, and the jobs of its classifiers copy X.
        copies = max(vectors, tree + min(threads, 2) * shape.entries)
        entries = 2 * shape.entries + vectors + copies + self.trees * tree
        return ENTRY * entries + threads * 3 * FLOAT * LANES * shape.features

    def _size_settings(self, shape: Shape) -> dict[str, float]:
        return {"trees": self.trees}

    def _fit(self, X: csr_array, Y: csr_array, report: Callback) -> None:
        X = scale(X, self.scaling)
        label_documents = Y.T.tocsr()
        with Workers(self.threads) as workers:
            clustering = Clustering(
                vectors=label_vectors(X, label_documents, workers),
                labels=np.unique(Y.indices).astype(np.int64),
                branching=self.branching,
                leaf_size=self.leaf_size,
                max_depth=self.max_depth,
                balanced=self.balanced,
                workers=workers,
            )
            training = EdgeTraining(
                X=Rows.of(with_bias(X)),
                label_documents=label_documents,
                cost=float(self.cost),
                tolerance=float(self.tolerance),
                epochs=int(self.epochs),
                threshold=float(self.threshold),
                workers=workers,
            )

            def train_from(first: int) -> Iterator[Tree]:
                for number in range(first, self.trees):
                    hierarchy, node_labels = clustering.build(self.seed, number)
                    weights = training.run(hierarchy, node_labels, self.seed, number, report)
                    yield Tree(hierarchy, weights)

            self.trees_ = []
            for tree in self._checkpoints.series("tree", Tree, train_from):
                self.trees_.append(tree)
                self._n_small_calls, self._by_feature = 0, ()
                logs = {"nodes": len(tree.hierarchy.is_leaf), "weights": tree.weights.nnz}
                report(Step("tree", len(self.trees_), self.trees, logs, self.rank))

    def _rank(self, X: csr_array, k: int) -> Ranking:
        self._n_small_calls += X.shape[0] <= _FEW
        if self._n_small_calls > _WORTH and not self._by_feature:
            self._by_feature = [tree.weights.tocsc() for tree in self.trees_]  # type: ignore[assignment]
        with Workers(self.threads) as workers:
            blocks = workers.share(X.shape[0], _BLOCK)
            return Ranking.concatenate(workers.map(lambda b: self._rank_block(X[b], k), blocks))

    def _shortlist_size(self) -> int:
        return 0 if len(self.trees_) == 1 else _SHORTLIST

    def _rank_block(self, X: csr_array, k: int) -> Ranking:
        X, trees = with_bias(scale(X, self.scaling)), self.trees_
        if self._by_feature and X.shape[0] <= _FEW:
            X, trees = _narrowed(X, trees, self._by_feature)
        features = Rows.of(X)
        shortlist = max(k, self._shortlist_size())
        total = csr_array((X.shape[0], self.n_labels_), dtype=np.float32)
        for tree in trees:
            found = search(tree, features, self.beam, int(self.power), shortlist)
            scores = to_sparse(found, self.n_labels_)
            scores.data = np.exp(np.maximum(scores.data, _LOWEST_LOG_SCORE)) / len(self.trees_)
            total += scores
        return top_k(total, k)


def _narrowed(
    X: csr_array, trees: list[Tree], by_feature: Sequence[csc_array]
) -> tuple[csr_array, list[Tree]]:
    """Return the documents and the trees with only the features that the documents have."""
    used, columns = np.unique(X.indices, return_inverse=True)
    pairs = zip(trees, by_feature, strict=True)
    trees = [tree._replace(weights=weights[:, used].tocsr()) for tree, weights in pairs]
    return csr_array((X.data, columns, X.indptr), (X.shape[0], len(used))), trees
