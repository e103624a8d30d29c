"""This module takes the pairs of `dataset.filter` out of a ranking, before it is cut to k."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.documents import Documents
from xmtc.metrics.f1 import hits
from xmtc_baselines import Ranking
from xmtc_baselines.ranking import NO_LABEL

_DEEPER = 4  # Each further round ranks this many times more spare labels.


def rank_without(
    pairs: csr_array, rank: Callable[[Documents, int], Ranking], documents: Documents, k: int
) -> Ranking:
    """Return each document's k best labels, of those that have no entry in its row of `pairs`.

    All documents are ranked with up to k labels to spare. Only those that lose more are ranked
    again, so one document with many pairs does not make every row deep.
    """
    n_pairs, rows = np.diff(pairs.indptr), np.arange(len(documents))
    result, spare = Ranking.blank(len(documents), k), k
    while len(rows):
        spare = min(spare, int(n_pairs[rows].max()))
        ranking = rank(documents, k + spare)
        kept = _without(ranking, pairs[rows]).top(k)
        result.labels[rows], result.scores[rows] = kept
        has_more = (ranking.labels[:, -1] != NO_LABEL) & (n_pairs[rows] > spare)
        short = np.flatnonzero((kept.labels[:, -1] == NO_LABEL) & has_more)
        documents, rows, spare = documents.take(short), rows[short], spare * _DEEPER
    return result


def _without(ranking: Ranking, pairs: csr_array) -> Ranking:
    """Return the ranking without the pairs. The labels behind them move up, and padding follows."""
    is_out = hits(ranking.labels, pairs)
    order = np.argsort(is_out, axis=1, kind="stable")
    labels = np.where(is_out, NO_LABEL, ranking.labels)
    scores = np.where(is_out, -np.inf, ranking.scores)
    return Ranking(np.take_along_axis(labels, order, 1), np.take_along_axis(scores, order, 1))
