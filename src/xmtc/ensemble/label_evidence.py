"""This module compares documents with labels directly, without using any member's scores."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.documents import Documents
from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.texts import Texts
from xmtc.ensemble.settings import EnsembleSettings
from xmtc.methods.base import Task
from xmtc_baselines import Ranking
from xmtc_baselines.embedding.nearest import highest_products
from xmtc_baselines.embedding.products import unit
from xmtc_baselines.embedding.vector_index import VectorIndex
from xmtc_baselines.selection import top_k_of_product
from xmtc_baselines.sparse import Rows, paired_dots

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
        centroid_index: The index of the centroids, if they are too many to search exactly.
        name_index: The same for the vectors of the names.
    """

    counts: np.ndarray
    centroids: np.ndarray | None = None
    name_vectors: np.ndarray | None = None
    name_words: csr_array | None = None
    centroid_index: VectorIndex | None = None
    name_index: VectorIndex | None = None

    @classmethod
    def fit(cls, task: Task, settings: EnsembleSettings) -> Self:
        """Collect the evidence from the training set."""
        train, centroids, name_vectors, name_words = task.train, None, None, None
        if train.vectors is not None:
            centroids = unit(train.labels.T @ train.vectors)
        names = [name.replace("_", " ").replace("-", " ") for name in task.label_texts]
        if settings.label_names and isinstance(task.featuriser, Vocabulary):
            name_words = csr_array(task.featuriser.encode(names).features.power(2).T)
            if centroids is not None and task.sentence_encoder:
                name_vectors = task.sentence_encoder.vectors(Texts.of(names))
        counts = np.bincount(train.labels.indices, minlength=len(names))
        indexing = settings.exact_limit, task.seed, task.runtime.threads
        indexes = (
            None if vectors is None else VectorIndex.of(vectors, *indexing)
            for vectors in (centroids, name_vectors)
        )
        return cls(counts, centroids, name_vectors, name_words, *indexes)

    def proposals(self, documents: Documents, threads: int | None) -> dict[str, Ranking]:
        """Return the labels that each kind of evidence favours, which members may have missed."""
        proposals = {}
        for kind, vectors, index in self._label_vectors():
            search = partial(index.highest_products, threads=threads) if index else highest_products
            proposals[kind] = search(_sentence_vectors(documents), vectors, _PROPOSED)
        if self.name_words is not None:
            words = documents.features.sign()
            proposals["name_words"] = top_k_of_product(words, self.name_words, _PROPOSED)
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
            for kind, vectors, _ in self._label_vectors()
        }
        if self.name_words is not None:
            # This is how much of the label's name occurs in the text.
            words, names = Rows.of(documents.features.sign()), Rows.of(self.name_words.T.tocsr())
            similarities["name_words"] = paired_dots(words, rows, names, labels)
        return similarities

    def _label_vectors(self) -> Iterator[tuple[str, np.ndarray, VectorIndex | None]]:
        if self.centroids is not None:
            yield "centroids", self.centroids, self.centroid_index
        if self.name_vectors is not None:
            yield "name_vectors", self.name_vectors, self.name_index


def _sentence_vectors(documents: Documents) -> np.ndarray:
    assert documents.vectors is not None
    return documents.vectors
