"""This module holds the pipeline that the local embedding methods share.

Each method supplies the way to embed a cluster, and may replace the way to partition the documents.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from xmtc_baselines import checks, rng
from xmtc_baselines.callbacks import Callback, Step
from xmtc_baselines.embedding import nearest, partition
from xmtc_baselines.embedding.cluster import Cluster, Embedding
from xmtc_baselines.estimator import Estimator
from xmtc_baselines.parallel import Workers, single_threaded_blas
from xmtc_baselines.ranking import Ranking
from xmtc_baselines.scaling import SCALINGS, Scaling, scale, unit_rows
from xmtc_baselines.selection import top_k

# A partitioner takes the state of a random stream and returns a partition (features, clusters).
Partitioner = Callable[[np.ndarray], csr_array]

_BLOCK = 4096  # the most documents that one job ranks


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

    partition: csr_array  # (features, cells)
    cells: list[Cell]


@dataclass(kw_only=True, eq=False, repr=False)
class LocalEmbedding(Estimator):
    """A `LocalEmbedding` is an ensemble of learners that embed the documents cluster by cluster.

    To rank a new document, each learner routes it to one cluster, embeds it there, and lets its
    nearest training documents vote. The votes are averaged over the learners.

    Args:
        learners: The number of learners. None means 5, or 1 if there is only one cluster, because
            the learners would then be nearly identical.
        clusters: The number of clusters in each learner. None means one for every `cluster_size`
            documents.
        cluster_size: The number of documents for each cluster, if `clusters` is None.
        dim: The number of dimensions of the embeddings.
        neighbours: The number of nearest training documents that vote in each learner.
        metric: The distance by which the voters are found: "euclidean" or "cosine".
        scaling: "unit" scales each document's features to unit Euclidean length, and "none" leaves
            them unchanged.
    """

    learners: int | None = None
    clusters: int | None = None
    cluster_size: int = 6000
    dim: int = 100
    neighbours: int = 25
    metric: nearest.Metric = "cosine"
    scaling: Scaling = "unit"

    learners_: list[Learner] = field(init=False)

    _ENSEMBLE: ClassVar = 5

    @abstractmethod
    def _embed(self, cluster: Cluster) -> Embedding:
        """Embed one cluster's documents, and learn the map from their features to the embedding."""

    def _partitioner(self, X: csr_array, Y: csr_array, k: int, workers: Workers) -> Partitioner:
        """Return a function that partitions the unit-length documents X into k clusters.

        That function is called once for each learner, in a worker thread.
        """
        return lambda state: partition.by_features(X, k, state, workers)

    def _score(self, cell: Cell, Z: np.ndarray, k: int) -> csr_array:
        """Return sparse scores (documents, labels) for the documents that a cell embedded as Z.

        The caller will keep only the best k labels of each document.
        """
        voters = min(self.neighbours, len(cell.documents))
        found = nearest.neighbours(Z, cell.embedding.documents, voters, self.metric)
        return nearest.vote(found.renamed(cell.documents), self.labels_)

    def _check(self) -> None:
        for name in ("learners", "clusters"):
            if getattr(self, name) is not None:
                checks.integer(name, getattr(self, name))
        checks.integer("cluster_size", self.cluster_size)
        checks.integer("dim", self.dim)
        checks.integer("neighbours", self.neighbours)
        checks.one_of("metric", self.metric, nearest.METRICS)
        checks.one_of("scaling", self.scaling, SCALINGS)

    def _fit(self, X: csr_array, Y: csr_array, report: Callback) -> None:
        k = min(self.clusters or max(1, X.shape[0] // self.cluster_size), X.shape[0])
        n_learners = self.learners or (self._ENSEMBLE if k > 1 else 1)
        self.labels_, self.learners_ = Y, []
        with Workers(self.threads) as workers, single_threaded_blas():
            divisions = []
            for division in self._divide(unit_rows(X), Y, k, n_learners, workers):
                divisions.append(division)
                if k > 1:
                    report(Step("partition", len(divisions), n_learners))
            groups = [documents for _, members in divisions for documents in members]
            cells = self._fit_cells(scale(X, self.scaling), Y, groups, workers, report)
            for planes, members in divisions:
                self.learners_.append(Learner(planes, list(islice(cells, len(members)))))
                logs: dict[str, float] = {"clusters": len(members)}
                logs["largest_cluster"] = max(map(len, members))
                report(Step("learner", len(self.learners_), n_learners, logs, self.rank))

    def _divide(
        self, X: csr_array, Y: csr_array, k: int, n_learners: int, workers: Workers
    ) -> Iterator[tuple[csr_array, list[np.ndarray]]]:
        """Yield each learner's partition, together with the documents in each of its clusters.

        Clusters without a labelled document are removed, and their documents are routed again.
        """
        whole = csr_array((X.shape[1], 1), dtype=np.float32)
        make = self._partitioner(X, Y, k, workers) if k > 1 else lambda _: whole
        is_labelled = np.diff(Y.indptr) > 0
        for planes in workers.map(make, (rng.stream(self.seed, 0, n) for n in range(n_learners))):
            planes = planes[:, np.unique(partition.route(X, planes, workers)[is_labelled])]
            clusters = partition.route(X, planes, workers)
            yield planes, [np.flatnonzero(clusters == c) for c in range(planes.shape[1])]

    def _fit_cells(
        self,
        X: csr_array,
        Y: csr_array,
        groups: list[np.ndarray],
        workers: Workers,
        report: Callback,
    ) -> Iterator[Cell]:
        def fit(number: int, report: Callback = lambda step: None) -> Cell:
            cluster_X, cluster_Y = X[groups[number]], Y[groups[number]]
            features, labels = np.unique(cluster_X.indices), np.unique(cluster_Y.indices)
            state = rng.stream(self.seed, 1, number)
            with workers.split(len(groups)) as inner_workers:
                cluster = Cluster(
                    cluster_X[:, features],
                    cluster_Y[:, labels],
                    labels,
                    state,
                    inner_workers,
                    report,
                )
                return Cell(groups[number], features, labels, self._embed(cluster))

        if (
            len(groups) == 1
        ):  # counting one cluster shows no progress, so report the steps inside it
            yield fit(0, report)
            return
        for done, cell in enumerate(workers.map(fit, range(len(groups))), start=1):
            report(Step("cluster", done, len(groups)))
            yield cell

    def _rank(self, X: csr_array, k: int) -> Ranking:
        X = scale(X, self.scaling)
        with Workers(self.threads) as workers, single_threaded_blas():
            clusters = [
                partition.route(X, learner.partition, workers) for learner in self.learners_
            ]

            def rank(block: slice) -> Ranking:
                pairs = zip(self.learners_, clusters, strict=True)
                votes = (
                    self._ask(learner, X[block], routes[block], k) for learner, routes in pairs
                )
                return top_k(sum(votes, next(votes)) / len(self.learners_), k)

            return Ranking.concatenate(workers.map(rank, workers.share(X.shape[0], _BLOCK)))

    def _ask(self, learner: Learner, X: csr_array, clusters: np.ndarray, k: int) -> csr_array:
        """Return one learner's scores for the documents X, given the cluster of each document."""
        parts = []
        for cluster in np.unique(clusters):
            cell = learner.cells[cluster]
            Z = cell.embedding.project(X[clusters == cluster][:, cell.features])
            parts.append(self._score(cell, Z, k))
        return vstack(parts, format="csr")[np.argsort(np.argsort(clusters, kind="stable"))]
