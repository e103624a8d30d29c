"""This module computes the statistics of a corpus that `xmtc data stats` shows."""

import numpy as np

from xmtc.data.corpus import Corpus
from xmtc.data.documents import Documents

RARE = 5  # A label is rare if it has fewer training documents than this.


def describe(corpus: Corpus) -> list[tuple[str, str, float | None]]:
    """Return the symbol, the meaning and the value of each statistic of the corpus.

    The statistics with a symbol are the columns of Table 1 in Liu et al. (2017). Validation
    documents count as training documents. The word counts are None for data without text.
    """
    train, test = corpus.known_labels, corpus.test
    n_train = train.shape[0]
    frequencies = np.bincount(train.indices, minlength=len(corpus.label_names))
    seen = frequencies[frequencies > 0]
    unlabelled = sum(int((np.diff(part.indptr) == 0).sum()) for part in (train, test.labels))
    return [
        ("N", "training documents", n_train),
        ("M", "test documents", len(test)),
        ("D", "features", corpus.featuriser.n_features),
        ("L", "labels", len(frequencies)),
        ("L̄", "labels per training document", train.nnz / n_train),
        ("L̃", "training documents per label", train.nnz / len(frequencies)),
        ("W̄", "words per training document", _mean_words(corpus.train, corpus.val)),
        ("Ŵ", "words per test document", _mean_words(test)),
        ("", "labels seen in training", len(seen)),
        ("", f"% of those that are rare (under {RARE} documents)", 100 * np.mean(seen < RARE)),
        ("", "documents without labels", unlabelled + corpus.n_untagged),
        ("", "test documents that also occur in training", corpus.n_test_in_train),
    ]


def _mean_words(*parts: Documents) -> float | None:
    tokens = [part.tokens for part in parts if part.tokens]
    return sum(len(ids.values) for ids in tokens) / sum(map(len, tokens)) if tokens else None
