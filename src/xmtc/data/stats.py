"""A corpus in numbers."""

import numpy as np

from xmtc.data.corpus import Corpus
from xmtc.data.documents import Documents

RARE = 5


def describe(corpus: Corpus) -> list[tuple[str, str, float | None]]:
    """Symbol, meaning and value: the columns of Table 1 in Liu et al. (2017), and a few more.

    The corpus must have no validation part.
    """
    train, test = corpus.train, corpus.test
    frequencies = np.bincount(train.labels.indices, minlength=len(corpus.label_names))
    seen = frequencies[frequencies > 0]
    unlabelled = sum(int((np.diff(part.labels.indptr) == 0).sum()) for part in (train, test))
    return [
        ("N", "training documents", len(train)),
        ("M", "test documents", len(test)),
        ("D", "features", corpus.encoder.n_features),
        ("L", "labels", len(frequencies)),
        ("L̄", "labels per training document", train.labels.nnz / len(train)),
        ("L̃", "training documents per label", train.labels.nnz / len(frequencies)),
        ("W̄", "words per training document", _mean_words(train)),
        ("Ŵ", "words per test document", _mean_words(test)),
        ("", "labels seen in training", len(seen)),
        ("", f"% of those that are rare (under {RARE} documents)", 100 * np.mean(seen < RARE)),
        ("", "documents without labels", unlabelled),
        ("", "test documents that also occur in training", corpus.n_test_in_train),
    ]


def _mean_words(documents: Documents) -> float | None:
    return len(documents.tokens.values) / len(documents) if documents.tokens else None
