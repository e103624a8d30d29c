"""ExMLDS2 (Gupta, Wadbude, Natarajan, Karnick, Jain and Rai, 2019)."""

from dataclasses import dataclass

from xmtc_baselines import checks
from xmtc_baselines.embedding import label_neighbours, skip_gram
from xmtc_baselines.embedding.cluster import Cluster, Embedding
from xmtc_baselines.embedding.regressed import RegressedEmbedding


@dataclass(kw_only=True, eq=False, repr=False)
class ExMLDS2(RegressedEmbedding):
    """SLEEC with its embedding learned by skip-gram: a document's context is its label neighbours.

    Args:
        label_neighbours: How many.
        negatives: Documents drawn at random for each neighbour.
        epochs, rate: Of stochastic gradient descent.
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
