"""This module defines the base class of estimators that give every label a score."""

from abc import abstractmethod
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from xmtc_baselines.estimator import Estimator
from xmtc_baselines.parallel import blocks
from xmtc_baselines.ranking import Ranking
from xmtc_baselines.selection import top_k_of_dense

_BLOCK_SCORES = 1 << 22  # A block has at most this many scores, or else one document.


class BlockScorer(Estimator):
    """A `BlockScorer` is an estimator whose subclass writes `_scores` in place of `_rank`.

    It gets the documents in blocks, so that their scores take little memory however many they are.
    """

    _is_rehearsed = True  # Such a subclass often learns by objects that cannot be saved.

    @abstractmethod
    def _scores(self, X: csr_array) -> Any:
        """Return a dense or sparse matrix of shape (documents, labels), where higher is better.

        A label whose score is -inf is not ranked. A sparse matrix's missing entries are zeros.
        """

    def _rank(self, X: csr_array, k: int) -> Ranking:
        parts = blocks(X.shape[0], max(1, _BLOCK_SCORES // self.n_labels_))
        return Ranking.concatenate(top_k_of_dense(self._dense_scores(X[part]), k) for part in parts)

    def _dense_scores(self, X: csr_array) -> np.ndarray:
        scores, name = dense(self._scores(X)), type(self).__name__
        if scores.shape != (expected := (X.shape[0], self.n_labels_)):
            raise ValueError(
                f"{name} gave scores of shape {scores.shape}, expected {expected}: "
                "a row for each document and a column for each label"
            )
        if not (scores < np.inf).all():
            raise ValueError(f"{name} gave a score that is NaN or +inf")
        return scores


def dense(scores: Any) -> np.ndarray:
    """Return dense or sparse scores as a float32 array."""
    return np.asarray(scores.toarray() if issparse(scores) else scores, np.float32)
