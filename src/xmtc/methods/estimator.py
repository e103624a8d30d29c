"""The estimators of `xmtc_baselines` as methods."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, hstack

from xmtc.data.documents import Documents
from xmtc.errors import SettingError, require
from xmtc.methods.base import Method, Task
from xmtc.methods.progress import callbacks_for
from xmtc_baselines import Estimator, Ranking, Step
from xmtc_baselines.checks import InvalidSetting

_FEATURES = ("tfidf", "encoder", "both")


def check_features(features: object) -> None:
    require(features in _FEATURES, f"features must be one of {', '.join(_FEATURES)}")


class EstimatorMethod(Method):
    model_class: type[Estimator]
    estimator: Estimator

    def __init__(self, model_class: type, settings: Mapping[str, Any]) -> None:
        super().__init__(model_class, settings)
        self.keywords = dict(settings)
        self.features = self.keywords.pop("features", "tfidf")
        check_features(self.features)
        self.best_epoch: int | None = None

    @property
    def needs_vectors(self) -> bool:
        return self.features != "tfidf"

    def check(self, task: Task) -> None:
        unknown = self.keywords.keys() - self.model_class._get_param_names()
        require(not unknown, f"{self.model_class.__name__} has no setting {', '.join(unknown)}")
        try:
            self.model_class(**self.keywords)._check()
        except InvalidSetting as error:
            raise SettingError(f"model.{error}") from error

    def fit(self, task: Task) -> dict[str, Any]:
        scores: list[float] = []

        def note(step: Step) -> None:
            if step.unit == "epoch" and step.score is not None:
                scores.append(step.score)

        self._fit(task, self.keywords, note)
        if scores and hasattr(self.estimator, "patience"):  # it kept its best epoch
            self.best_epoch = int(np.argmax(scores)) + 1
            return {"best_epoch": self.best_epoch}
        return {}

    def refit(self, task: Task) -> None:
        self._fit(task, self.keywords | ({"epochs": self.best_epoch} if self.best_epoch else {}))

    def rank(self, documents: Documents, k: int) -> Ranking:
        return self.estimator.rank(self._features(documents), k)

    def save(self, folder: Path) -> None:
        self.estimator.save(folder)

    def load(self, folder: Path) -> Self:
        self.estimator = self.model_class.load(folder)
        return self

    def _fit(self, task: Task, keywords: Mapping[str, Any], *callbacks: Any) -> None:
        self.estimator = self.model_class(**keywords, seed=task.seed, threads=task.threads)
        val = replace(task.val, features=self._features(task.val))
        callbacks = (*callbacks_for(replace(task, val=val)), *callbacks)
        known = {} if task.cooccurrence is None else {"cooccurrence": task.cooccurrence}
        self.estimator.fit(self._features(task.train), task.train.labels, callbacks, **known)

    def _features(self, documents: Documents) -> csr_array:
        if self.features == "tfidf":
            return documents.features
        vectors = csr_array(documents.vectors)
        if self.features == "encoder":
            return vectors
        return hstack([documents.features, vectors], format="csr") * np.float32(0.5**0.5)
