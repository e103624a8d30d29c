"""This module implements LEML (Yu, Jain, Kar and Dhillon, 2014).

It uses the squared loss over all entries of Y, including the zeros:

    minimise  |Y - X W H'|^2 + penalty * (|W|^2 + |H|^2)
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from xmtc_baselines import checks
from xmtc_baselines.callbacks import Callback, Step
from xmtc_baselines.embedding import nearest
from xmtc_baselines.embedding.products import Operator, times
from xmtc_baselines.estimator import Estimator
from xmtc_baselines.parallel import Workers, single_threaded_blas
from xmtc_baselines.ranking import Ranking
from xmtc_baselines.scaling import SCALINGS, Scaling, scale, with_bias
from xmtc_baselines.shape import ENTRY, FLOAT, Shape
from xmtc_baselines.sparse import Rows

_BLOCK = 2048  # the most documents that one job ranks


class LabelFeatures(NamedTuple):
    """`LabelFeatures` describe F by the eigenpairs of F F'. A label's vector is its row of F H.

    Attributes:
        directions: The leading eigenvectors, as orthonormal columns (labels, count).
        variances: Their eigenvalues.
        other_variance: The eigenvalue that all the remaining eigenvectors share.
    """

    directions: np.ndarray
    variances: np.ndarray
    other_variance: float


class _Round(NamedTuple):
    """A `_Round` holds both factors as they are after `done` rounds."""

    done: int
    W: np.ndarray
    H: np.ndarray


@dataclass(kw_only=True, eq=False, repr=False)
class LEML(Estimator):
    """`LEML` is a low-rank linear model, fitted by alternating minimisation over its two factors.

    The factor W embeds the features, and the factor H embeds the labels. The class also takes the
    arguments of `Estimator`.

    Args:
        dim: The rank of the model, which is the number of columns of W and H.
        penalty: The L2 penalty on both factors.
        rounds: The number of rounds, each of which solves for H and then for W.
        steps: The number of conjugate gradient steps for W in each round.
        bias: Whether to add a constant feature, which lets the model learn the labels' frequencies.
        scaling: "unit" scales each document's features to unit Euclidean length, and "none" leaves
            them unchanged.
    """

    dim: int = 200
    penalty: float = 2.0
    rounds: int = 8
    steps: int = 8
    bias: bool = True
    scaling: Scaling = "unit"

    def _check(self) -> None:
        checks.integer("dim", self.dim)
        checks.positive("penalty", self.penalty)
        checks.integer("rounds", self.rounds)
        checks.integer("steps", self.steps)
        checks.one_of("bias", self.bias, (True, False))
        checks.one_of("scaling", self.scaling, SCALINGS)

    def _estimate_memory(self, shape: Shape, threads: int) -> float:
        # The solver for W holds eight arrays of its size, and the one for H five.
        features, documents, labels = shape.features, shape.documents, shape.labels
        rows = 2 * documents + max(8 * features + documents + 2 * labels, features + 5 * labels)
        dim = min(self.dim, documents, labels)
        return FLOAT * dim * rows + 2.5 * ENTRY * (shape.entries + shape.pairs)

    def _size_settings(self, shape: Shape) -> dict[str, float]:
        return {"dim": self.dim}

    def _inputs(self, X: csr_array) -> csr_array:
        X = scale(X, self.scaling)
        return with_bias(X) if self.bias else X

    def _label_basis(self, workers: Workers) -> LabelFeatures:
        """Return the label features F. In plain LEML they are the identity matrix."""
        return LabelFeatures(
            np.empty((len(self.labels_), 0), np.float32), np.empty(0, np.float32), 1
        )

    def _fit(self, X: csr_array, Y: csr_array, report: Callback) -> None:
        self.labels_ = np.unique(Y.indices).astype(np.int32)  # the labels that occur in training
        X, Y = self._inputs(X), Y[:, self.labels_]
        x, xt, y, yt = (Rows.of(csr_array(matrix)) for matrix in (X, X.T, Y, Y.T))
        dim = min(self.dim, *Y.shape)
        if saved := self._checkpoints.load("round", _Round):
            first, W = saved.done + 1, saved.W
            self.projection_, self.label_vectors_ = W, saved.H
            del saved  # The next round replaces both factors.
        else:
            random = np.random.default_rng(self.seed)
            first, W = 1, random.standard_normal((x.width, dim), np.float32)
        with Workers(self.threads) as workers, single_threaded_blas():
            F = self._label_basis(workers)
            for done in range(first, self.rounds + 1):
                B = times(x, W, workers)
                H = self._solve_labels(B, times(yt, B, workers), F)
                # Rotating both factors leaves W H' unchanged. This rotation makes H'H diagonal,
                # so that each column of W can be solved for independently.
                squares, rotation = _diagonalise(H)
                W, H = W @ rotation, H @ rotation

                def curvature(V: np.ndarray, squares: np.ndarray = squares) -> np.ndarray:
                    return times(xt, times(x, V, workers) * squares, workers) + self.penalty * V

                goal = times(xt, times(y, H, workers), workers)
                W = conjugate_gradients(curvature, goal, W, self.steps)
                self.projection_, self.label_vectors_ = W, H
                self._checkpoints.keep("round", _Round(done, W, H))
                logs = {"error": _error(x, y, W, H, workers)}
                report(Step("round", done, self.rounds, logs, self.rank))

    def _solve_labels(self, B: np.ndarray, YtB: np.ndarray, F: LabelFeatures) -> np.ndarray:
        """Return the labels' vectors F H, where H solves F'F H B'B + penalty * H = F'Y'B."""
        squares, rotation = _diagonalise(B)

        def gain(variance: np.ndarray | float) -> np.ndarray:
            return variance / (variance * squares + self.penalty)

        goal, usual = YtB @ rotation, gain(F.other_variance)
        leading = F.directions @ (F.directions.T @ goal * (gain(F.variances[:, None]) - usual))
        return (goal * usual + leading) @ rotation.T

    def _rank(self, X: csr_array, k: int) -> Ranking:
        def rank(block: slice) -> Ranking:
            Z = self._inputs(X[block]) @ self.projection_
            return nearest.highest_products(Z, self.label_vectors_, k)

        with Workers(self.threads) as workers, single_threaded_blas():
            found = Ranking.concatenate(workers.map(rank, workers.share(X.shape[0], _BLOCK)))
        return found.renamed(self.labels_)


def conjugate_gradients(
    curvature: Operator, goal: np.ndarray, start: np.ndarray, steps: int
) -> np.ndarray:
    """Solve curvature(V) = goal approximately, by `steps` conjugate gradient steps from `start`.

    Each column of V is a separate linear system, whose matrix must be positive definite.
    """
    V, residual = start.copy(), goal - curvature(start)
    direction, size = residual.copy(), _dots(residual, residual)
    for _ in range(steps):
        image = curvature(direction)
        length = _ratio(size, _dots(direction, image))
        V += length * direction
        residual -= length * image
        size, previous = _dots(residual, residual), size
        direction *= _ratio(size, previous)
        direction += residual
    return V


def _diagonalise(A: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the eigenvalues and the eigenvectors of A'A."""
    squares, rotation = np.linalg.eigh((A.T @ A).astype(np.float64))
    return squares.clip(min=0).astype(np.float32), rotation.astype(np.float32)


def _error(X: Rows, Y: Rows, W: np.ndarray, H: np.ndarray, workers: Workers) -> float:
    """Return the relative error |Y - X W H'|^2 / |Y|^2, without forming the dense X W H'."""
    B = times(X, W, workers)
    excess = _dots(B, B @ (H.T @ H) - 2 * times(Y, H, workers)).sum()
    return float(1 + excess / len(Y.data))


def _dots(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Return the inner product of each column of A with the same column of B."""
    return np.einsum("ij,ij->j", A, B)


def _ratio(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return a / b, with 0 wherever b is too small to divide by."""
    return np.divide(a, b, out=np.zeros_like(a), where=b > np.finfo(b.dtype).tiny)
