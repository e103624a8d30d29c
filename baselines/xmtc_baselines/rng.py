"""This module generates random numbers in kernels, by SplitMix64 (Steele, Lea and Flood, 2014).

Each job draws from a separate stream, so results do not depend on the order in which threads run. A
stream's `state` is an array of one uint64, which each draw updates in place.
"""

import numpy as np

from xmtc_baselines.jit import Int, kernel


def stream(seed: int, *job: int) -> np.ndarray:
    """Return the initial state of the stream for a seed and a job's key, such as (tree, node)."""
    return np.random.SeedSequence(seed, spawn_key=job).generate_state(1, np.uint64)


def generator(state: np.ndarray) -> np.random.Generator:
    """Return a NumPy generator that is seeded with two draws from the stream."""
    return np.random.default_rng([below(state, 2**32 - 1), below(state, 2**32 - 1)])


@kernel(_nrt=False)
def below(state: np.ndarray, n: Int) -> int:
    """Draw an integer uniformly from 0 to n - 1, where n must be less than 2**32."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(((bits >> np.uint64(32)) * np.uint64(n)) >> np.uint64(32)))


@kernel(_nrt=False)
def shuffle(state: np.ndarray, items: np.ndarray) -> None:
    """Shuffle `items` in place, by the Fisher-Yates algorithm."""
    for last in range(len(items) - 1, 0, -1):
        other = below(state, last + 1)
        items[last], items[other] = items[other], items[last]
