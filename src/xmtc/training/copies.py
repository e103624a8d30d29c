"""This module adds to the validation set the copies of training records that new data will have.

A split keeps all copies of a text on one side, so no validation record repeats a training record.
Some new records do, and a model is sure and right about most of those. A cut that was chosen
without them would give a higher precision than was asked for, and fewer labels.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array, vstack

from xmtc.data.corpus import Corpus
from xmtc.training.filtering import without
from xmtc_baselines import Ranking
from xmtc_baselines.sparse import indicator


def with_copies(
    corpus: Corpus, ranking: Ranking, rank_training: Callable[[np.ndarray], Ranking]
) -> tuple[Ranking, csr_array]:
    """Return the validation set's ranking and labels, as they would be for new records.

    Each validation record that has a copy gives way to a training record that has one. That record
    stands for a new copy, so the labels that the model learned from it alone are left out.
    """
    _, texts, sizes = np.unique(corpus.known_digests, return_inverse=True, return_counts=True)
    in_train, in_val = np.split(sizes[texts] > 1, [len(corpus.train)])
    # A validation file that the user gave has as many copies as they meant it to have.
    if "val" in corpus.formats or not (in_train.any() and in_val.any()):
        return ranking, corpus.val.labels
    rows = np.resize(np.random.default_rng(0).permutation(np.flatnonzero(in_train)), in_val.sum())
    labels = corpus.known_labels
    by_text = csr_array(indicator(np.arange(len(texts) + 1), texts, len(sizes)).T @ labels)
    own_alone = csr_array(labels[rows] * (by_text[texts[rows]] == 1))
    kept = np.flatnonzero(~in_val)
    parts = Ranking(*(each[kept] for each in ranking)), without(rank_training(rows), own_alone)
    return Ranking.concatenate(parts), vstack([corpus.val.labels[kept], labels[rows]], "csr")
