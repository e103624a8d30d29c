"""This module compares documents with labels directly, without using any member's scores."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.documents import Documents
from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.texts import Texts
from xmtc.methods.base import Task
from xmtc_baselines import Ranking
from xmtc_baselines.embedding.nearest import highest_products
from xmtc_baselines.embedding.products import unit
from xmtc_baselines.selection import top_k

_PROPOSED = 10  # Each kind of evidence proposes this many labels for a document.
_BLOCK_PAIRS = 1 << 14


class LabelEvidence(NamedTuple):
    """`LabelEvidence` holds each label's frequency, its centroid and its name.

    A kind of evidence is None where the data or the settings do not give it, and in a model that
    was saved before xmtc had that kind. It then proposes no labels and gives no signals.

    Attributes:
        counts: The number of each label's training documents.
        centroids: The normalised mean sentence vector of each label's documents.
        name_vectors: The sentence vector of each label's name.
        name_words: Each word's share in each label's name, by its IDF, as (words, labels).
    """

    counts: np.ndarray
    centroids: np.ndarray | None = None
    name_vectors: np.ndarray | None = None
    name_words: csr_array | None = None

    @classmethod
    def fit(cls, task: Task, with_names: bool) -> Self:
        """Collect the evidence from the training set. `with_names` adds the labels' names."""
        train, centroids, name_vectors, name_words = task.train, None, None, None
        if train.vectors is not None:
            centroids = unit(train.labels.T @ train.vectors)
        names = [name.replace("_", " ").replace("-", " ") for name in task.label_texts]
        if with_names and isinstance(task.featuriser, Vocabulary):
            name_words = csr_array(task.featuriser.encode(names).features.power(2).T)
            if centroids is not None and task.sentence_encoder:
                name_vectors = task.sentence_encoder.vectors(Texts.of(names))
        counts = np.bincount(train.labels.indices, minlength=len(names))
        return cls(counts, centroids, name_vectors, name_words)

    def proposals(self, documents: Documents) -> dict[str, Ranking]:
        """Return the labels that each kind of evidence favours, which members may have missed."""
        proposals = {
            kind: highest_products(_sentence_vectors(documents), vectors, _PROPOSED)
            for kind, vectors in self._label_vectors()
        }
        if self.name_words is not None:
            proposals["name_words"] = top_k(self._shares_of_names(documents), _PROPOSED)
        return proposals

    def similarities(
        self, documents: Documents, rows: np.ndarray, labels: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Return the similarity of each pair of document and label, by each kind of evidence."""
        blocks = [slice(at, at + _BLOCK_PAIRS) for at in range(0, len(rows), _BLOCK_PAIRS)]
        similarities = {
            kind: np.concatenate(
                [
                    np.vecdot(_sentence_vectors(documents)[rows[b]], vectors[labels[b]])
                    for b in blocks
                ]
            )
            for kind, vectors in self._label_vectors()
        }
        if self.name_words is not None:
            similarities["name_words"] = self._shares_of_names(documents)[rows, labels]
        return similarities

    def _label_vectors(self) -> Iterator[tuple[str, np.ndarray]]:
        for kind, vectors in {
            "centroids": self.centroids,
            "name_vectors": self.name_vectors,
        }.items():
            if vectors is not None:
                yield kind, vectors

    def _shares_of_names(self, documents: Documents) -> csr_array:
        """Return how much of each label's name occurs in each text, as (documents, labels)."""
        return (documents.features.sign() @ self.name_words).sorted_indices()


def _sentence_vectors(documents: Documents) -> np.ndarray:
    assert documents.vectors is not None
    return documents.vectors
