"""This module cuts documents into small clusters of similar ones, for batches to be made of."""

import numpy as np

_ROUNDS = 4


def balanced_clusters(vectors: np.ndarray, size: int, seed: int) -> np.ndarray:
    """Return each row's cluster, after halving by spherical 2-means until none has over `size`."""
    rng, clusters = np.random.default_rng(seed), np.empty(len(vectors), np.int64)
    waiting, n_done = [np.arange(len(vectors))], 0
    while waiting:
        rows = waiting.pop()
        if len(rows) <= size:
            clusters[rows], n_done = n_done, n_done + 1
        else:
            waiting += [rows[half] for half in _halves(vectors[rows], rng)]
    return clusters


def _halves(vectors: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Return the row indices of two equally large groups of similar vectors."""
    halves = np.array_split(rng.choice(len(vectors), 2, replace=False), 2)
    for _ in range(_ROUNDS):
        sums = np.stack([vectors[half].sum(axis=0) for half in halves])
        first, second = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-12)
        halves = np.array_split(np.argsort(vectors @ (second - first), kind="stable"), 2)
    return halves
