"""The estimators of `xmtc_baselines` as methods."""

from pathlib import Path
from typing import Any, Self

from xmtc.data.documents import Documents
from xmtc.errors import SettingError
from xmtc.method import Method, Task
from xmtc_baselines import Estimator, Ranking
from xmtc_baselines.checks import InvalidSetting


class BaselineMethod(Method):
    model_class: type[Estimator]
    estimator: Estimator

    def check(self, task: Task) -> None:
        try:
            self.model_class(**self.settings)._check()
        except InvalidSetting as error:
            raise SettingError(f"model.{error}") from error

    def fit(self, task: Task) -> dict[str, Any]:
        self.estimator = self.model_class(**self.settings, seed=task.seed, threads=task.threads)
        known = {} if task.cooccurrence is None else {"cooccurrence": task.cooccurrence}
        self.estimator.fit(task.train.features, task.train.labels, task.callbacks, **known)
        return {}

    def rank(self, documents: Documents, k: int) -> Ranking:
        return self.estimator.rank(documents.features, k)

    def save(self, folder: Path) -> None:
        self.estimator.save(folder)

    def load(self, folder: Path) -> Self:
        self.estimator = self.model_class.load(folder)
        return self
