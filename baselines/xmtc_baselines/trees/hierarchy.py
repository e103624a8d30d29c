"""This module builds the structure of a label tree, by clustering the labels recursively."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import rng
from xmtc_baselines.kmeans import bisect, spherical_kmeans
from xmtc_baselines.parallel import Workers
from xmtc_baselines.scaling import unit_rows
from xmtc_baselines.sparse import UNSEEN, Rows, indicator, offsets, stack, submatrix

_LABELS_PER_JOB = 2048


class Hierarchy(NamedTuple):
    """A `Hierarchy` holds the nodes and edges of a label tree, without its classifiers.

    Nodes are numbered level by level from the root. Edges are numbered in the order of their parent
    nodes. An inner node's edges lead to its children, and a leaf's edges lead to its labels.
    """

    edges: np.ndarray  # (nodes + 1,): node n has the edges from edges[n] to edges[n + 1] - 1
    targets: np.ndarray  # (edges,): the child node or the label that each edge leads to
    is_leaf: np.ndarray  # (nodes,)


def label_vectors(X: csr_array, label_documents: csr_array, workers: Workers) -> Rows:
    """Return a vector for each label: the sum of its documents' features, at unit length."""
    blocks = workers.share(label_documents.shape[0], _LABELS_PER_JOB)
    return stack(list(workers.map(lambda b: Rows.of(unit_rows(label_documents[b] @ X)), blocks)))


class _Part(NamedTuple):
    """A `_Part` is a set of labels that is to be divided into `pieces` children of `parent`."""

    parent: int
    labels: np.ndarray
    pieces: int


@dataclass
class Clustering:
    """`Clustering` builds hierarchies over `labels`, which are row indices of `vectors`.

    `LabelTree` describes its settings.
    """

    vectors: Rows
    labels: np.ndarray
    branching: int
    leaf_size: int
    max_depth: int | None
    balanced: bool
    workers: Workers

    def build(self, seed: int, tree: int) -> tuple[Hierarchy, csr_array]:
        """Return a new hierarchy, and a 0/1 matrix (nodes, labels) of each node's labels."""
        streams = (rng.stream(seed, tree, 0, job) for job in count())
        nodes, children = [self.labels], dict[int, list[int]]()
        level = range(1)
        for _ in count() if self.max_depth is None else range(self.max_depth):
            parts = [_Part(node, nodes[node], self._pieces(len(nodes[node]))) for node in level]
            for child in self._divide([part for part in parts if part.pieces > 1], streams):
                children.setdefault(child.parent, []).append(len(nodes))
                nodes.append(child.labels)
            level = range(level.stop, len(nodes))
            if not level:
                break

        targets = [children.get(node, under) for node, under in enumerate(nodes)]
        hierarchy = Hierarchy(
            edges=offsets(np.array([len(row) for row in targets])),
            targets=np.concatenate(targets).astype(np.uint32),
            is_leaf=np.array([node not in children for node in range(len(nodes))]),
        )
        sizes = np.array([len(under) for under in nodes])
        n_labels = len(self.vectors.indptr) - 1
        return hierarchy, indicator(offsets(sizes), np.concatenate(nodes), n_labels)

    def _pieces(self, n_labels: int) -> int:
        """Return a node's number of children: enough for all to be leaves, up to `branching`."""
        return min(self.branching, -(-n_labels // self.leaf_size))

    def _divide(self, parts: list[_Part], streams: Iterator[np.ndarray]) -> list[_Part]:
        """Cut the parts in parallel, round after round, until each part is a single piece."""
        while any(part.pieces > 1 for part in parts):
            cuts = self.workers.map(lambda job: self._cut(*job), zip(parts, streams, strict=False))
            parts = [part for cut in cuts for part in cut]
        return parts

    def _cut(self, part: _Part, state: np.ndarray) -> list[_Part]:
        """Cut a part into all its pieces by k-means, or into two parts if the tree is balanced."""
        parent, labels, pieces = part
        if pieces == 1:
            return [part]
        vectors, _ = submatrix(self.vectors, labels, np.full(self.vectors.width, UNSEEN, np.int32))
        if not self.balanced:
            clusters = spherical_kmeans(vectors.to_scipy(), pieces, state, self.workers.stop)
            found = np.unique(clusters)
            # Identical vectors all end up in one cluster. Such a part is bisected below instead.
            if len(found) > 1:
                return [_Part(parent, labels[clusters == cluster], 1) for cluster in found]
        half = pieces // 2
        sides = bisect(vectors, int(len(labels) * half // pieces), state, self.workers.stop)
        return [
            _Part(parent, labels[sides == 0], half),
            _Part(parent, labels[sides == 1], pieces - half),
        ]
