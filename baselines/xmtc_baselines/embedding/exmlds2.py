"""This module implements ExMLDS2 (Gupta, Wadbude, Natarajan, Karnick, Jain and Rai, 2019)."""

from dataclasses import dataclass

from xmtc_baselines import checks
from xmtc_baselines.embedding import label_neighbours, skip_gram
from xmtc_baselines.embedding.cluster import Cluster, Embedding
from xmtc_baselines.embedding.regressed import RegressedEmbedding


@dataclass(kw_only=True, eq=False, repr=False)
class ExMLDS2(RegressedEmbedding):
    """`ExMLDS2` is SLEEC with an embedding that is learned by skip-gram with negative sampling.

    A document takes the place of a word. Its context is its label neighbours, the documents whose
    labels are most similar to its own. The class also takes the arguments of `RegressedEmbedding`,
    `LocalEmbedding` and `Estimator`.

    Args:
        label_neighbours: The number of label neighbours in a document's context.
        negatives: The number of negative documents that are sampled for each label neighbour.
        epochs: The number of epochs of stochastic gradient descent.
        rate: The initial learning rate, which decays linearly to 0.
    """

    label_neighbours: int = 100
    negatives: int = 5
    epochs: int = 10
    rate: float = 0.25

    def _check(self) -> None:
        super()._check()
        checks.integer("label_neighbours", self.label_neighbours)
        checks.integer("negatives", self.negatives)
        checks.integer("epochs", self.epochs)
        checks.positive("rate", self.rate)

    def _embed(self, cluster: Cluster) -> Embedding:
        Y, state, workers = cluster.Y, cluster.state, cluster.workers
        contexts = label_neighbours.by_cosine(Y, self.label_neighbours, state, workers)
        Z = skip_gram.embed(contexts, self.dim, self.negatives, self.epochs, self.rate, cluster)
        return self._regress(cluster, Z)
