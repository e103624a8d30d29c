"""This module defines `Estimator`, the base class of every CPU method."""

import hashlib
import json
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, get_type_hints

import numpy as np
from scipy.sparse import csr_array
from sklearn.exceptions import NotFittedError

from xmtc_baselines import checks, storage
from xmtc_baselines.callbacks import Callback, chain
from xmtc_baselines.checkpoints import Checkpoints
from xmtc_baselines.classifier import Classifier
from xmtc_baselines.ranking import Ranking
from xmtc_baselines.shape import Shape


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(Classifier):
    """An `Estimator` learns to rank a document's labels from its sparse features.

    A subclass is a dataclass whose fields are its hyper-parameters, and it implements `_fit` and
    `_rank`. It stores what it learns in attributes whose names end in an underscore, which is how
    `save` finds them. A learned attribute that holds NamedTuples must also be declared as a field
    with `init=False`, because `load` reads their class from the field's annotation.

    Args:
        seed: The seed of every random choice.
        threads: The number of threads. None uses all cores that are available to this process.
    """

    seed: int = 0
    threads: int | None = None

    _checkpoints = Checkpoints()  # While `fit` runs, the estimator has those of that fit.
    _earlier_seconds = 0.0  # the time that the last fit's checkpoints had taken, if it resumed
    _is_rehearsed = False  # whether xmtc tries to fit, save and load it before the real training

    def keep_checkpoints(self, folder: str | Path, seconds: float = 300) -> Self:
        """Make `fit` save its finished trees, clusters or epochs in `folder`, and resume from them.

        A fit resumes only from one with the same data and settings, and ends as that would have.
        Callbacks may get the steps before the interruption again, without their logs or `rank`.
        The folder can be deleted once the model is saved.

        Args:
            folder: The folder, which is created when it is first needed.
            seconds: The time between two saves.
        """
        checks.non_negative("seconds", seconds)
        self._checkpointing = Path(folder), seconds
        return self

    def fit(
        self, X: Any, Y: Any = None, callbacks: Sequence[Callback] = (), *, y: Any = None
    ) -> Self:
        """Train on the documents, discarding any earlier fit, and return this estimator.

        Args:
            X: The features, as a sparse or dense matrix of shape (documents, features).
            Y: The labels, as a sparse or dense matrix of shape (documents, labels). A non-zero
                entry means that the document has the label.
            callbacks: Functions that are called with a `Step` after each unit of training.
            y: scikit-learn's name for Y, which may be given in its place.
        """
        checks.integer("seed", self.seed, at_least=0)
        if self.threads is not None:
            checks.integer("threads", self.threads)
        self._check()
        X, Y = canonical(X, "X"), given_labels(Y, y)
        if X.shape[0] != Y.shape[0]:
            raise ValueError(
                f"X has {X.shape[0]} rows but Y has {Y.shape[0]}: both need one row per document"
            )
        if Y.nnz == 0:
            raise ValueError("Y is empty: at least one document needs a label")
        self._checkpoints = checkpoints = self._open_checkpoints(X, Y)
        self._earlier_seconds = checkpoints.earlier_seconds
        self._forget()
        self.n_features_, self.n_labels_ = int(X.shape[1]), int(Y.shape[1])
        try:
            self._fit(X, Y, chain(callbacks))
            checkpoints.finish()
        except BaseException:  # includes Ctrl-C: a partly trained model must not count as fitted
            self._forget()
            raise
        finally:
            self._checkpoints = Estimator._checkpoints
        return self

    def rank(self, X: Any, k: int = 5) -> Ranking:
        """Return the k best labels of each document, with their scores.

        Args:
            X: The features, as a sparse or dense matrix with the columns that `fit` was given.
            k: The number of labels to return for each document.
        """
        self._require_fitted()
        X = canonical(X, "X")
        if X.shape[1] != self.n_features_:
            raise ValueError(
                f"X has {X.shape[1]} features, expected {self.n_features_} as in training"
            )
        checks.integer("k", k)
        return self._rank(X, k) if X.shape[0] else Ranking.blank(0, k)

    def save(self, folder: str | Path) -> None:
        """Write the fitted model to `folder`, which is created if it does not exist.

        The settings go to `settings.json`, and the learned state to `weights.npz` as plain arrays.
        """
        self._require_fitted()
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        # The thread count is not saved, because another machine may load the model.
        settings = self.get_params(deep=False) | {"threads": None}
        text = json.dumps(settings, indent=2, default=lambda value: value.tolist())
        (folder / "settings.json").write_text(text, encoding="utf-8")
        storage.save(folder / "weights.npz", self._learned())

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Return the fitted model that `save` wrote to `folder`, which must be of this class."""
        folder = Path(folder)
        estimator = cls(**json.loads((folder / "settings.json").read_text(encoding="utf-8")))
        for name, value in storage.load(folder / "weights.npz", get_type_hints(cls)).items():
            setattr(estimator, name, value)
        return estimator

    def _check(self) -> None:
        """Raise a ValueError that names the setting if any setting is invalid."""

    @abstractmethod
    def _fit(self, X: csr_array, Y: csr_array, report: Callback) -> None:
        """Learn from X and Y, which are float32, have sorted indices and may be read-only."""

    @abstractmethod
    def _rank(self, X: csr_array, k: int) -> Ranking:
        """Return the k best labels for each row of X, which has at least one row."""

    def _shortlist_size(self) -> int:
        """Return how many labels `_rank` considers for any smaller k, or 0 if k alone decides."""
        return 0

    def _estimate_memory(self, shape: Shape, threads: int) -> float:
        """Return the most bytes that fitting and ranking take beside the data, or 0 if unknown."""
        return 0

    def _size_settings(self, shape: Shape) -> dict[str, float]:
        """Return the settings that take less memory when they are lower, with their values.

        An int can be lowered to 1. A float stands for a setting that can only be turned off, by 0.
        """
        return {}

    def _other_inputs(self) -> list[csr_array]:
        """Return the matrices that the current fit learns from, besides X and Y."""
        return []

    def _open_checkpoints(self, X: csr_array, Y: csr_array) -> Checkpoints:
        """Return the checkpoints of the fit with this class, these settings and this data."""
        if not hasattr(self, "_checkpointing"):
            return Checkpoints()
        settings = self.get_params(deep=False) | {"threads": None}
        digest = hashlib.sha256(repr((type(self), settings)).encode())
        for matrix in (X, Y, *self._other_inputs()):
            digest.update(repr(matrix.shape).encode())
            for array in (matrix.indptr, matrix.indices, matrix.data):
                digest.update(np.ascontiguousarray(array).data)
        folder, seconds = self._checkpointing
        return Checkpoints(folder / digest.hexdigest()[:16], seconds)

    def _learned(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name.endswith("_")}

    def _forget(self) -> None:
        for name in self._learned():
            delattr(self, name)

    def _require_fitted(self) -> None:
        if not self._learned():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")


def given_labels(Y: Any, y: Any) -> csr_array:
    """Return the labels that `fit` was given under either name, as a canonical matrix of ones."""
    if (Y is None) == (y is None):
        raise TypeError("fit takes the labels once, as Y or as y")
    return (canonical(y if Y is None else Y, "Y") != 0).astype(np.float32)


def canonical(matrix: Any, name: str) -> csr_array:
    """Return `matrix` as float32 CSR with sorted indices and no duplicate entries.

    The data is copied only if it has to change. `name` is what error messages call the matrix.
    """
    matrix = csr_array(matrix, dtype=np.float32)
    if matrix.ndim != 2:
        raise ValueError(f"{name} must have two dimensions, got shape {matrix.shape}")
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    if not np.isfinite(matrix.data.sum(dtype=np.float64)):
        raise ValueError(f"{name} holds NaN or infinite values: replace them with finite numbers")
    return matrix
