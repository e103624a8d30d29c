"""The classifiers of a label tree: one for each edge, on the documents under the edge's parent."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, vstack

from xmtc_baselines import rng
from xmtc_baselines.callbacks import Callback, Step
from xmtc_baselines.jit import kernel
from xmtc_baselines.lanes import LANES
from xmtc_baselines.linear import squared_hinge
from xmtc_baselines.parallel import Workers
from xmtc_baselines.sparse import UNSEEN, Rows, span, stack, submatrix
from xmtc_baselines.trees.hierarchy import Hierarchy

# A job takes groups of LANES edges until groups x documents reaches this. A small node is then one
# job, which gathers its documents once, and a large one is shared between threads.
_JOB_SIZE = 20_000
_REPORT_EVERY = 2000  # classifiers, at least; smaller trees are done before anyone waits


@dataclass
class EdgeTraining:
    """Learns the weights of hierarchies. LabelTree has the settings."""

    X: Rows  # with a constant feature
    label_documents: csr_array  # (labels, documents)
    cost: float
    tolerance: float
    epochs: int
    threshold: float
    workers: Workers

    def run(
        self, hierarchy: Hierarchy, node_labels: csr_array, seed: int, tree: int, report: Callback
    ) -> csr_array:
        """The weights (edges x features)."""
        node_documents = node_labels @ self.label_documents
        node_documents.sort_indices()
        n_nodes = len(hierarchy.is_leaf)
        under = Rows.of(vstack([node_documents, self.label_documents], format="csr"))
        # Each edge's row in `under`: the documents that are its positives.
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
    """A node, and where a range of its edges starts and ends."""
    for node, (first, end) in enumerate(pairwise(hierarchy.edges.tolist())):
        size = LANES * max(1, _JOB_SIZE // int(n_documents[node]))
        for start in range(first, end, size):
            yield node, start, min(start + size, end)


@kernel()
def _targets(documents: np.ndarray, under: Rows, rows: np.ndarray) -> np.ndarray:
    """(documents, rows): +1 where that row of `under` holds the document, and else -1."""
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
    """The weights above the threshold in size: a row for each lane, under the features' ids."""
    limit = np.float32(threshold)
    indptr = np.zeros(n_lanes + 1, np.int64)
    indices = np.empty(weights.size, np.uint32)
    data = np.empty(weights.size, np.float32)
    size = 0
    for lane in range(n_lanes):
        for j in range(len(features)):
            if abs(weights[j, lane]) > limit:
                indices[size], data[size] = features[j], weights[j, lane]
                size += 1
        indptr[lane + 1] = size
    return Rows(indptr, indices[:size].copy(), data[:size].copy(), width)
