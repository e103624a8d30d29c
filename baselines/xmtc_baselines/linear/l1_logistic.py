"""This module solves L1-regularised logistic regression by newGLMNET (Yuan, Ho and Lin, 2012).

    minimise  |w|_1 + sum_i cost_i * log(1 + exp(-t_i w . x_i)),    t_i = +1 or -1

Each Newton step minimises a quadratic model of the loss by coordinate descent, and then runs a
backtracking line search towards that minimum. Both the Newton loop and the coordinate descent use
shrinking: they skip the weights that have settled at zero.
"""

from typing import NamedTuple

import numpy as np

from xmtc_baselines import lanes, rng
from xmtc_baselines.jit import kernel, subroutine
from xmtc_baselines.sparse import Rows, add_row, dot, span

_ARMIJO = 0.01
_HALVINGS = 20
_DAMPING = 1e-12  # keeps the Hessian's diagonal positive


class Limits(NamedTuple):
    """`Limits` holds the solver's stopping criteria.

    The defaults are FastXML's. They are loose, because a node needs a good split and not the best.

    Attributes:
        tolerance: The solver stops when the L1 norm of the smallest subgradient has fallen to this
            fraction of its value at w = 0.
        newton_steps: The maximum number of Newton steps.
        sweeps: The maximum number of coordinate descent sweeps in each Newton step.
    """

    tolerance: float = 0.01
    newton_steps: int = 10
    sweeps: int = 10


class _Model(NamedTuple):
    """A `_Model` is the second-order approximation of the loss around the current weights."""

    gradient: np.ndarray  # (features,)
    diagonal: np.ndarray  # (features,): the diagonal of the Hessian X' diag(curvature) X
    curvature: np.ndarray  # (documents,)


class Tally(NamedTuple):
    """A `Tally` is the scratch space of `viable_columns`, which leaves it as it found it."""

    reach: np.ndarray  # (features, 2): how far below and above zero each gradient can go
    cursor: np.ndarray  # (features,): a column's length, and then the place of its next entry
    seen: np.ndarray  # (features + 1,): the features that occur


@kernel()
def tally(n_features: int) -> Tally:
    reach, cursor = np.zeros((n_features, 2), np.float32), np.zeros(n_features, np.uint32)
    return Tally(reach, cursor, np.empty(n_features + 1, np.uint32))


@kernel()
def viable_columns(
    X: Rows, rows: np.ndarray, pulls: np.ndarray, scratch: Tally
) -> tuple[Rows, np.ndarray]:
    """Return the columns of X[rows] whose weights can leave zero, as rows, and their ids in X.

    Those are the features whose gradient can exceed 1, the slope of the L1 penalty. The bound holds
    for any weights, because each document adds between 0 and -cost * t * x to the gradient. `pulls`
    holds each row's cost * t. The time does not grow with the width of X.
    """
    reach, cursor, seen = scratch
    n_seen = np.uint64(0)
    for i, row in enumerate(rows):
        factor = np.float32(pulls[i])
        lanes.fetch_row(X, rows[min(i + 1, len(rows) - 1)])
        for p in span(X.indptr, row):
            feature, pull = X.indices[p], factor * X.data[p]
            seen[n_seen] = feature
            n_seen += np.uint64(cursor[feature] == 0)  # a branch would be mispredicted
            cursor[feature] += 1
            reach[feature, np.uint32(pull < 0)] += abs(pull)

    # The columns start at position 1. Entries of the other features all go to position 0.
    features, indptr, count = (
        np.empty(n_seen, np.uint32),
        np.ones(np.int64(n_seen) + 1, np.int64),
        0,
    )
    for feature in seen[:n_seen]:
        is_viable = max(reach[feature, 0], reach[feature, 1]) > 1
        features[count], indptr[count + 1] = feature, indptr[count] + cursor[feature]
        cursor[feature] = indptr[count] * is_viable
        count += is_viable
    indices, data = np.empty(indptr[count], np.uint32), np.empty(indptr[count], np.float32)
    for i, row in enumerate(rows):
        lanes.fetch_row(X, rows[min(i + 1, len(rows) - 1)])
        for p in span(X.indptr, row):
            place = cursor[X.indices[p]]
            indices[place], data[place] = i, X.data[p]
            cursor[X.indices[p]] = place + (place > 0)
    for feature in seen[:n_seen]:
        reach[feature, 0] = reach[feature, 1] = cursor[feature] = 0
    return Rows(indptr[: count + 1], indices, data, len(rows)), features[:count]


@kernel()
def solve(
    columns: Rows,
    targets: np.ndarray,
    costs: np.ndarray,
    limits: Limits,
    state: np.ndarray,
    stop: np.ndarray,
) -> np.ndarray:
    """Return the weights that minimise the objective within `limits`, as float32.

    `columns` has a row for each feature, as `viable_columns` returns it.
    """
    n, d = len(targets), len(columns.indptr) - 1
    # The arrays that the inner loops read have the type of X, so that nothing is converted there.
    w, margins, slopes = np.zeros(d), np.zeros(n), np.zeros(n, np.float32)
    model = _Model(np.zeros(d), np.zeros(d), np.zeros(n, np.float32))
    active = np.arange(d).astype(np.uint32)
    n_active, slack = d, np.inf
    initial = inner_tolerance = 0.0

    for step in range(limits.newton_steps):
        for i in range(n):
            error = 1 / (1 + np.exp(targets[i] * margins[i]))
            slopes[i] = -costs[i] * targets[i] * error
            model.curvature[i] = costs[i] * error * (1 - error)
        n_active, violation, worst = _expand(columns, w, slopes, active[:n_active], slack, model)
        if step == 0:
            initial = inner_tolerance = violation
        if violation <= limits.tolerance * initial or stop[0]:
            if n_active == d or slack == np.inf or stop[0]:
                break
            n_active, slack = d, np.inf  # check for convergence on the skipped weights too
            continue
        slack = worst / n

        goal, shift, sweeps = _descend(
            columns, w, model, active[:n_active], inner_tolerance, limits.sweeps, state, stop
        )
        if sweeps == 1:
            inner_tolerance /= 4
        if not _search_line(w, goal, margins, shift, targets, costs, slopes):
            break
    return w.astype(np.float32)


@subroutine()
def _violation(weight: float, gradient: float) -> float:
    """Return the magnitude of the objective's smallest subgradient with respect to one weight."""
    if weight == 0:
        return max(abs(gradient) - 1, 0.0)
    return abs(gradient + np.copysign(1.0, weight))


@subroutine(fastmath={"contract"}, _nrt=False)
def _expand(
    columns: Rows,
    w: np.ndarray,
    slopes: np.ndarray,
    active: np.ndarray,
    slack: float,
    model: _Model,
) -> tuple[int, float, float]:
    """Compute the quadratic model at w, and shrink the set of active weights.

    The weights that have not settled at zero are moved to the front of `active`. Return their
    number, the sum of their violations and the largest violation.
    """
    kept, total, worst = 0, 0.0, 0.0
    for position, j in enumerate(active):
        gradient, diagonal = np.float32(0), np.float32(_DAMPING)
        for p in span(columns.indptr, np.int64(j)):
            i, x = columns.indices[p], columns.data[p]
            gradient += slopes[i] * x
            diagonal += model.curvature[i] * x * x
        if w[j] == 0 and abs(gradient) < 1 - slack:
            continue
        model.gradient[j], model.diagonal[j] = gradient, diagonal
        violation = _violation(w[j], model.gradient[j])
        total, worst = total + violation, max(worst, violation)
        active[position], active[kept] = active[kept], j
        kept += 1
    return kept, total, worst


@subroutine(fastmath={"contract"})
def _descend(
    columns: Rows,
    w: np.ndarray,
    model: _Model,
    active: np.ndarray,
    tolerance: float,
    max_sweeps: int,
    state: np.ndarray,
    stop: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, int]:
    """Minimise the quadratic model plus the L1 penalty by coordinate descent.

    Return the minimiser `goal`, the change in the margins X @ (goal - w), and the number of sweeps.
    """
    goal, active = w.copy(), active.copy()  # The caller reads its features faster in their order.
    pull = np.zeros(columns.width, np.float32)  # the curvature times the change in the margins
    n_active, slack = len(active), np.inf
    sweeps = 0
    while sweeps < max_sweeps and not stop[0]:
        sweeps += 1
        rng.shuffle(state, active[:n_active])
        kept, total, worst = 0, 0.0, 0.0
        for position in range(n_active):
            j = np.int64(active[position])
            gradient = model.gradient[j] + _DAMPING * (goal[j] - w[j]) + dot(columns, j, pull)
            if goal[j] == 0 and abs(gradient) < 1 - slack:
                continue
            active[position], active[kept] = active[kept], j
            kept += 1
            violation = _violation(goal[j], gradient)
            total, worst = total + violation, max(worst, violation)

            free = goal[j] - gradient / model.diagonal[j]
            new = np.copysign(max(abs(free) - 1 / model.diagonal[j], 0.0), free)
            if new != goal[j]:
                change, goal[j] = np.float32(new - goal[j]), new
                for p in span(columns.indptr, j):
                    i = columns.indices[p]
                    pull[i] += change * columns.data[p] * model.curvature[i]
        if total > tolerance:
            n_active, slack = kept, worst / columns.width
        elif n_active < len(active):
            n_active, slack = len(active), np.inf
        else:
            break
    shift = np.zeros(columns.width)
    for feature in range(len(w)):
        if goal[feature] != w[feature]:
            add_row(columns, feature, goal[feature] - w[feature], shift)
    return goal, shift, sweeps


@subroutine()
def _search_line(
    w: np.ndarray,
    goal: np.ndarray,
    margins: np.ndarray,
    shift: np.ndarray,
    targets: np.ndarray,
    costs: np.ndarray,
    slopes: np.ndarray,
) -> bool:
    """Move w and the margins towards `goal`, halving the step until Armijo's condition holds.

    Return True if such a step was found. Otherwise change nothing and return False.
    """
    promised = 0.0
    for j in range(len(w)):
        promised += abs(goal[j]) - abs(w[j])
    for i in range(len(margins)):
        promised += slopes[i] * shift[i]

    length = 1.0
    for _ in range(_HALVINGS):
        change = 0.0
        for j in range(len(w)):
            change += abs(w[j] + length * (goal[j] - w[j])) - abs(w[j])
        for i in range(len(margins)):
            # (1 + exp(-m - s)) / (1 + exp(-m)) = 1 + error * (exp(-s) - 1)
            error = abs(slopes[i]) / costs[i]
            change += costs[i] * np.log(1 - error + error * np.exp(-length * targets[i] * shift[i]))
        if change <= _ARMIJO * length * promised:
            for j in range(len(w)):
                w[j] += length * (goal[j] - w[j])
            for i in range(len(margins)):
                margins[i] += length * shift[i]
            return True
        length /= 2
    return False
