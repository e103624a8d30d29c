"""The base class of every CPU method."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, get_type_hints

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from xmtc_baselines import checks, storage
from xmtc_baselines.callbacks import Callback, chain
from xmtc_baselines.ranking import Ranking


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(BaseEstimator, ABC):
    """Learns to rank labels from sparse features.

    A subclass is a dataclass of its hyper-parameters that fills in `_fit` and `_rank`. What it
    learns goes in attributes whose names end in an underscore; `save` finds them by that. One that
    holds NamedTuples is declared as a field with `init=False`, which tells `load` their class.

    Args:
        seed: Decides every random choice.
        threads: How many cores to use; None for all that this process may use.
    """

    seed: int = 0
    threads: int | None = None

    def fit(self, X: Any, Y: Any, callbacks: Sequence[Callback] = ()) -> Self:
        """Learn from features X (documents x features) and 0/1 labels Y (documents x labels)."""
        checks.integer("seed", self.seed, at_least=0)
        if self.threads is not None:
            checks.integer("threads", self.threads)
        self._check()
        X, Y = canonical(X, "X"), canonical(Y, "Y")
        if X.shape[0] != Y.shape[0]:
            raise ValueError(f"X has {X.shape[0]} rows but Y has {Y.shape[0]}")
        Y = (Y != 0).astype(np.float32)
        if Y.nnz == 0:
            raise ValueError("Y is empty: at least one document needs a label")
        self._forget()
        self.n_features_, self.n_labels_ = int(X.shape[1]), int(Y.shape[1])
        try:
            self._fit(X, Y, chain(callbacks))
        except BaseException:  # Ctrl-C too: half a model must not pass for a whole one
            self._forget()
            raise
        return self

    def rank(self, X: Any, k: int = 5) -> Ranking:
        """The k best labels for each row of X."""
        self._require_fitted()
        X = canonical(X, "X")
        if X.shape[1] != self.n_features_:
            raise ValueError(f"X has {X.shape[1]} features, expected {self.n_features_}")
        checks.integer("k", k)
        return self._rank(X, k) if X.shape[0] else Ranking.blank(0, k)

    def save(self, folder: str | Path) -> None:
        """Write the settings as JSON and the learned state as plain arrays."""
        self._require_fitted()
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        settings = self.get_params(deep=False) | {"threads": None}  # cores belong to the machine
        text = json.dumps(settings, indent=2, default=lambda value: value.tolist())
        (folder / "settings.json").write_text(text, encoding="utf-8")
        storage.save(folder / "weights.npz", self._learned())

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Read what `save` wrote."""
        folder = Path(folder)
        estimator = cls(**json.loads((folder / "settings.json").read_text(encoding="utf-8")))
        for name, value in storage.load(folder / "weights.npz", get_type_hints(cls)).items():
            setattr(estimator, name, value)
        return estimator

    def _check(self) -> None:
        """Raise a ValueError that names the setting, if one is invalid."""

    @abstractmethod
    def _fit(self, X: csr_array, Y: csr_array, report: Callback) -> None:
        """Learn from float32 matrices with sorted indices. They may be read-only."""

    @abstractmethod
    def _rank(self, X: csr_array, k: int) -> Ranking:
        """Rank at least one document."""

    def _learned(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name.endswith("_")}

    def _forget(self) -> None:
        for name in self._learned():
            delattr(self, name)

    def _require_fitted(self) -> None:
        if not self._learned():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")


def canonical(matrix: Any, name: str) -> csr_array:
    """As float32 CSR without unsorted or repeated indices, copied only where it must be."""
    matrix = csr_array(matrix, dtype=np.float32)
    if matrix.ndim != 2:
        raise ValueError(f"{name} must have two dimensions, got shape {matrix.shape}")
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    if not np.isfinite(matrix.data.sum(dtype=np.float64)):
        raise ValueError(f"{name} holds NaN or infinite values")
    return matrix
