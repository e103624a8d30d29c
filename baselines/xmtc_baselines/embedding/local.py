"""This module holds the pipeline that the local embedding methods share.

Each method supplies the way to embed a cluster, and may replace the way to partition the documents.
"""

from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from xmtc_baselines import checks, rng
from xmtc_baselines.callbacks import Callback, Step, logger
from xmtc_baselines.embedding import division, nearest, partition
from xmtc_baselines.embedding.cluster import Cluster, Embedding
from xmtc_baselines.embedding.division import Division, Split
from xmtc_baselines.embedding.partition import Partitioner
from xmtc_baselines.estimator import Estimator
from xmtc_baselines.parallel import Workers, blocks, single_threaded_blas
from xmtc_baselines.ranking import Ranking
from xmtc_baselines.scaling import SCALINGS, Scaling, scale, unit_rows
from xmtc_baselines.selection import top_k
from xmtc_baselines.shape import ENTRY, FLOAT, Shape

# A cell answers its documents in one batch, which spreads the cost of preparing it. So a block of
# documents to rank has this many for each cell, within these bounds.
_PER_CELL, _SMALLEST_BLOCK, _LARGEST_BLOCK = 512, 8192, 65_536
_BATCH = 4096  # the most documents that one job asks a cell about


class Cell(NamedTuple):
    """A `Cell` is a trained cluster: its embedding, and the part of the training set it covers.

    `documents`, `features` and `labels` hold ids in the whole training set.
    """

    documents: np.ndarray
    features: np.ndarray
    labels: np.ndarray
    embedding: Embedding


class Learner(NamedTuple):
    """A `Learner` is one member of the ensemble: a partition, and a cell for each cluster."""

    partition: csr_array  # (features, clusters)
    cells: list[Cell]
    splits: Sequence[Split] = ()  # These cut some of the partition's clusters again.


@dataclass(kw_only=True, eq=False, repr=False)
class LocalEmbedding(Estimator):
    """A `LocalEmbedding` is an ensemble of learners that embed the documents cluster by cluster.

    To rank a new document, each learner routes it to one cluster, embeds it there, and lets its
    nearest training documents vote. The votes are averaged over the learners.

    Args:
        learners: The number of learners. None means 5, or 1 if there is only one cluster, because
            the learners would then be nearly identical.
        clusters: The number of clusters in each learner. None means one for every `cluster_size`
            documents. The number is exact only up to 16, and while no cluster is far too large.
        cluster_size: The number of documents for each cluster, if `clusters` is None.
        dim: The number of dimensions of the embeddings.
        max_weights: The most weights that the regressors of all clusters and learners have
            together. To stay within it, each reads only its cluster's most frequent features. None
            sets no limit.
        neighbours: The number of nearest training documents that vote in each learner.
        metric: The distance by which the voters are found: "euclidean" or "cosine".
        scaling: "unit" scales each document's features to unit Euclidean length, and "none" leaves
            them unchanged.
    """

    learners: int | None = None
    clusters: int | None = None
    cluster_size: int = 6000
    dim: int = 100
    max_weights: int | None = 2_000_000_000
    neighbours: int = 25
    metric: nearest.Metric = "cosine"
    scaling: Scaling = "unit"

    learners_: list[Learner] = field(init=False)

    _ENSEMBLE: ClassVar = 5
    _COPIES: ClassVar[int] = 12  # `_embed` holds about this many arrays of the embedding's size.

    @abstractmethod
    def _embed(self, cluster: Cluster) -> Embedding:
        """Embed one cluster's documents, and learn the map from their features to the embedding."""

    def _partitioner(self, X: csr_array, Y: csr_array, workers: Workers) -> Partitioner:
        """Return a function that partitions rows of the unit-length documents X, in any thread."""
        return partition.by_features(X, workers)

    def _score(self, cell: Cell, Z: np.ndarray, k: int) -> csr_array:
        """Return sparse scores (documents, labels) for the documents that a cell embedded as Z.

        The caller will keep only the best k labels of each document.
        """
        voters = min(self.neighbours, len(cell.documents))
        found = nearest.neighbours(Z, cell.embedding.documents, voters, self.metric)
        return nearest.vote(found.renamed(cell.documents), self.labels_)

    def _check(self) -> None:
        for name in ("learners", "clusters", "max_weights"):
            if getattr(self, name) is not None:
                checks.integer(name, getattr(self, name))
        checks.integer("cluster_size", self.cluster_size)
        checks.integer("dim", self.dim)
        checks.integer("neighbours", self.neighbours)
        checks.one_of("metric", self.metric, nearest.METRICS)
        checks.one_of("scaling", self.scaling, SCALINGS)

    def _counts(self, n_documents: int) -> tuple[int, int]:
        """Return the number of clusters that each learner aims at, and the number of learners."""
        k = min(self.clusters or max(1, n_documents // self.cluster_size), n_documents)
        return k, self.learners or (self._ENSEMBLE if k > 1 else 1)

    def _estimate_memory(self, shape: Shape, threads: int) -> float:
        k, n_learners = self._counts(shape.documents)
        size, n_cells = shape.documents / k, k * n_learners
        features = shape.features_in(size)
        weights = min(n_cells * features * self.dim, self.max_weights or np.inf)
        # Each cell has its regressor, its embedded documents, and its column of the partition.
        vectors = n_cells * self._embedded(shape, size) * self.dim
        model = (
            self._weight_bytes() * weights + FLOAT * vectors + (k > 1) * n_cells * ENTRY * features
        )
        largest = min(2 * size, shape.documents)
        regressor = min(shape.features_in(largest) * self.dim, 2 * weights / n_cells)
        embedding = self._embedded(shape, largest) * self.dim
        cell = FLOAT * (4 * regressor + self._COPIES * embedding)
        cell += 3 * ENTRY * shape.entries * largest / shape.documents
        dividing = (k > 1) * 4 * FLOAT * min(k, division.BRANCHING) * shape.features
        work = max(min(threads, n_cells) * cell, min(threads, n_learners) * dividing)
        return model + work + ENTRY * shape.entries

    def _embedded(self, shape: Shape, documents: float) -> float:
        """Return how many vectors the embedding of a cluster with so many documents has."""
        return documents

    def _weight_bytes(self) -> float:
        """Return the mean number of bytes that a regressor takes for one weight."""
        return FLOAT

    def _size_settings(self, shape: Shape) -> dict[str, float]:
        k, n_learners = self._counts(shape.documents)
        weights = min(n_learners * k * shape.features * self.dim, self.max_weights or np.inf)
        return {"learners": n_learners, "max_weights": int(weights), "dim": self.dim}

    def _fit(self, X: csr_array, Y: csr_array, report: Callback) -> None:
        k, n_learners = self._counts(X.shape[0])
        self.labels_, self.learners_ = Y, []
        with Workers(self.threads) as workers, single_threaded_blas():
            divisions = []
            for found in self._divide(X, Y, k, n_learners, workers):
                divisions.append(found)
                if k > 1:
                    report(Step("partition", len(divisions), n_learners))
            groups = [documents for found in divisions for documents in found.members]
            cells = self._fit_cells(scale(X, self.scaling), Y, groups, workers, report)
            for planes, splits, clusters in divisions:
                sizes = np.bincount(clusters)
                self.learners_.append(Learner(planes, list(islice(cells, len(sizes))), splits))
                logs: dict[str, float] = {
                    "clusters": len(sizes),
                    "largest_cluster": int(sizes.max()),
                }
                report(Step("learner", len(self.learners_), n_learners, logs, self.rank))

    def _divide(
        self, X: csr_array, Y: csr_array, k: int, n_learners: int, workers: Workers
    ) -> Iterator[Division]:
        """Yield each learner's division of the documents into clusters."""
        if k == 1:
            whole = csr_array((X.shape[1], 1), dtype=np.float32)
            return iter([Division(whole, [], np.zeros(X.shape[0], np.int32))] * n_learners)

        def divide_from(first: int) -> Iterator[Division]:
            if first == n_learners:
                return
            unit, is_labelled = unit_rows(X), np.diff(Y.indptr) > 0
            partitioner = self._partitioner(unit, Y, workers)

            def divide(number: int) -> Division:
                state = rng.stream(self.seed, 0, number)
                with workers.split(n_learners) as inner_workers:
                    return Division.of(unit, is_labelled, k, partitioner, state, inner_workers)

            yield from workers.map(divide, range(first, n_learners))

        return self._checkpoints.series("division", Division, divide_from)

    def _fit_cells(
        self,
        X: csr_array,
        Y: csr_array,
        groups: list[np.ndarray],
        workers: Workers,
        report: Callback,
    ) -> Iterator[Cell]:
        """Yield a trained cell for each group of documents."""
        limit = self._feature_limit(X, groups, workers)

        def fit(number: int, report: Callback = lambda step: None) -> Cell:
            cluster_X, cluster_Y = X[groups[number]], Y[groups[number]]
            features, labels = _commonest(cluster_X, limit), np.unique(cluster_Y.indices)
            state = rng.stream(self.seed, 1, number)
            with workers.split(len(groups)) as inner_workers:
                data = cluster_X[:, features], cluster_Y[:, labels], labels
                embedding = self._embed(Cluster(*data, state, inner_workers, report))
            return Cell(groups[number], features, labels, embedding)

        def fit_from(first: int) -> Iterator[Cell]:
            # Counting one cluster shows no progress, so the steps inside it are reported.
            if len(groups) == 1:
                return (fit(number, report) for number in range(first, 1))
            return workers.map(fit, range(first, len(groups)))

        for done, cell in enumerate(self._checkpoints.series("cell", Cell, fit_from), start=1):
            if len(groups) > 1:
                report(Step("cluster", done, len(groups)))
            yield cell

    def _feature_limit(self, X: csr_array, groups: list[np.ndarray], workers: Workers) -> int:
        """Return the most features that a cell may read, so that all stay within `max_weights`."""
        if self.max_weights is None or len(groups) * X.shape[1] * self.dim <= self.max_weights:
            return X.shape[1]
        widths = np.array(list(workers.map(lambda g: len(_commonest(X[g], X.shape[1])), groups)))
        rows, limits = self.max_weights // self.dim, range(1, widths.max() + 1)
        limit = max(1, bisect_right(limits, rows, key=lambda n: widths.clip(max=n).sum()))
        if limit < widths.max():
            logger.info(
                f"To stay within max_weights, each cluster's regressor reads only its {limit:,} "
                f"most frequent features, of {widths.mean():,.0f} on average"
            )
        return limit

    def _rank(self, X: csr_array, k: int) -> Ranking:
        size = np.clip(_PER_CELL * len(self.learners_[0].cells), _SMALLEST_BLOCK, _LARGEST_BLOCK)
        with Workers(self.threads) as workers, single_threaded_blas():

            def rank(block: slice) -> Ranking:
                documents = scale(X[block], self.scaling)
                votes = (self._ask(learner, documents, k, workers) for learner in self.learners_)
                return top_k(sum(votes, next(votes)) / len(self.learners_), k)

            return Ranking.concatenate(map(rank, blocks(X.shape[0], size)))

    def _ask(self, learner: Learner, X: csr_array, k: int, workers: Workers) -> csr_array:
        """Return one learner's scores for the documents X."""
        members = division.members_of(division.route(X, learner.partition, learner.splits, workers))
        batches = [
            (cell, rows[batch])
            for cell, rows in zip(learner.cells, members, strict=False)
            for batch in blocks(len(rows), min(_BATCH, -(-X.shape[0] // workers.threads)))
        ]

        def ask(batch: tuple[Cell, np.ndarray]) -> csr_array:
            cell, rows = batch
            return self._score(cell, cell.embedding.project(X[rows][:, cell.features]), k)

        scores = vstack(list(workers.map(ask, batches)), format="csr")
        return scores[np.argsort(np.concatenate(members))]


def _commonest(X: csr_array, limit: int) -> np.ndarray:
    """Return the sorted ids of the non-empty columns of X, or of the `limit` with most entries."""
    counts = np.bincount(X.indices)
    columns = np.flatnonzero(counts)
    if len(columns) > limit:
        columns = np.sort(columns[np.argsort(-counts[columns], kind="stable")[:limit]])
    return columns.astype(np.int32)
