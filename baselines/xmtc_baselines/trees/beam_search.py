"""Scoring labels with a label tree, along its most promising paths only."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import lanes
from xmtc_baselines.jit import kernel
from xmtc_baselines.lanes import LANES
from xmtc_baselines.ranking import NO_LABEL, Ranking
from xmtc_baselines.selection import top_k
from xmtc_baselines.sparse import Rows, offsets, span
from xmtc_baselines.trees.hierarchy import Hierarchy

# Scores stay normal float32 numbers, since a sparse matrix would drop one that rounds to zero.
_LOWEST_LOG_SCORE = np.float32(-80)
_HIGHEST_LOSS = 1e30  # of an edge; a path of infinite loss would fall out of the beam


class Tree(NamedTuple):
    hierarchy: Hierarchy
    weights: csr_array  # (edges, features)


def search(tree: Tree, X: Rows, n_labels: int, width: int, power: int) -> csr_array:
    """(documents, labels): the scores of the labels in the leaves that a beam of `width` reaches.

    A label's score is the product of exp(-max(0, 1 - w . x)^power) over the edges of its path.
    """
    n, is_leaf = len(X.indptr) - 1, tree.hierarchy.is_leaf
    beam = Ranking(np.zeros((n, 1), np.int32), np.zeros((n, 1), np.float32))  # nodes, log-scores
    found = []
    while (filled := beam.labels != NO_LABEL).any():
        at_leaf = filled & is_leaf[beam.labels]
        if at_leaf.any():
            scores = _follow(tree, X, beam, at_leaf, n_labels, power)
            np.exp(np.fmax(scores.data, _LOWEST_LOG_SCORE, out=scores.data), out=scores.data)
            found.append(scores)
        below = _follow(tree, X, beam, filled & ~at_leaf, len(is_leaf), power)
        beam = top_k(below, min(width, len(is_leaf)))
    return sum(found[1:], start=found[0])


def _follow(
    tree: Tree, X: Rows, beam: Ranking, chosen: np.ndarray, n_targets: int, power: int
) -> csr_array:
    """(documents, targets): the log-scores one edge below the chosen places of the beam."""
    documents = np.repeat(np.arange(len(chosen)), chosen.sum(axis=1))
    nodes = beam.labels[chosen]
    starts = offsets(np.diff(tree.hierarchy.edges)[nodes])
    by_node = np.argsort(nodes, kind="stable")
    visits = _Visits(
        nodes[by_node], documents[by_node], beam.scores[chosen][by_node], starts[by_node]
    )
    indptr = starts[offsets(chosen.sum(axis=1))]
    out = Rows(indptr, np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.float32), n_targets)
    _score_edges(tree.hierarchy, Rows.of(tree.weights), X, visits, power, out)
    return out.to_scipy()


class _Visits(NamedTuple):
    """Documents at nodes, sorted by node."""

    nodes: np.ndarray
    documents: np.ndarray
    log_scores: np.ndarray  # of the path so far
    starts: np.ndarray  # where in the output the node's edges go


@kernel()
def _score_edges(
    hierarchy: Hierarchy, weights: Rows, X: Rows, visits: _Visits, power: int, out: Rows
) -> None:
    """A node's weights are unpacked once for all its visitors, LANES edges at a time."""
    unpacked = lanes.zeros(X.width)
    margins = np.empty(LANES, np.float32)
    first = last = 0
    while last < len(visits.nodes):
        first, node = last, visits.nodes[last]
        while last < len(visits.nodes) and visits.nodes[last] == node:
            last += 1
        first_edge, end_edge = hierarchy.edges[node], hierarchy.edges[node + 1]
        for group in range(first_edge, end_edge, LANES):
            n_lanes = min(LANES, end_edge - group)
            for lane in range(n_lanes):
                for p in span(weights.indptr, group + lane):
                    unpacked[weights.indices[p], lane] = weights.data[p]
            for visit in range(first, last):
                lanes.dot(X, visits.documents[visit], unpacked, margins)
                start = visits.starts[visit] + group - first_edge
                for lane in range(n_lanes):
                    loss = min(max(1 - margins[lane], 0) ** power, _HIGHEST_LOSS)
                    out.indices[start + lane] = hierarchy.targets[group + lane]
                    out.data[start + lane] = visits.log_scores[visit] - loss
            for lane in range(n_lanes):
                for p in span(weights.indptr, group + lane):
                    unpacked[weights.indices[p], lane] = 0
