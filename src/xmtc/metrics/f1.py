"""F1 of the labels whose score reaches a threshold."""

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import Ranking


def hits(labels: np.ndarray, truth: csr_array) -> np.ndarray:
    """Which places of a ranking hold a true label."""
    rows, places = np.nonzero(labels >= 0)
    found = np.zeros(labels.shape, bool)
    if len(rows):
        found[rows, places] = truth[rows, labels[rows, places]] != 0
    return found


def f1_scores(ranking: Ranking, truth: csr_array, threshold: float) -> dict[str, float]:
    """Macro F1 is the mean over the labels that are true or predicted for any document."""
    chosen = (ranking.labels >= 0) & (ranking.scores >= threshold)
    n_right, n_chosen, n_true = (
        np.bincount(labels, minlength=truth.shape[1])
        for labels in (
            ranking.labels[chosen & hits(ranking.labels, truth)],
            ranking.labels[chosen],
            truth.indices,
        )
    )
    sizes = n_chosen + n_true
    return {
        "MicroF1": float(2 * n_right.sum() / max(sizes.sum(), 1)),
        "MacroF1": float(np.sum(2 * n_right / sizes.clip(1)) / max(np.count_nonzero(sizes), 1)),
    }
