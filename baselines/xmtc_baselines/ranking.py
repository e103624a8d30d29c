"""This module defines `Ranking`, the type in which every method returns its predictions."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

NO_LABEL = -1


class Ranking(NamedTuple):
    """A `Ranking` holds each document's top k labels and their scores, best first.

    Labels with equal scores are ordered by id. A row with fewer than k labels is padded at its end
    with the label `NO_LABEL` (-1) and the score -inf.

    Attributes:
        labels: The label ids, as an int32 array of shape (documents, k).
        scores: The scores of those labels, as a float32 array of the same shape.
    """

    labels: np.ndarray
    scores: np.ndarray

    @classmethod
    def blank(cls, n_documents: int, k: int) -> Self:
        """Return an all-padding ranking of shape (n_documents, k), for a method to fill in."""
        shape = (n_documents, k)
        return cls(np.full(shape, NO_LABEL, np.int32), np.full(shape, -np.inf, np.float32))

    def top(self, k: int) -> Self:
        """Return the ranking cut to each document's best `k` labels."""
        return type(self)(self.labels[:, :k], self.scores[:, :k])

    def padded(self, k: int) -> Self:
        """Return a copy that is filled up with padding to `k` labels, if it has fewer."""
        ranking = self.blank(len(self.labels), max(k, depth := self.labels.shape[1]))
        ranking.labels[:, :depth], ranking.scores[:, :depth] = self
        return ranking

    def renamed(self, ids: np.ndarray) -> Self:
        """Return the ranking with each label l replaced by `ids[l]`. Padding stays padding."""
        return self._replace(labels=np.append(ids, NO_LABEL).astype(np.int32)[self.labels])

    @classmethod
    def concatenate(cls, parts: Iterable[Self]) -> Self:
        """Return one ranking with the documents of all `parts`, which must have the same k."""
        labels, scores = zip(*parts, strict=True)
        return cls(np.concatenate(labels), np.concatenate(scores))
