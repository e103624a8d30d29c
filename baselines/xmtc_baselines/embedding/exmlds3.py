"""This module implements ExMLDS3 (Gupta, Wadbude, Natarajan, Karnick, Jain and Rai, 2019).

Each cluster embeds only the labels that occur in its documents.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import block_array, csr_array, eye_array

from xmtc_baselines import checks
from xmtc_baselines.embedding import nearest, sppmi
from xmtc_baselines.embedding.cluster import Cluster, Embedding
from xmtc_baselines.embedding.cooccurrence import UsesCooccurrence
from xmtc_baselines.embedding.exmlds1 import ExMLDS1
from xmtc_baselines.embedding.local import Cell
from xmtc_baselines.embedding.products import inner
from xmtc_baselines.jit import VECTORISE, kernel
from xmtc_baselines.scaling import unit_rows
from xmtc_baselines.selection import to_sparse
from xmtc_baselines.shape import ENTRY, Shape
from xmtc_baselines.sparse import Rows, span

# Besides the labels that have votes, a learner scores this many with the highest inner products.
_SHORTLIST = 100
# A sparse sum drops the entries that cancel to zero. Adding this share of the votes keeps a label
# that has votes in the ranking, and is too small to change any other score.
_TRACE = np.float32(1e-30)


@dataclass(kw_only=True, eq=False, repr=False)
class ExMLDS3(ExMLDS1, UsesCooccurrence):
    """`ExMLDS3` embeds documents and labels in one space, using label co-occurrence counts.

    It applies the SPPMI and the SVD of `ExMLDS1` to the block matrix

        [[mu_documents * Y Y',  mu_between * Y],
         [mu_between * Y',      mu_labels * C ]]

    where C is the co-occurrence matrix. A document's scores are the sum of two vectors over the
    labels, each scaled to unit length: its neighbours' votes, and the inner products of its
    embedding with the labels' embeddings. The class also takes the arguments of `ExMLDS1`.

    Args:
        mu_labels: The weight of the co-occurrence of two labels.
        mu_documents: The weight of the number of labels that two documents share.
        mu_between: The weight of the link between a document and each of its labels. Where some
            labels are frequent, these links are far fewer than the other entries. With a weight of
            1 they then hardly shape the embedding, and the inner products rank the labels poorly.
    """

    mu_labels: float = 1.0
    mu_documents: float = 1.0
    mu_between: float = 300.0

    def _check(self) -> None:
        super()._check()
        checks.non_negative("mu_labels", self.mu_labels)
        checks.non_negative("mu_documents", self.mu_documents)
        checks.positive("mu_between", self.mu_between)

    def _estimate_memory(self, shape: Shape, threads: int) -> float:
        return super()._estimate_memory(shape, threads) + 2 * ENTRY * shape.cooccurrences

    def _embedded(self, shape: Shape, documents: float) -> float:
        return documents + shape.labels_in(documents)

    def _embed(self, cluster: Cluster) -> Embedding:
        Y, C = cluster.Y, self._cooccurrence[cluster.labels][:, cluster.labels]
        same, between = eye_array(Y.shape[1]), self.mu_between
        left = block_array([[Y, None], [None, same]], format="csr")
        right = block_array(
            [[self.mu_documents * Y.T, between * same], [between * Y.T, self.mu_labels * C]],
            format="csr",
        )
        Z = sppmi.embed(left, right, self.dim, self.shift, cluster)
        return self._regress(cluster, Z[: Y.shape[0]])._replace(labels=Z[Y.shape[0] :].copy())

    def _score(self, cell: Cell, Z: np.ndarray, k: int) -> csr_array:
        votes, vectors = unit_rows(super()._score(cell, Z, k)), cell.embedding.labels
        best = nearest.highest_products(Z, vectors, min(max(k, _SHORTLIST), len(vectors)))
        best.scores[:] = 1
        candidates = Rows.of(votes + to_sparse(best.renamed(cell.labels), self.n_labels_))
        rows = np.searchsorted(cell.labels, candidates.indices)
        _set_products(candidates, rows, np.ascontiguousarray(Z), vectors, vectors.T @ vectors)
        return votes + candidates.to_scipy() + _TRACE * votes


@kernel(fastmath=VECTORISE)
def _set_products(
    out: Rows, rows: np.ndarray, Z: np.ndarray, vectors: np.ndarray, gram: np.ndarray
) -> None:
    """Set each stored entry of `out` to the normalised inner product of its document and label.

    Entry p of document i becomes Z[i] . vectors[rows[p]], divided by the length of the vector of
    Z[i]'s products with all labels. That length comes from `gram`, which is vectors.T @ vectors, so
    the other products need not be computed.
    """
    for i, z in enumerate(Z):
        square = 0.0
        for k in range(len(z)):
            square += z[k] * inner(gram[k], z)
        for p in span(out.indptr, i):
            out.data[p] = inner(z, vectors[rows[p]]) / np.sqrt(square) if square > 0 else 0.0
