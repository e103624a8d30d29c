"""This module implements SLEEC (Bhatia, Jain, Kar, Varma and Jain, 2015).

The embedding is found by singular value projection (SVP), as in the paper. The similarity of two
label vectors is their cosine, as in the authors' code, whereas the paper uses the inner product.
"""

from dataclasses import dataclass

from xmtc_baselines import checks
from xmtc_baselines.embedding import nearest, svp
from xmtc_baselines.embedding.cluster import Cluster, Embedding
from xmtc_baselines.embedding.regressed import RegressedEmbedding


@dataclass(kw_only=True, eq=False, repr=False)
class SLEEC(RegressedEmbedding):
    """`SLEEC` learns embeddings that preserve each document's similarity to its label neighbours.

    A document's label neighbours are the training documents whose labels are most similar to its
    own. The class also takes the arguments of `RegressedEmbedding`, `LocalEmbedding` and
    `Estimator`.

    Args:
        label_neighbours: The number of label neighbours, counting the document itself.
        steps: The maximum number of iterations of singular value projection.
        tolerance: The iterations stop when one changes the root-mean-square error by less than
            this.
        metric: The distance by which the voting neighbours are found: "euclidean" or "cosine".
    """

    label_neighbours: int = 100
    steps: int = 200
    tolerance: float = 0.001
    metric: nearest.Metric = "euclidean"

    def _check(self) -> None:
        super()._check()
        checks.integer("label_neighbours", self.label_neighbours)
        checks.integer("steps", self.steps)
        checks.non_negative("tolerance", self.tolerance)

    def _embed(self, cluster: Cluster) -> Embedding:
        observed = svp.observe(cluster, self.label_neighbours)
        Z = svp.complete(observed, self.dim, self.steps, self.tolerance, cluster)
        return self._regress(cluster, Z)
