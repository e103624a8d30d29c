"""The one form in which every method answers: each document's best labels, best first."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

NO_LABEL = -1


class Ranking(NamedTuple):
    """Top-k labels and their scores. Equal scores are ordered by label id.

    A row with fewer than k labels ends in label -1 with score -inf.
    """

    labels: np.ndarray  # (documents, k) int32
    scores: np.ndarray  # (documents, k) float32

    @classmethod
    def blank(cls, n_documents: int, k: int) -> Self:
        """A ranking of padding only, for a method to fill in."""
        shape = (n_documents, k)
        return cls(np.full(shape, NO_LABEL, np.int32), np.full(shape, -np.inf, np.float32))

    def top(self, k: int) -> Self:
        return type(self)(self.labels[:, :k], self.scores[:, :k])

    def renamed(self, ids: np.ndarray) -> Self:
        """With label `ids[l]` in place of each label l."""
        return self._replace(labels=np.append(ids, NO_LABEL).astype(np.int32)[self.labels])

    @classmethod
    def concatenate(cls, parts: Iterable[Self]) -> Self:
        labels, scores = zip(*parts, strict=True)
        return cls(np.concatenate(labels), np.concatenate(scores))
