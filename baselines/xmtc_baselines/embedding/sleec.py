"""SLEEC (Bhatia, Jain, Kar, Varma and Jain, 2015), with the paper's SVP embedding.

Label similarity is the cosine, as in the authors' code, where the paper has the inner product.
"""

from dataclasses import dataclass

from xmtc_baselines import checks
from xmtc_baselines.embedding import nearest, svp
from xmtc_baselines.embedding.cluster import Cluster, Embedding
from xmtc_baselines.embedding.regressed import RegressedEmbedding


@dataclass(kw_only=True, eq=False, repr=False)
class SLEEC(RegressedEmbedding):
    """Embeds documents so as to keep their similarity to their nearest label neighbours.

    Args:
        label_neighbours: How many, the document itself included.
        steps: Of singular value projection.
    """

    label_neighbours: int = 100
    steps: int = 15
    metric: nearest.Metric = "euclidean"

    def _check(self) -> None:
        super()._check()
        checks.integer("label_neighbours", self.label_neighbours)
        checks.integer("steps", self.steps)

    def _embed(self, cluster: Cluster) -> Embedding:
        observed = svp.observe(cluster, self.label_neighbours)
        return self._regress(cluster, svp.complete(observed, self.dim, self.steps, cluster))
