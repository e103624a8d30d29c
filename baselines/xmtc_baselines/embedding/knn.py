"""This module implements k nearest neighbours on the features, a control that learns nothing."""

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import checks
from xmtc_baselines.callbacks import Callback, Step
from xmtc_baselines.embedding.nearest import highest_products
from xmtc_baselines.embedding.vector_index import EXACT_LIMIT, VectorIndex
from xmtc_baselines.estimator import Estimator
from xmtc_baselines.linear import label_search
from xmtc_baselines.parallel import Workers, blocks, single_threaded_blas
from xmtc_baselines.ranking import NO_LABEL, Ranking
from xmtc_baselines.scaling import unit_rows
from xmtc_baselines.selection import to_sparse, top_k
from xmtc_baselines.shape import ENTRY, Shape

_BLOCK = 8192  # the number of documents whose votes are in memory at once
# If more than this fraction of the features is non-zero, as in an encoder's vectors, the training
# documents are stored as a dense array and searched with BLAS.
_DENSE = 0.5


@dataclass(kw_only=True, eq=False, repr=False)
class KNN(Estimator):
    """`KNN` lets the training documents that are nearest by cosine vote on a document's labels.

    A label's score is its share of the weighted votes. Training documents without labels are left
    out. The class also takes the arguments of `Estimator`.

    Args:
        neighbours: The number of nearest training documents that vote.
        sharpness: How strongly nearer neighbours are favoured. A vote has the weight
            exp(sharpness * cosine), so at 0 all votes weigh the same.
        exact_limit: More training documents than this are searched approximately, by FAISS, if
            their features are dense. None always searches exactly.
    """

    neighbours: int = 100
    sharpness: float = 8.0
    exact_limit: int | None = EXACT_LIMIT

    lists_: VectorIndex = field(init=False)  # Only an approximate search has it.

    def _check(self) -> None:
        checks.integer("neighbours", self.neighbours)
        checks.non_negative("sharpness", self.sharpness)
        if self.exact_limit is not None:
            checks.integer("exact_limit", self.exact_limit, at_least=0)

    def _estimate_memory(self, shape: Shape, threads: int) -> float:
        voters = min(self.neighbours, shape.documents)
        votes = min(voters * shape.pairs / shape.documents, shape.labels)
        return ENTRY * (2 * shape.entries + min(_BLOCK, shape.documents) * (3 * voters + votes))

    def _fit(self, X: csr_array, Y: csr_array, report: Callback) -> None:
        is_labelled = np.diff(Y.indptr) > 0
        X, self.labels_ = unit_rows(X[is_labelled]), Y[is_labelled]
        is_dense = X.nnz > _DENSE * X.shape[0] * X.shape[1]
        self.index_ = X.toarray() if is_dense else X.T.tocsr()
        if is_dense and (
            lists := VectorIndex.of(self.index_, self.exact_limit, self.seed, self.threads)
        ):
            self.lists_ = lists
        report(Step("pass", 1, 1, rank=self.rank))

    def _rank(self, X: csr_array, k: int) -> Ranking:
        n_voters = self.labels_.shape[0]

        def rank(block: slice) -> Ranking:
            found = self._nearest(unit_rows(X[block]), min(self.neighbours, n_voters), workers)
            is_voter = found.labels != NO_LABEL  # An index may find fewer than were asked for.
            gaps = np.where(is_voter, found.scores - found.scores[:, :1], 0)
            weights = np.exp(self.sharpness * gaps) * is_voter
            weights /= weights.sum(axis=1, keepdims=True)
            return top_k(to_sparse(found._replace(scores=weights), n_voters) @ self.labels_, k)

        with Workers(self.threads) as workers:
            return Ranking.concatenate(map(rank, blocks(X.shape[0], _BLOCK)))

    def _nearest_documents(self, X: csr_array, k: int) -> Ranking:
        """Return the k nearest of the training documents that have labels, with their cosines."""
        with Workers(self.threads) as workers:
            return self._nearest(unit_rows(X), min(k, self.labels_.shape[0]), workers)

    def _nearest(self, queries: csr_array, k: int, workers: Workers) -> Ranking:
        if not isinstance(self.index_, np.ndarray):
            return label_search.rank(queries, self.index_, k, workers)
        if hasattr(self, "lists_"):
            return self.lists_.highest_products(queries.toarray(), self.index_, k, self.threads)

        def search(block: slice) -> Ranking:
            return highest_products(queries[block].toarray(), self.index_, k)

        with single_threaded_blas():
            return Ranking.concatenate(workers.map(search, workers.share(queries.shape[0], _BLOCK)))
