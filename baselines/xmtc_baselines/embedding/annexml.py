"""This module implements AnnexML (Tagami, 2017).

The paper finds neighbours by an approximate search on a graph. Here the search is exact, because
the clusters are small enough for one matrix product to do it.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import checks, rng
from xmtc_baselines.embedding import joint, label_neighbours, partition
from xmtc_baselines.embedding.cluster import Cluster, Embedding
from xmtc_baselines.embedding.local import LocalEmbedding
from xmtc_baselines.embedding.partition import Partitioner
from xmtc_baselines.parallel import Workers
from xmtc_baselines.ranking import NO_LABEL

# When label neighbours are found for the partition, the most frequent labels are left out, so that
# the search for one document visits at most this many others on average.
_MEAN_CANDIDATES = 5000


@dataclass(kw_only=True, eq=False, repr=False)
class AnnexML(LocalEmbedding):
    """`AnnexML` learns a partition and an embedding that both keep label neighbours close together.

    A document's label neighbours are the training documents whose labels are most similar to its
    own. The class also takes the arguments of `LocalEmbedding` (`clusters`, `metric`, `scaling`)
    and of `Estimator`.

    Args:
        learners: The number of learners in the ensemble.
        dim: The number of dimensions of the embeddings.
        neighbours: The number of nearest training documents that vote in each learner.
        label_neighbours: The number of label neighbours that each document is pulled towards.
        negatives: The number of random documents that each document is pushed away from.
        gamma: The factor by which the loss multiplies the cosines.
        epochs: The number of epochs for learning the embedding.
        partition_epochs: The number of epochs for learning the partition.
        rate: The learning rate for both the partition and the embedding.
        partition_l1: The L1 penalty on the partition's weights. Larger values give fewer weights.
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

    _COPIES: ClassVar[int] = 1

    def _check(self) -> None:
        super()._check()
        for name in ("label_neighbours", "negatives", "epochs", "partition_epochs"):
            checks.integer(name, getattr(self, name))
        checks.between("gamma", self.gamma, 0, 500)  # larger values can overflow the loss
        checks.positive("rate", self.rate)
        checks.non_negative("partition_l1", self.partition_l1)

    def _loss(self) -> joint.Loss:
        return joint.Loss(float(self.gamma), int(self.negatives), is_ranking=True)

    def _partitioner(self, X: csr_array, Y: csr_array, workers: Workers) -> Partitioner:
        counts = np.bincount(Y.indices, minlength=Y.shape[1])
        rarest = np.argsort(counts, kind="stable")
        kept = rarest[np.cumsum(counts[rarest] ** 2) <= _MEAN_CANDIDATES * Y.shape[0]]
        positives = self._positives(Y[:, kept], rng.stream(self.seed, 2), workers)
        learning = partition.Learning(
            int(self.negatives), self.partition_epochs, float(self.rate), float(self.partition_l1)
        )
        return partition.by_neighbours(X, positives, learning, workers)

    def _embed(self, cluster: Cluster) -> Embedding:
        positives = self._positives(cluster.Y, cluster.state, cluster.workers)
        V = joint.learn(cluster, positives, self._loss(), self.dim, self.epochs, self.rate)
        return Embedding(V, cluster.X @ V)

    def _positives(self, Y: csr_array, state: np.ndarray, workers: Workers) -> np.ndarray:
        """Return each document's label neighbours, repeated cyclically if it has too few."""
        found = label_neighbours.by_containment(Y, self.label_neighbours, state, workers)
        counts = (found != NO_LABEL).sum(axis=1, keepdims=True).clip(min=1)
        return np.take_along_axis(found, np.arange(self.label_neighbours) % counts, axis=1)
