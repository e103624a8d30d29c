"""AnnexML (Tagami, 2017).

The search for neighbours is exact, where the paper walks a graph: in clusters of this size, one
matrix product does it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import checks, rng
from xmtc_baselines.embedding import joint, label_neighbours, partition
from xmtc_baselines.embedding.cluster import Cluster, Embedding
from xmtc_baselines.embedding.local import LocalEmbedding, Partitioner
from xmtc_baselines.parallel import Workers
from xmtc_baselines.ranking import NO_LABEL

# For partitioning, the most frequent labels are ignored until a search visits this many documents.
_MEAN_CANDIDATES = 5000


@dataclass(kw_only=True, eq=False, repr=False)
class AnnexML(LocalEmbedding):
    """Learns both the partition and the embedding so as to keep label neighbours close.

    Args:
        label_neighbours, negatives: The documents that each is drawn towards, and pushed from.
        gamma: Multiplies the cosines in the loss.
        epochs, partition_epochs: Of the two stages.
        rate: Of both.
        partition_l1: Larger values give partitions with fewer weights.
    """

    learners: int | None = 15
    dim: int = 50
    neighbours: int = 10
    label_neighbours: int = 10
    negatives: int = 10
    gamma: float = 10.0
    epochs: int = 10
    partition_epochs: int = 10
    rate: float = 0.1
    partition_l1: float = 4.0

    def _check(self) -> None:
        super()._check()
        for name in ("label_neighbours", "negatives", "epochs", "partition_epochs"):
            checks.integer(name, getattr(self, name))
        checks.between("gamma", self.gamma, 0, 500)  # beyond which its exponential overflows
        checks.positive("rate", self.rate)
        checks.non_negative("partition_l1", self.partition_l1)

    def _loss(self) -> joint.Loss:
        return joint.Loss(float(self.gamma), int(self.negatives), is_ranking=True)

    def _partitioner(self, X: csr_array, Y: csr_array, k: int, workers: Workers) -> Partitioner:
        counts = np.bincount(Y.indices, minlength=Y.shape[1])
        rarest = np.argsort(counts, kind="stable")
        kept = rarest[np.cumsum(counts[rarest] ** 2) <= _MEAN_CANDIDATES * Y.shape[0]]
        positives = self._positives(Y[:, kept], rng.stream(self.seed, 2), workers)
        learning = partition.Learning(
            int(self.negatives), self.partition_epochs, float(self.rate), float(self.partition_l1)
        )
        return lambda state: partition.by_neighbours(X, positives, k, learning, state, workers)

    def _embed(self, cluster: Cluster) -> Embedding:
        positives = self._positives(cluster.Y, cluster.state, cluster.workers)
        V = joint.learn(cluster, positives, self._loss(), self.dim, self.epochs, self.rate)
        return Embedding(V, cluster.X @ V)

    def _positives(self, Y: csr_array, state: np.ndarray, workers: Workers) -> np.ndarray:
        """Each document's label neighbours, repeated in turn where it has too few."""
        found = label_neighbours.by_containment(Y, self.label_neighbours, state, workers)
        counts = (found != NO_LABEL).sum(axis=1, keepdims=True).clip(min=1)
        return np.take_along_axis(found, np.arange(self.label_neighbours) % counts, axis=1)
