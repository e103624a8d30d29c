"""This module trains the classifiers of a label tree.

Each edge has one classifier. It is trained on the documents that have a label under the edge's
parent node, and its positives are those that have a label under the child.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, vstack

from xmtc_baselines import lanes, rng
from xmtc_baselines.callbacks import Callback, Step
from xmtc_baselines.jit import kernel
from xmtc_baselines.lanes import LANES
from xmtc_baselines.linear import squared_hinge
from xmtc_baselines.parallel import Workers
from xmtc_baselines.sparse import UNSEEN, Rows, span, stack, submatrix
from xmtc_baselines.trees.hierarchy import Hierarchy

# A job trains a node's edges in groups of LANES, and takes groups until groups x documents reaches
# this size. A small node is thus a single job, which gathers its documents only once, and a large
# node is divided among the threads.
_JOB_SIZE = 20_000
# Progress is reported at intervals of at least this many classifiers. A tree with fewer trains too
# quickly to need reports.
_REPORT_EVERY = 2000


@dataclass
class EdgeTraining:
    """`EdgeTraining` trains the classifiers of hierarchies. `LabelTree` describes its settings."""

    X: Rows  # includes a constant feature for the bias
    label_documents: csr_array  # (labels, documents)
    cost: float
    tolerance: float
    epochs: int
    threshold: float
    workers: Workers

    def run(
        self, hierarchy: Hierarchy, node_labels: csr_array, seed: int, tree: int, report: Callback
    ) -> csr_array:
        """Train a classifier for each edge, and return the weights, of shape (edges, features)."""
        node_documents = node_labels @ self.label_documents
        node_documents.sort_indices()
        n_nodes = len(hierarchy.is_leaf)
        under = Rows.of(vstack([node_documents, self.label_documents], format="csr"))
        # `under` lists the documents under each node, and then those of each label. `rows` gives
        # each edge's row in it, which holds the positives of that edge's classifier.
        rows = hierarchy.targets + n_nodes * np.repeat(hierarchy.is_leaf, np.diff(hierarchy.edges))

        def train(job: tuple[int, int, int]) -> Rows:
            node, start, end = job
            return self._train(under, node, rows[start:end], rng.stream(seed, tree, 1, start))

        jobs = list(_jobs(hierarchy, np.diff(node_documents.indptr)))
        parts, stride = [], max(_REPORT_EVERY, len(rows) // 100)
        for (_, start, end), part in zip(jobs, self.workers.map(train, jobs), strict=True):
            parts.append(part)
            if start // stride < end // stride or stride < end == len(rows):
                report(Step("classifier", end, len(rows)))
        return stack(parts).to_scipy()

    def _train(self, under: Rows, node: int, rows: np.ndarray, state: np.ndarray) -> Rows:
        documents = under.indices[under.indptr[node] : under.indptr[node + 1]].astype(np.int64)
        X, features = submatrix(self.X, documents, np.full(self.X.width, UNSEEN, np.int32))
        groups = []
        for start in range(0, len(rows), LANES):
            targets = _targets(documents, under, rows[start : start + LANES])
            weights = squared_hinge.solve(
                X, targets, self.cost, self.tolerance, self.epochs, state, self.workers.stop
            )
            groups.append(_prune(weights, targets.shape[1], self.threshold, features, self.X.width))
        return stack(groups)


def _jobs(hierarchy: Hierarchy, n_documents: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """Yield the jobs as (node, start, end), where range(start, end) is some of the node's edges."""
    for node, (first, end) in enumerate(pairwise(hierarchy.edges.tolist())):
        size = LANES * max(1, _JOB_SIZE // int(n_documents[node]))
        for start in range(first, end, size):
            yield node, start, min(start + size, end)


@kernel()
def _targets(documents: np.ndarray, under: Rows, rows: np.ndarray) -> np.ndarray:
    """Return targets of shape (documents, rows): +1 if that row of `under` lists the document.

    All other entries are -1.
    """
    targets = np.full((len(documents), len(rows)), -1, np.int8)
    for lane, row in enumerate(rows):
        i = 0
        for p in span(under.indptr, row):  # a subset of `documents`, and both are sorted
            while documents[i] != under.indices[p]:
                i += 1
            targets[i, lane] = 1
    return targets


@kernel()
def _prune(
    weights: np.ndarray, n_lanes: int, threshold: float, features: np.ndarray, width: int
) -> Rows:
    """Return the weights whose magnitude exceeds `threshold`, as one sparse row for each lane.

    `features` maps the rows of `weights` back to the feature ids of the whole training set.
    """
    limit = np.float32(threshold)
    places, size = np.empty(weights.size, np.uint32), 0  # those of the kept weights, row by row
    indptr = np.zeros(LANES + 1, np.int64)
    for j in range(len(features)):
        if lanes.any_exceeds(weights, j, limit):
            for lane in range(n_lanes):
                is_kept = abs(weights[j, lane]) > limit
                places[size] = j * LANES + lane
                size += is_kept
                indptr[lane + 1] += is_kept
    for lane in range(n_lanes):
        indptr[lane + 1] += indptr[lane]
    indptr = indptr[: n_lanes + 1]
    indices, data = np.empty(indptr[-1], np.uint32), np.empty(indptr[-1], np.float32)
    cursors = indptr.copy()
    for place in places[:size]:
        j, lane = place // LANES, place % LANES
        indices[cursors[lane]], data[cursors[lane]] = features[j], weights[j, lane]
        cursors[lane] += 1
    return Rows(indptr, indices, data, width)
