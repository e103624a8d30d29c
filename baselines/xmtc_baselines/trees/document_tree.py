"""This module grows one FastXML tree, whose hyperplanes route similar documents to one leaf."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from xmtc_baselines.jit import kernel, subroutine
from xmtc_baselines.linear import l1_logistic
from xmtc_baselines.parallel import Allowance
from xmtc_baselines.selection import keep_top_k
from xmtc_baselines.sparse import UNSEEN, Rows, add_row, indicator, offsets, paired_dots, submatrix
from xmtc_baselines.trees import ndcg_split


class DocumentTree(NamedTuple):
    """A `DocumentTree` is a binary tree with a hyperplane at each split and labels at each leaf.

    Splits and leaves are numbered separately. A node id of 0 or more is a split, counted level by
    level from the root. A negative id ~n is leaf n.
    """

    children: np.ndarray  # (splits, 2): the child for w . x < 0, then the child for w . x >= 0
    separators: csr_array  # (splits, features)
    leaves: csr_array  # (leaves, labels): the mean label vector of each leaf's documents

    def route(self, X: Rows) -> np.ndarray:
        """Return the index of the leaf that each document reaches."""
        separators = Rows.of(self.separators)
        nodes = np.full(len(X.indptr) - 1, 0 if len(self.children) else ~0, np.int64)
        moving = np.flatnonzero(nodes >= 0)
        while len(moving):
            moving = moving[np.argsort(nodes[moving], kind="stable")]
            margins = paired_dots(separators, nodes[moving], X, moving)
            nodes[moving] = self.children[nodes[moving], (margins >= 0).astype(np.intp)]
            moving = moving[nodes[moving] >= 0]
        return ~nodes


class Problem(NamedTuple):
    """A `Problem` holds the training data and the settings that all trees of a forest share."""

    X: Rows  # includes a constant feature for the bias
    gains: Rows  # (documents, labels): each label's gain in the document's DCG
    discounts: np.ndarray  # the DCG's discount at each rank
    cost: float
    leaf_size: int
    limits: l1_logistic.Limits


def grow(
    problem: Problem,
    Y: csr_array,
    leaf_labels: int,
    copies: Allowance,
    state: np.ndarray,
    stop: np.ndarray,
) -> DocumentTree:
    """Grow a tree level by level, and return it.

    Each leaf stores the mean of its documents' rows of Y, cut to the `leaf_labels` largest entries.
    All trees read the same X. But a node's solver needs its part of X by columns, and `copies`
    bounds the entries that all trees hold in that form at once.
    """
    n, lengths = Y.shape[0], np.diff(problem.X.indptr)
    documents = np.arange(n)  # reordered as the tree grows, so each node's are contiguous
    bounds = np.array([[0, n]])  # (nodes of this level, 2): each one's range in `documents`
    levels, separators = [], []
    while len(bounds):
        with copies.holding(np.diff(offsets(lengths[documents])[bounds]).max()):
            cuts, planes = _split_level(problem, documents, bounds, state, stop)
        is_split = cuts > 0
        levels.append((bounds, is_split))
        separators.append(planes.to_scipy()[is_split])  # copying frees the buffers' unused space
        starts, ends = bounds[is_split].T
        cuts = cuts[is_split]
        bounds = np.column_stack([starts, cuts, cuts, ends]).reshape(-1, 2)

    bounds, is_split = map(np.concatenate, zip(*levels, strict=True))
    leaf_starts = np.sort(bounds[~is_split, 0])
    ids = np.where(is_split, np.cumsum(is_split) - 1, ~np.searchsorted(leaf_starts, bounds[:, 0]))
    members = indicator(np.append(leaf_starts, n), documents, n)  # (leaves, documents)
    sizes = np.diff(members.indptr)
    members.data /= np.repeat(sizes, sizes)
    return DocumentTree(
        children=ids[1:].reshape(-1, 2).astype(np.int32),
        separators=vstack(separators, format="csr"),
        leaves=keep_top_k(members @ Y, leaf_labels),
    )


@kernel()
def _split_level(
    problem: Problem, documents: np.ndarray, bounds: np.ndarray, state: np.ndarray, stop: np.ndarray
) -> tuple[np.ndarray, Rows]:
    """Split each node of one level that can be split, and put its left child's documents first.

    Return the position in `documents` at which each node's right child starts, which is 0 if the
    node stays a leaf, and a matrix with each node's separator as a row.
    """
    X = problem.X
    feature_scratch = l1_logistic.tally(X.width)
    label_scratch = np.full(problem.gains.width, UNSEEN, np.int32)
    cuts = np.zeros(len(bounds), np.int64)
    indptr = np.zeros(len(bounds) + 1, np.int64)
    room = min(len(X.data), len(bounds) * X.width)
    indices, data = np.empty(room, np.uint32), np.empty(room, np.float32)

    for node in range(len(bounds)):
        indptr[node + 1] = indptr[node]
        members = documents[bounds[node, 0] : bounds[node, 1]]
        if len(members) <= problem.leaf_size or stop[0]:
            continue
        gains, _ = submatrix(problem.gains, members, label_scratch)
        sides = ndcg_split.split(gains, problem.discounts, state, stop)
        if not 0 < sides.sum() < len(sides):
            continue
        targets, costs = _balance(sides, problem.cost)
        columns, features = l1_logistic.viable_columns(X, members, costs * targets, feature_scratch)
        w = l1_logistic.solve(columns, targets, costs, problem.limits, state, stop)
        n_left = _partition(members, columns, w)
        if not 0 < n_left < len(members):
            continue
        cuts[node] = bounds[node, 0] + n_left
        for j, feature in enumerate(features):
            if w[j] != 0:
                indices[indptr[node + 1]], data[indptr[node + 1]] = feature, w[j]
                indptr[node + 1] += 1
    return cuts, Rows(indptr, indices[: indptr[-1]], data[: indptr[-1]], X.width)


@subroutine()
def _balance(sides: np.ndarray, cost: float) -> tuple[np.ndarray, np.ndarray]:
    """Return targets of -1 and +1 for the sides, and costs that give both sides equal weight."""
    n, n_right = len(sides), sides.sum()
    targets, costs = np.empty(n), np.empty(n)
    for i, side in enumerate(sides):
        targets[i] = 2 * side - 1
        costs[i] = cost * n / (n_right if side else n - n_right)
    return targets, costs


@subroutine()
def _partition(members: np.ndarray, columns: Rows, w: np.ndarray) -> int:
    """Move the members with a negative margin x . w to the front, and return their number.

    The margins are computed again from w. Many are exactly 0, and the solver's running margins
    would scatter those documents to both sides through rounding errors.
    """
    margins, n_left = np.zeros(len(members)), 0
    for j in range(len(w)):
        if w[j] != 0:
            add_row(columns, j, np.float64(w[j]), margins)
    for i in range(len(members)):
        if margins[i] < 0:
            members[i], members[n_left] = members[n_left], members[i]
            n_left += 1
    return n_left
