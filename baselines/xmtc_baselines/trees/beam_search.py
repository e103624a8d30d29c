"""This module scores labels by beam search, which follows only a label tree's best paths."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import lanes
from xmtc_baselines.jit import kernel, subroutine
from xmtc_baselines.lanes import LANES
from xmtc_baselines.ranking import NO_LABEL, Ranking
from xmtc_baselines.selection import beats, replace_worst
from xmtc_baselines.sparse import Rows, span
from xmtc_baselines.trees.hierarchy import Hierarchy

# The loss of one edge is capped, because a path with a score of -inf would be mistaken for padding.
_HIGHEST_LOSS = 1e30


class Tree(NamedTuple):
    """A `Tree` is a trained label tree: a hierarchy, and a linear classifier for each edge."""

    hierarchy: Hierarchy
    weights: csr_array  # (edges, features)


class _Visits(NamedTuple):
    """`_Visits` lists the (node, document) pairs that are in the beam, sorted by node."""

    nodes: np.ndarray
    documents: np.ndarray
    log_scores: np.ndarray  # the log-score of the path from the root to the node


def search(tree: Tree, X: Rows, width: int, power: int, k: int) -> Ranking:
    """Return the k best labels that a beam of `width` nodes reaches, with their log-scores.

    The labels in a row are not sorted. A label's log-score is the sum of -max(0, 1 - w . x)^power
    over the edges on its path from the root.
    """
    n, weights = len(X.indptr) - 1, Rows.of(tree.weights)
    found = Ranking.blank(n, k)
    beam = Ranking(np.zeros((n, 1), np.int32), np.zeros((n, 1), np.float32))  # at the root
    while (filled := beam.labels != NO_LABEL).any():
        documents, nodes = filled.nonzero()[0], beam.labels[filled]
        order = np.argsort(nodes, kind="stable")
        visits = _Visits(nodes[order], documents[order], beam.scores[filled][order])
        beam = Ranking.blank(n, min(width, len(tree.hierarchy.is_leaf)))
        _descend(tree.hierarchy, weights, X, visits, power, beam, found)
    return found


@kernel()
def _descend(
    hierarchy: Hierarchy,
    weights: Rows,
    X: Rows,
    visits: _Visits,
    power: int,
    beam: Ranking,
    found: Ranking,
) -> None:
    """Advance the search by one level of the tree.

    The children of each visited inner node are pushed onto the documents' top-k heaps in `beam`,
    and the labels of each visited leaf onto those in `found`. A node's sparse weights are copied to
    a dense array once for all documents that visit it, LANES edges at a time.
    """
    unpacked = lanes.zeros(X.width)
    margins = np.empty(LANES, np.float32)
    last = 0
    while last < len(visits.nodes):
        first, node = last, visits.nodes[last]
        while last < len(visits.nodes) and visits.nodes[last] == node:
            last += 1
        ids, scores = found if hierarchy.is_leaf[node] else beam
        for edge in range(hierarchy.edges[node], hierarchy.edges[node + 1], LANES):
            n_lanes = min(LANES, hierarchy.edges[node + 1] - edge)
            _unpack(weights, edge, n_lanes, 1.0, unpacked)
            for visit in range(first, last):
                i, path = visits.documents[visit], visits.log_scores[visit]
                if path < scores[i, 0]:  # edges only lower a score, so no child can enter
                    continue
                lanes.dot(X, i, unpacked, margins)
                for lane in range(n_lanes):
                    target = np.int32(hierarchy.targets[edge + lane])
                    score = np.float32(path - _loss(margins[lane], power))
                    if beats(target, score, ids[i, 0], scores[i, 0]):
                        replace_worst(ids[i], scores[i], target, score)
            _unpack(weights, edge, n_lanes, 0.0, unpacked)


@subroutine()
def _unpack(weights: Rows, first: int, n_lanes: int, factor: float, unpacked: np.ndarray) -> None:
    """Write `n_lanes` rows of `weights`, from row `first` on, into the columns of `unpacked`.

    The values are multiplied by `factor`, so a second call with a factor of 0 clears them again.
    """
    for lane in range(n_lanes):
        for p in span(weights.indptr, first + lane):
            unpacked[weights.indices[p], lane] = factor * weights.data[p]


@subroutine()
def _loss(margin: float, power: int) -> float:
    """Return the hinge loss of a margin, raised to `power` and capped."""
    hinge, loss = max(1.0 - margin, 0.0), 1.0
    for _ in range(power):
        loss *= hinge
    return min(loss, _HIGHEST_LOSS)
