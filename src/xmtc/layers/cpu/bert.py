"""These kernels compute all of a BERT layer but its large matrix products.

A matrix has a row for each token of a batch, without padding, and its width is a whole number of
strips. No result depends on the other texts of the batch, not even in its last bit. That matters,
since rounding to bytes would magnify the smallest difference.
"""

import numpy as np

from xmtc.layers.cpu.exponentials import exp, sigmoid
from xmtc.layers.cpu.panels import multiply
from xmtc.layers.cpu.strips import WIDTH, filled, if_above, load, store
from xmtc_baselines.jit import VECTORISE, kernel


@kernel()
def to_bytes(values: np.ndarray, out: np.ndarray, ranges: np.ndarray) -> None:
    """Round each row to 256 levels, so that it is about `ranges[row, 0] + ranges[row, 1] * out`."""
    ends = np.empty((2, WIDTH), np.float32)
    for row in range(len(values)):
        lows = highs = load(values, row, 0)
        for column in range(WIDTH, values.shape[1], WIDTH):
            strip = load(values, row, column)
            lows, highs = if_above(lows, strip, strip, lows), if_above(strip, highs, strip, highs)
        store(ends, 0, 0, lows)
        store(ends, 1, 0, highs)
        low, high = ends[0, 0], ends[1, 0]
        for lane in range(WIDTH):
            low, high = min(low, ends[0, lane]), max(high, ends[1, lane])
        step = np.float32(max(high - low, 1e-12) / 255)
        ranges[row, 0], ranges[row, 1] = low, step
        levels = np.float32(1) / step
        for column in range(values.shape[1]):
            out[row, column] = np.int32((values[row, column] - low) * levels + np.float32(0.5))


@kernel()
def from_bytes(products: np.ndarray, ranges: np.ndarray, terms: np.ndarray, gelu: bool) -> None:
    """Turn the products of `to_bytes`'s rows into a linear layer's outputs, in place.

    The two rows of `terms` are the sums of the layer's weights, and its bias. If `gelu` is true,
    that function is applied too, in the approximation that BERT was first trained with.
    """
    for row in range(len(products)):
        low, step = ranges[row, 0], ranges[row, 1]
        for column in range(0, products.shape[1], WIDTH):
            x = low * load(terms, 0, column) + load(terms, 1, column)
            x = x + step * load(products, row, column)
            if gelu:
                x = x * sigmoid(x * (1.5957691 + 0.0713548 * x * x))
            store(products, row, column, x)


@kernel(fastmath=VECTORISE)
def add_and_normalise(
    states: np.ndarray, changes: np.ndarray, weight: np.ndarray, bias: np.ndarray, epsilon: float
) -> None:
    """Add `changes` to `states`, and apply a layer normalisation, in place."""
    width = states.shape[1]
    for row in range(len(states)):
        state, total, squares = states[row], np.float32(0), np.float32(0)
        for column in range(width):
            state[column] += changes[row, column]
            total += state[column]
        mean = np.float32(total / width)
        for column in range(width):
            squares += (state[column] - mean) * (state[column] - mean)
        scale = np.float32(1 / np.sqrt(squares / width + epsilon))
        for column in range(width):
            state[column] = (state[column] - mean) * scale * weight[column] + bias[column]


@kernel()
def attend(projected: np.ndarray, offsets: np.ndarray, n_heads: int, out: np.ndarray) -> None:
    """Write the self-attention within each text to `out`.

    A row of `projected` holds a token's scaled queries, its keys and its values. A strip holds one
    number for each of `WIDTH` queries, so the softmax over the keys needs no sum across a strip.
    """
    width = out.shape[1]
    size = width // n_heads
    queries, mixed = np.zeros((size, WIDTH), np.float32), np.empty((size, WIDTH), np.float32)
    room = np.empty((len(projected), WIDTH), np.float32)
    for text in range(len(offsets) - 1):
        start, end = offsets[text], offsets[text + 1]
        scores = room[: end - start]
        for head in range(0, width, size):
            keys = projected[start:end, width + head : width + head + size]
            values = projected[start:end, 2 * width + head : 2 * width + head + size]
            for first in range(start, end, WIDTH):
                n_queries = min(WIDTH, end - first)
                for query in range(n_queries):
                    for n in range(size):
                        queries[n, query] = projected[first + query, head + n]
                multiply(keys, queries, scores, False, (queries,), 0, 1)
                highest, total = load(scores, 0, 0), filled(0)
                for key in range(len(scores)):
                    score = load(scores, key, 0)
                    highest = if_above(score, highest, score, highest)
                for key in range(len(scores)):
                    weight = exp(load(scores, key, 0) - highest)
                    store(scores, key, 0, weight)
                    total = total + weight
                multiply(values.T, scores, mixed, False, (queries,), 0, 1)
                share = 1 / total
                for n in range(size):
                    store(mixed, n, 0, load(mixed, n, 0) * share)
                for query in range(n_queries):
                    for n in range(size):
                        out[first + query, head + n] = mixed[n, query]
