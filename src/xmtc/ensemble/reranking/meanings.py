"""This evidence compares a text's sentence vector with those of labels' documents and names."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.documents import Documents
from xmtc.ensemble.reranking.evidence import Finding
from xmtc.ensemble.reranking.naming import Naming
from xmtc.ensemble.reranking.pairs import Pairs, Signals
from xmtc_baselines.embedding.nearest import highest_products
from xmtc_baselines.embedding.products import unit
from xmtc_baselines.embedding.vector_index import VectorIndex

_CENTROIDS, _NAMES = 10, 20  # So many of each are proposed.
_RIDGE = 3.0


class Searchable(NamedTuple):
    """`Searchable` holds unit vectors, and their index if they are too many to search exactly."""

    vectors: np.ndarray
    lists: VectorIndex | None = None

    @classmethod
    def of(cls, vectors: np.ndarray, exact_limit: int | None, seed: int, threads: int) -> Self:
        return cls(vectors, VectorIndex.of(vectors, exact_limit, seed, threads))

    def nearest(self, queries: np.ndarray, k: int, ids: np.ndarray) -> np.ndarray:
        """Return the `ids` of the k nearest vectors to each query."""
        if self.lists:
            return self.lists.highest_products(queries, self.vectors, k, 1).renamed(ids).labels
        return highest_products(queries, self.vectors, k).renamed(ids).labels


class Centroids(NamedTuple):
    """`Centroids` holds the mean vector of the documents of each label that has any."""

    labels: np.ndarray
    centroids: Searchable

    @classmethod
    def fit(cls, train: Documents, exact_limit: int | None, seed: int, threads: int) -> Self:
        labels = np.unique(train.labels.indices)
        vectors = unit(train.labels[:, labels].T @ vectors_of(train))
        return cls(labels, Searchable.of(vectors, exact_limit, seed, threads))

    def examine(self, documents: Documents, likely: csr_array) -> Finding:
        vectors, centroids = vectors_of(documents), self.centroids.vectors

        def signals(pairs: Pairs) -> Signals:
            at = np.searchsorted(self.labels, pairs.labels).clip(max=len(self.labels) - 1)
            has_one, own = self.labels[at] == pairs.labels, pairs._replace(labels=at)
            cosines = own.dense_dots(vectors, centroids) * has_one
            topic = unit(likely[:, self.labels] @ centroids)
            return {
                "cosine": cosines,
                "behind": pairs.best(cosines) - cosines,
                "like_likely": own.dense_dots(topic, centroids) * has_one,
            }

        return Finding([self.centroids.nearest(vectors, _CENTROIDS, self.labels)], signals)


class NameVectors(NamedTuple):
    """`NameVectors` holds the vector of each name, and a map from texts' vectors towards them.

    Attributes:
        naming: The label of each name.
        names: The names' vectors.
        mapping: A ridge regression from a text's vector to the mean of its labels' names.
    """

    naming: Naming
    names: Searchable
    mapping: np.ndarray

    @classmethod
    def fit(cls, train: Documents, naming: Naming, names: Searchable) -> Self:
        vectors = vectors_of(train)
        targets = unit(_spread(train.labels, naming) @ names.vectors)
        gram = vectors.T @ vectors + _RIDGE * np.eye(vectors.shape[1])
        mapping = np.linalg.solve(gram, vectors.T @ targets).T
        return cls(naming, names, np.ascontiguousarray(mapping, np.float32))

    def examine(self, documents: Documents, likely: csr_array) -> Finding:
        vectors = vectors_of(documents)
        # BLAS would round a text's product differently in each batch.
        mapped = unit(np.vecdot(vectors[:, None], self.mapping))

        def signals(pairs: Pairs) -> Signals:
            names = self.naming.expand(pairs)
            topic = unit(_spread(likely, self.naming) @ self.names.vectors)
            cosines, of_mapped, of_topic = (
                names.highest(names.pairs.dense_dots(each, self.names.vectors))
                for each in (vectors, mapped, topic)
            )
            return {
                "cosine": cosines,
                "behind": pairs.best(cosines) - cosines,
                "log_rank": pairs.log_ranks(cosines),
                "mapped": of_mapped,
                "mapped_behind": pairs.best(of_mapped) - of_mapped,
                "like_likely": of_topic,
            }

        query = unit(vectors + mapped)
        return Finding([self.names.nearest(query, _NAMES, self.naming.owners)], signals)


def vectors_of(documents: Documents) -> np.ndarray:
    assert documents.vectors is not None
    return documents.vectors


def centred(documents: Documents, centre: np.ndarray | None) -> Documents:
    """Take a mean out of the vectors, since some encoders put all texts close to each other."""
    if centre is None:
        return documents
    return replace(documents, vectors=unit(vectors_of(documents) - centre))


def _spread(weights: csr_array, naming: Naming) -> csr_array:
    """Turn weights of labels into weights of names, of which each label's share its weight."""
    n_names = np.diff(naming.offsets)
    shares = (1 / n_names[naming.owners]).astype(np.float32)
    shape = len(n_names), len(shares)
    return weights @ csr_array((shares, np.arange(len(shares)), naming.offsets), shape)
