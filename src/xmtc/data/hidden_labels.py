"""Hides training labels, to see how a method copes with incomplete tagging."""

from dataclasses import replace

import numpy as np

from xmtc.data.corpus import Corpus
from xmtc.data.documents import Documents


def hide_labels(corpus: Corpus, share: float, seed: list[int]) -> Corpus:
    """Without a random `share` of the (document, label) pairs in training and in validation.

    Complete validation labels would let a method choose with knowledge that it should not have.
    """
    random = np.random.RandomState(seed)  # its stream is the same under every version of NumPy

    def hide(documents: Documents) -> Documents:
        labels = documents.labels.copy()
        count = min(round(share * labels.nnz), max(labels.nnz - 1, 0))
        labels.data[random.permutation(labels.nnz)[:count]] = 0
        labels.eliminate_zeros()
        return replace(documents, labels=labels)

    return replace(corpus, train=hide(corpus.train), val=hide(corpus.val))
