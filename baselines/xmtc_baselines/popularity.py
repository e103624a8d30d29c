"""This module implements the popularity baseline, which any useful method must beat."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines.callbacks import Callback, Step
from xmtc_baselines.estimator import Estimator
from xmtc_baselines.ranking import Ranking


@dataclass(kw_only=True, eq=False, repr=False)
class Popularity(Estimator):
    """`Popularity` gives every document the labels that are most frequent in the training set.

    A label's score is the fraction of training documents that have it. The features are ignored,
    and the only arguments are those of `Estimator`.
    """

    def _fit(self, X: csr_array, Y: csr_array, report: Callback) -> None:
        counts = np.bincount(Y.indices, minlength=Y.shape[1])
        self.labels_ = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        self.shares_ = counts[self.labels_] / Y.shape[0]
        report(Step("pass", 1, 1, rank=self.rank))

    def _rank(self, X: csr_array, k: int) -> Ranking:
        ranking = Ranking.blank(X.shape[0], k)
        ranking.labels[:, : len(self.labels_)] = self.labels_[:k]
        ranking.scores[:, : len(self.labels_)] = self.shares_[:k]
        return ranking
