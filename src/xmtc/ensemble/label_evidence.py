"""What is known of each label apart from any member: its frequency, its centroid and its name."""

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

_PROPOSED = 10  # labels, by each kind of knowledge
_BLOCK_PAIRS = 1 << 14


class LabelKnowledge(NamedTuple):
    """
    Attributes:
        counts: Of each label's training documents.
        vectors: In the sentence encoder's space, if there is one: the labels' centroids, and
            perhaps their names.
        words: (words, labels), or nothing: each word's share in a label's name, by its IDF.
    """

    counts: np.ndarray
    vectors: list[np.ndarray]
    words: list[csr_array]

    @classmethod
    def fit(cls, task: Task, with_names: bool) -> Self:
        train, vectors, words = task.train, [], []
        if train.vectors is not None:
            vectors.append(unit(train.labels.T @ train.vectors))
        names = [name.replace("_", " ").replace("-", " ") for name in task.label_texts]
        if with_names and isinstance(task.featuriser, Vocabulary):
            words.append(csr_array(task.featuriser.encode(names).features.power(2).T))
            if vectors and task.sentence_encoder:
                vectors.append(task.sentence_encoder.vectors(Texts.of(names)))
        return cls(np.bincount(train.labels.indices, minlength=len(names)), vectors, words)

    def proposals(self, documents: Documents) -> list[Ranking]:
        """Labels to consider, which the members may have missed."""
        found = [highest_products(_vectors(documents), own, _PROPOSED) for own in self.vectors]
        return found + [top_k(shares, _PROPOSED) for shares in self._named(documents)]

    def similarities(
        self, documents: Documents, rows: np.ndarray, labels: np.ndarray
    ) -> list[np.ndarray]:
        """For pairs of document and label, in the order of `proposals`."""
        blocks = [slice(at, at + _BLOCK_PAIRS) for at in range(0, len(rows), _BLOCK_PAIRS)]
        cosines = [
            np.concatenate(
                [np.vecdot(_vectors(documents)[rows[b]], own[labels[b]]) for b in blocks]
            )
            for own in self.vectors
        ]
        return cosines + [shares[rows, labels] for shares in self._named(documents)]

    def _named(self, documents: Documents) -> list[csr_array]:
        """(documents, labels): how much of a label's name stands in the text."""
        return [(documents.features.sign() @ own).sorted_indices() for own in self.words]


def _vectors(documents: Documents) -> np.ndarray:
    assert documents.vectors is not None
    return documents.vectors
