"""This module computes the F1 of the labels whose score reaches a threshold.

It uses NumPy only, so that prediction can import it without loading torch.
"""

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import Ranking


def hits(labels: np.ndarray, truth: csr_array) -> np.ndarray:
    """Return a boolean array that says which of the ranked ids in `labels` are true labels.

    `labels` is (documents, k), padded with -1, and the result has the same shape.
    """
    rows, ranks = np.nonzero(labels >= 0)
    found = np.zeros(labels.shape, bool)
    if len(rows):
        found[rows, ranks] = truth[rows, labels[rows, ranks]] != 0
    return found


def f1_scores(ranking: Ranking, truth: csr_array, threshold: float) -> dict[str, float]:
    """Return the micro and macro F1 of the ranked labels that score at least `threshold`."""
    return f1_of_sets(np.where(ranking.scores >= threshold, ranking.labels, -1), truth)


def tallies(labels: np.ndarray, truth: csr_array) -> list[np.ndarray]:
    """Return how often each label is rightly among `labels`, is among them at all, and is true."""
    each = labels[hits(labels, truth)], labels[labels >= 0], truth.indices
    return [np.bincount(ids, minlength=truth.shape[1]) for ids in each]


def f1_of_sets(labels: np.ndarray, truth: csr_array) -> dict[str, float]:
    """Return the micro and macro F1 of each document's row of `labels`, where -1 is no label.

    Macro F1 is the mean over the labels that are true or predicted for at least one document.
    """
    n_right, n_chosen, n_true = tallies(labels, truth)
    sizes = n_chosen + n_true
    return {
        "MicroF1": float(2 * n_right.sum() / max(sizes.sum(), 1)),
        "MacroF1": float(np.sum(2 * n_right / sizes.clip(1)) / max(np.count_nonzero(sizes), 1)),
    }
