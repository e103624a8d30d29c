"""This module solves L1-regularised logistic regression by newGLMNET (Yuan, Ho and Lin, 2012).

    minimise  |w|_1 + sum_i cost_i * log(1 + exp(-t_i w . x_i)),    t_i = +1 or -1

Each Newton step minimises a quadratic model of the loss by coordinate descent, and then runs a
backtracking line search towards that minimum. Both the Newton loop and the coordinate descent use
shrinking: they skip the weights that have settled at zero.
"""

from typing import NamedTuple

import numpy as np

from xmtc_baselines import rng
from xmtc_baselines.jit import VECTORISE, kernel, subroutine
from xmtc_baselines.sparse import Rows, add_row, dot, span, transpose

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


@kernel()
def solve(
    X: Rows,
    targets: np.ndarray,
    costs: np.ndarray,
    limits: Limits,
    state: np.ndarray,
    stop: np.ndarray,
) -> np.ndarray:
    """Return the weights w that minimise the objective within `limits`, as float32."""
    features = _viable_features(X, targets, costs)
    columns = transpose(X, features)
    n, d = len(targets), len(features)
    w, margins, slopes = np.zeros(d), np.zeros(n), np.zeros(n)
    model = _Model(np.zeros(d), np.zeros(d), np.zeros(n))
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

    weights = np.zeros(X.width, np.float32)
    for j, feature in enumerate(features):
        weights[feature] = w[j]
    return weights


@subroutine()
def _viable_features(X: Rows, targets: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Return the features whose gradient can exceed 1, the slope of the L1 penalty.

    The weights of all other features stay at zero. The bound holds for any weights, because each
    document adds between 0 and -cost * t * x to the gradient.
    """
    reach = np.zeros((X.width, 2))  # how far below and above zero each gradient can go
    for i in range(len(targets)):
        for p in span(X.indptr, i):
            pull = costs[i] * targets[i] * X.data[p]
            reach[X.indices[p], int(pull < 0)] += abs(pull)
    features, count = np.empty(X.width, np.uint32), 0
    for j in range(X.width):
        features[count] = j
        count += max(reach[j, 0], reach[j, 1]) > 1
    return features[:count]


@subroutine()
def _violation(weight: float, gradient: float) -> float:
    """Return the magnitude of the objective's smallest subgradient with respect to one weight."""
    if weight == 0:
        return max(abs(gradient) - 1, 0.0)
    return abs(gradient + np.copysign(1.0, weight))


@subroutine(fastmath=VECTORISE)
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
        gradient = dot(columns, np.int64(j), slopes)
        if w[j] == 0 and abs(gradient) < 1 - slack:
            continue
        diagonal = _DAMPING
        for p in span(columns.indptr, np.int64(j)):
            diagonal += model.curvature[columns.indices[p]] * columns.data[p] * columns.data[p]
        model.gradient[j], model.diagonal[j] = gradient, diagonal
        violation = _violation(w[j], gradient)
        total, worst = total + violation, max(worst, violation)
        active[position], active[kept] = active[kept], j
        kept += 1
    return kept, total, worst


@subroutine(fastmath=VECTORISE)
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
    goal, shift = w.copy(), np.zeros(columns.width)
    n_active, slack = len(active), np.inf
    sweeps = 0
    while sweeps < max_sweeps and not stop[0]:
        sweeps += 1
        rng.shuffle(state, active[:n_active])
        kept, total, worst = 0, 0.0, 0.0
        for position in range(n_active):
            j = np.int64(active[position])
            gradient = model.gradient[j] + _DAMPING * (goal[j] - w[j])
            for p in span(columns.indptr, j):
                i = columns.indices[p]
                gradient += columns.data[p] * model.curvature[i] * shift[i]
            if goal[j] == 0 and abs(gradient) < 1 - slack:
                continue
            active[position], active[kept] = active[kept], j
            kept += 1
            violation = _violation(goal[j], gradient)
            total, worst = total + violation, max(worst, violation)

            free = goal[j] - gradient / model.diagonal[j]
            new = np.copysign(max(abs(free) - 1 / model.diagonal[j], 0.0), free)
            if new != goal[j]:
                add_row(columns, j, new - goal[j], shift)
                goal[j] = new
        if total > tolerance:
            n_active, slack = kept, worst / columns.width
        elif n_active < len(active):
            n_active, slack = len(active), np.inf
        else:
            break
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
