"""This module trains linear SVMs with the squared hinge loss, by a truncated Newton method.

    minimise  |w|^2 / 2 + cost * sum_i max(0, 1 - t_i w . x_i)^2,    t_i = +1 or -1

Only the documents inside the margin enter the gradient and the Hessian. A rare label has few of
them, so each label finds its direction alone, on a compact copy of those documents. The search
along that direction needs every document, so sixteen labels share that pass over the data.

A document's residual is t_i - w . x_i. It is inside the margin while that has the sign of t_i.
"""

from typing import NamedTuple

import numpy as np

from xmtc_baselines import lanes
from xmtc_baselines.jit import VECTORISE, Float, kernel, subroutine
from xmtc_baselines.lanes import LANES
from xmtc_baselines.sparse import UNSEEN, Rows, add_row, dot, span, submatrix

_POSITIVE_SCORE, _NEGATIVE_SCORE = 1.0, -2.0  # what the fast start gives the two classes' means
_FORCING = 0.1  # Conjugate gradients stop when their residual has shrunk by this factor,
_CG_ITERATIONS = 250  # or after this many iterations.
# The preconditioner has this share of the Hessian's diagonal, and the identity for the rest (Hsia
# et al., 2018). The whole diagonal would spread the many eigenvalues that are exactly 1.
_DIAGONAL_SHARE = 0.01
_LINE_TOLERANCE, _LINE_ITERATIONS = 0.01, 30


class Problem(NamedTuple):
    """A `Problem` holds what all the labels share. `mean` is the mean of X's rows."""

    X: Rows
    mean: np.ndarray  # float32
    cost: float
    tolerance: float
    steps: int
    fast_start: bool


@kernel()
def solve(problem: Problem, positives: Rows, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights, of shape (labels, features), and each label's number of Newton steps.

    `positives` lists the documents of each of at most `LANES` labels. A label is finished when its
    gradient is at most tolerance * min(positives, negatives) / documents times as long as at w = 0.
    Its result does not depend on the other labels.
    """
    X, cost = problem.X, problem.cost
    n_labels, n = len(positives.indptr) - 1, len(X.indptr) - 1
    weights = np.zeros((n_labels, X.width), np.float32)
    directions = np.zeros((LANES, X.width), np.float32)
    targets = np.full((n_labels, n), -1, np.float32)
    limits = np.empty(n_labels)
    for label in range(n_labels):
        total = np.zeros(X.width, np.float32)
        for p in span(positives.indptr, label):
            targets[label, positives.indices[p]] = 1
            add_row(X, np.int64(positives.indices[p]), 1.0, total)
        count = positives.indptr[label + 1] - positives.indptr[label]
        limits[label] = _start(problem, total, count, directions[label])

    residuals, changes = targets.copy(), np.empty((LANES, n), np.float32)
    interleaved, renumbered = lanes.zeros(X.width), np.full(X.width, UNSEEN, np.int32)
    steps, is_running = np.zeros(n_labels, np.int64), np.ones(n_labels, np.bool_)
    for step in range(problem.steps + 1):  # Step 0 moves from zero to the start.
        _multiply(X, directions, interleaved, changes)
        for label in range(n_labels):
            if is_running[label] and not stop[0]:
                w, t, r = weights[label], targets[label], residuals[label]
                direction, change = directions[label], changes[label]
                length = _line_search(w, direction, t, r, change, cost) if step else 1.0
                _add(w, length, direction)
                _add(r, -length, change)
                steps[label] = step
                rows = _inside(t, r)
                inside, features = submatrix(X, rows, renumbered)
                is_running[label] = _find_direction(
                    inside, features, r[rows], w, cost, limits[label], direction, stop
                )
        if stop[0] or not is_running.any():
            break
    return weights, steps


@subroutine(fastmath=VECTORISE)
def _start(problem: Problem, total: np.ndarray, count: int, start: np.ndarray) -> float:
    """Write a label's first weights into `start`, and return the gradient length that ends it.

    `total` is the sum of the label's `count` documents. The fast start combines that with the mean
    of all documents, so that most negatives begin outside the margin (Schultheis and Babbar, 2021).
    """
    mean, n = problem.mean, len(problem.X.indptr) - 1
    tt = tm = mm = at_zero = 0.0
    for j in range(len(mean)):
        t, m = np.float64(total[j]), np.float64(mean[j])
        tt, tm, mm, at_zero = tt + t * t, tm + t * m, mm + m * m, at_zero + (2 * t - n * m) ** 2
    # These are the scores that `total` and `mean` must get, and the coefficients that give them.
    of_total = count * _POSITIVE_SCORE
    of_mean = (of_total + (n - count) * _NEGATIVE_SCORE) / n
    determinant = tt * mm - tm * tm
    if problem.fast_start and determinant > 1e-6 * tt * mm:  # Parallel vectors have no solution.
        _add(start, (of_total * mm - of_mean * tm) / determinant, total)
        _add(start, (of_mean * tt - of_total * tm) / determinant, mean)
    share = max(min(count, n - count), 1) / n
    return problem.tolerance * share * 2 * problem.cost * np.sqrt(at_zero)


@subroutine()
def _multiply(X: Rows, vectors: np.ndarray, interleaved: np.ndarray, out: np.ndarray) -> None:
    """Set `out` to vectors @ X.T, for `LANES` vectors. `interleaved` is scratch space."""
    for feature in range(X.width):
        for lane in range(LANES):
            interleaved[feature, lane] = vectors[lane, feature]
    products = np.empty(LANES, np.float32)
    for i in range(out.shape[1]):
        lanes.dot(X, i, interleaved, products)
        for lane in range(LANES):
            out[lane, i] = products[lane]


@subroutine()
def _inside(targets: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Return the documents that are inside the margin."""
    rows, size = np.empty(len(targets), np.int64), np.uint64(0)
    for i in range(len(targets)):
        rows[size] = i
        size += np.uint64(targets[i] * residuals[i] > 0)  # a branch would often be mispredicted
    return rows[:size]


@subroutine(fastmath=VECTORISE)
def _find_direction(
    inside: Rows,
    features: np.ndarray,
    residuals: np.ndarray,
    weights: np.ndarray,
    cost: float,
    limit: float,
    direction: np.ndarray,
    stop: np.ndarray,
) -> bool:
    """Write Newton's direction into `direction`, or return False if the gradient is short enough.

    `inside` holds the documents inside the margin, with a column for each of their `features`. For
    any other feature only the penalty counts, so its weight heads straight for zero.
    """
    for j in range(len(weights)):
        direction[j] = -weights[j]
    descent, diagonal = np.empty(inside.width, np.float32), np.ones(inside.width, np.float32)
    for j, feature in enumerate(features):
        descent[j], direction[feature] = direction[feature], 0
    share = np.float32(2 * cost * _DIAGONAL_SHARE)
    for i, residual in enumerate(residuals):
        pull = np.float32(2 * cost * residual)
        for p in span(inside.indptr, i):
            column, x = inside.indices[p], inside.data[p]
            descent[column] += pull * x
            diagonal[column] += share * x * x
    if not np.sqrt(_inner(descent, descent) + _inner(direction, direction)) > limit:
        return False
    solution = _conjugate_gradients(inside, cost, descent, diagonal, stop)
    for j, feature in enumerate(features):
        direction[feature] = solution[j]
    return True


@subroutine(fastmath=VECTORISE)
def _conjugate_gradients(
    X: Rows, cost: float, rest: np.ndarray, diagonal: np.ndarray, stop: np.ndarray
) -> np.ndarray:
    """Solve (I + 2 cost X'X) s = `rest` roughly, and return s. `rest` becomes the residual."""
    solution, search = np.zeros(X.width, np.float32), np.zeros(X.width, np.float32)
    scaled, product = np.empty(X.width, np.float32), np.empty(X.width, np.float32)
    first = previous = 0.0
    for iteration in range(_CG_ITERATIONS):
        for j in range(X.width):
            scaled[j] = rest[j] / diagonal[j]
        size = _inner(rest, scaled)
        first = first if iteration else size
        if not size > _FORCING**2 * first or stop[0]:
            break
        kept, previous = np.float32(size / previous if iteration else 0), size
        for j in range(X.width):
            search[j] = product[j] = scaled[j] + kept * search[j]
        for i in range(len(X.indptr) - 1):
            add_row(X, i, 2 * cost * dot(X, i, search), product)
        length = size / _inner(search, product)
        _add(solution, length, search)
        _add(rest, -length, product)
    return solution


@subroutine(fastmath=VECTORISE)
def _line_search(
    weights: np.ndarray,
    direction: np.ndarray,
    targets: np.ndarray,
    residuals: np.ndarray,
    changes: np.ndarray,
    cost: float,
) -> float:
    """Return the multiple of `direction` that minimises the objective. `changes` is X @ direction.

    Along a line the objective is convex and piecewise quadratic. Newton's method finds the zero of
    its slope, and bisects whenever it would leave the interval that is known to hold that zero.
    """
    along, square = _inner(weights, direction), _inner(direction, direction)
    low, high, length = 0.0, np.inf, 1.0
    for _ in range(_LINE_ITERATIONS):
        pull = bend = zero = np.float32(0)
        for i in range(len(targets)):
            residual = residuals[i] - np.float32(length) * changes[i]
            change = changes[i] if targets[i] * residual > 0 else zero
            pull, bend = pull + change * residual, bend + change * change
        slope = along + length * square - 2 * cost * float(pull)
        low, high = (length, high) if slope < 0 else (low, length)
        better = length - slope / (square + 2 * cost * float(bend)) if slope else length
        if abs(better - length) <= _LINE_TOLERANCE * length:
            return better
        length = better if low < better < high else (low + high) / 2
    return low


@subroutine(fastmath=VECTORISE, _nrt=False)
def _inner(a: np.ndarray, b: np.ndarray) -> float:
    total = np.float32(0)
    for j in range(len(a)):
        total += a[j] * b[j]
    return np.float64(total)


@subroutine(fastmath=VECTORISE, _nrt=False)
def _add(vector: np.ndarray, scale: Float, other: np.ndarray) -> None:
    """Add scale * other to `vector`, in place."""
    factor = np.float32(scale)
    for j in range(len(vector)):
        vector[j] += factor * other[j]
