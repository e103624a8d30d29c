"""This module hides training labels, to see how a method copes with incomplete tagging."""

from dataclasses import replace

import numpy as np

from xmtc.data.corpus import Corpus
from xmtc.data.documents import Documents


def hide_labels(corpus: Corpus, share: float, seed: list[int]) -> Corpus:
    """Remove a random `share` of the (document, label) pairs from training and validation.

    Validation loses labels too, or a method could choose its settings by knowledge that it should
    not have. The test labels and the labels' propensities stay as they are. A set that has any
    pairs keeps at least one.
    """
    random = np.random.RandomState(seed)  # Its stream is the same in every version of NumPy.

    def hide(documents: Documents) -> Documents:
        labels = documents.labels.copy()
        count = min(round(share * labels.nnz), max(labels.nnz - 1, 0))
        labels.data[random.permutation(labels.nnz)[:count]] = 0
        labels.eliminate_zeros()
        return replace(documents, labels=labels)

    settings = corpus.settings | {"missing_labels": share}
    corpus = replace(corpus, complete_counts=corpus.label_counts)
    return replace(corpus, train=hide(corpus.train), val=hide(corpus.val), settings=settings)
