"""Nearest neighbours by the features themselves: the control that learns nothing."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import checks
from xmtc_baselines.callbacks import Callback, Step
from xmtc_baselines.estimator import Estimator
from xmtc_baselines.linear import label_search
from xmtc_baselines.parallel import Workers, blocks
from xmtc_baselines.ranking import Ranking
from xmtc_baselines.scaling import unit_rows
from xmtc_baselines.selection import to_sparse, top_k

_BLOCK = 8192  # documents whose votes are held at once


@dataclass(kw_only=True, eq=False, repr=False)
class KNN(Estimator):
    """Scores a label by its share of the votes of the labelled documents nearest by cosine.

    Args:
        neighbours: How many vote.
        sharpness: A vote weighs exp(sharpness * cosine); at 0 all weigh the same.
    """

    neighbours: int = 100
    sharpness: float = 8.0

    def _check(self) -> None:
        checks.integer("neighbours", self.neighbours)
        checks.non_negative("sharpness", self.sharpness)

    def _fit(self, X: csr_array, Y: csr_array, report: Callback) -> None:
        is_labelled = np.diff(Y.indptr) > 0
        self.index_, self.labels_ = unit_rows(X[is_labelled]).T.tocsr(), Y[is_labelled]
        report(Step("pass", 1, 1, rank=self.rank))

    def _rank(self, X: csr_array, k: int) -> Ranking:
        n_voters = self.labels_.shape[0]

        def rank(block: slice) -> Ranking:
            queries = unit_rows(X[block])
            found = label_search.rank(queries, self.index_, min(self.neighbours, n_voters), workers)
            weights = np.exp(self.sharpness * (found.scores - found.scores[:, :1]))
            weights /= weights.sum(axis=1, keepdims=True)
            return top_k(to_sparse(found._replace(scores=weights), n_voters) @ self.labels_, k)

        with Workers(self.threads) as workers:
            return Ranking.concatenate(map(rank, blocks(X.shape[0], _BLOCK)))
