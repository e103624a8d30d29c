"""This module divides the training documents into many clusters of bounded size, level by level.

One partition into k clusters compares each document with all k, and k grows with the documents. So
a large set is first cut into a few groups, and each of those is cut again.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines.embedding import partition
from xmtc_baselines.embedding.partition import Partitioner
from xmtc_baselines.parallel import Workers

BRANCHING = 16  # the most clusters in one partition
# A cluster's time grows with the square of its size. So it is cut again if it has this many times
# the mean number of documents, and is also large in itself.
_OVERSIZED, _LARGE = 3, 12_000
_PROGRESS = 0.95  # A later cut is of no use if one piece has more than this share of the documents.


class Split(NamedTuple):
    """A `Split` cuts one cluster again. The first piece keeps its number; the others are new."""

    cluster: int
    planes: csr_array  # (features, pieces)


class Division(NamedTuple):
    """A `Division` is a first partition, the splits that follow it, and each document's cluster."""

    partition: csr_array  # (features, clusters)
    splits: list[Split]
    clusters: np.ndarray

    @classmethod
    def of(
        cls,
        X: csr_array,
        is_labelled: np.ndarray,
        k: int,
        partitioner: Partitioner,
        state: np.ndarray,
        workers: Workers,
    ) -> Self:
        """Divide the unit-length documents X into about k clusters, each with a labelled one."""
        n = X.shape[0]

        def cut(
            rows: np.ndarray, wanted: int, make: Partitioner
        ) -> tuple[csr_array, np.ndarray, bool]:
            """Return a partition, each row's piece, and whether the pieces are only groups."""
            part, pieces = partition.rows_of(X, rows), _pieces(wanted)
            planes = make(rows, pieces, state)
            planes = planes[:, np.unique(partition.route(part, planes, workers)[is_labelled[rows]])]
            return planes, partition.route(part, planes, workers), pieces < wanted

        first, clusters, are_groups = cut(np.arange(n), k, partitioner)
        splits, count = [], first.shape[1]
        waiting = [(cluster, are_groups) for cluster in range(count)]
        while waiting:
            cluster, is_group = waiting.pop()
            rows = np.flatnonzero(clusters == cluster)
            wanted = min(round(len(rows) * k / n), len(rows))
            if not (wanted > 1 if is_group else len(rows) > max(_OVERSIZED * n / k, _LARGE)):
                continue
            # A learned partition may put all the documents into one piece, where k-means does not.
            for make in (partitioner, partition.by_features(X, workers)):
                planes, pieces, are_groups = cut(rows, wanted, make)
                if np.bincount(pieces).max() <= _PROGRESS * len(rows):
                    splits.append(Split(cluster, planes))
                    numbers = _numbers(splits[-1], count)
                    clusters[rows], count = numbers[pieces], count + len(numbers) - 1
                    waiting += [(int(number), are_groups) for number in numbers]
                    break
        return cls(first, splits, clusters)

    @property
    def members(self) -> list[np.ndarray]:
        """Return the documents in each cluster."""
        return members_of(self.clusters)


def route(X: csr_array, first: csr_array, splits: Sequence[Split], workers: Workers) -> np.ndarray:
    """Return the cluster that a first partition and its splits assign to each document."""
    clusters, count = partition.route(X, first, workers), first.shape[1]
    for split in splits:
        if len(rows := np.flatnonzero(clusters == split.cluster)):
            clusters[rows] = _numbers(split, count)[partition.route(X[rows], split.planes, workers)]
        count += split.planes.shape[1] - 1
    return clusters


def members_of(clusters: np.ndarray) -> list[np.ndarray]:
    """Return the documents in each cluster up to the last that has any, in their order."""
    return np.split(np.argsort(clusters, kind="stable"), np.bincount(clusters).cumsum()[:-1])


def _pieces(k: int) -> int:
    """Return the size of the next partition, so that all levels towards k clusters are alike."""
    levels = 1
    while BRANCHING**levels < k:
        levels += 1
    return math.ceil(k ** (1 / levels))


def _numbers(split: Split, count: int) -> np.ndarray:
    """Return the cluster numbers of a split's pieces, where `count` clusters came before it."""
    return np.append(split.cluster, np.arange(count, count + split.planes.shape[1] - 1))
