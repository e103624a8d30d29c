"""This module ranks without certain labels: those of `dataset.filter`, or those ranked before."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.documents import Documents
from xmtc.metrics.f1 import hits
from xmtc_baselines import Ranking
from xmtc_baselines.ranking import NO_LABEL
from xmtc_baselines.selection import to_sparse

Rank = Callable[[Documents, int], Ranking]

_DEEPER = 4  # Each further round ranks this many times more spare labels.
_BLOCK_LABELS = 1 << 22  # A ranking is continued for about this many labels at a time.


def rank_without(pairs: csr_array, rank: Rank, documents: Documents, k: int) -> Ranking:
    """Return each document's k best labels, of those that have no entry in its row of `pairs`.

    All documents are ranked with up to k labels to spare. Only those that lose more are ranked
    again, so one document with many pairs does not make every row deep.
    """
    n_pairs, rows = np.diff(pairs.indptr), np.arange(len(documents))
    result, spare = Ranking.blank(len(documents), k), k
    while len(rows):
        spare = min(spare, int(n_pairs[rows].max()))
        ranking = rank(documents, k + spare)
        kept = without(ranking, pairs[rows]).top(k)
        result.labels[rows], result.scores[rows] = kept
        has_more = (ranking.labels[:, -1] != NO_LABEL) & (n_pairs[rows] > spare)
        short = np.flatnonzero((kept.labels[:, -1] == NO_LABEL) & has_more)
        documents, rows, spare = documents.take(short), rows[short], spare * _DEEPER
    return result


def continued(
    ranking: Ranking, pairs: csr_array, rank: Rank, documents: Documents, k: int
) -> Ranking:
    """Return the ranking with k labels for each document, and none of `pairs` among the new ones.

    The labels that it has keep their places, even if the model orders them in another way when it
    is asked for more. A new label's score is lowered, if need be, to that of the last old one.
    """
    if k <= (depth := ranking.labels.shape[1]):
        return ranking.top(k)
    result, full = ranking.padded(k), np.flatnonzero(ranking.labels[:, -1] != NO_LABEL)
    for start in range(0, len(full), size := max(_BLOCK_LABELS // k, 1)):
        rows = full[start : start + size]
        labels, scores = ranking.labels[rows], ranking.scores[rows]
        taken = to_sparse(Ranking(labels, np.ones_like(scores)), pairs.shape[1])
        further = rank_without(pairs[rows] + taken, rank, documents.take(rows), k - depth)
        result.labels[rows, depth:] = further.labels
        result.scores[rows, depth:] = np.minimum(further.scores, scores[:, -1:])
    return result


def without(ranking: Ranking, pairs: csr_array) -> Ranking:
    """Return the ranking without the pairs. The labels behind them move up, and padding follows."""
    is_out = hits(ranking.labels, pairs)
    order = np.argsort(is_out, axis=1, kind="stable")
    labels = np.where(is_out, NO_LABEL, ranking.labels)
    scores = np.where(is_out, -np.inf, ranking.scores)
    return Ranking(np.take_along_axis(labels, order, 1), np.take_along_axis(scores, order, 1))
