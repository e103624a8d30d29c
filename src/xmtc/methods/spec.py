"""From a model's name or `_target_` to the method that runs it."""

import inspect
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Any, Self

import yaml

from xmtc.errors import SettingError, require
from xmtc.methods.base import Method
from xmtc.methods.estimator import EstimatorMethod
from xmtc_baselines import Estimator

_KEYS_OF_THE_JOB = ("_target_", "name", "uses", "ablations", "search")


@dataclass(frozen=True)
class ModelSpec:
    """
    Args:
        target: The dotted name of an `Estimator` or a `Network` class, or of `Ensemble`.
        settings: Its keywords; and for an estimator, perhaps the `features` that it reads.
        uses: Which of trainer, embeddings, cooccurrence and encoder it reads.
    """

    target: str
    settings: Mapping[str, Any]
    uses: tuple[str, ...] = ()

    @classmethod
    def from_config(cls, values: Mapping[str, Any]) -> Self:
        require("_target_" in values, "a model's config must name its class as _target_")
        settings = {key: value for key, value in values.items() if key not in _KEYS_OF_THE_JOB}
        return cls(values["_target_"], settings, tuple(values.get("uses", ())))

    @classmethod
    def named(cls, name: str) -> Self:
        """As conf/model has it, without what depends on the dataset."""
        configs = files("xmtc.conf") / "model"
        names = sorted(c.name.removesuffix(".yaml") for c in configs.iterdir() if ".yaml" in c.name)
        require(name in names, f"there is no model {name!r}; choose from {', '.join(names)}")

        def read(name: str) -> dict[str, Any]:
            own = read_conf(f"model/{name}")
            inherited: dict[str, Any] = {}
            for parent in own.pop("defaults", ()):
                if isinstance(parent, str) and parent != "_self_":
                    inherited |= read(parent.removesuffix("@_here_"))
            return inherited | {k: v for k, v in own.items() if not str(v).startswith("${")}

        return cls.from_config(read(name))

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A key with dots reaches into a setting that is a mapping."""
        settings = self.settings
        for key, value in changes.items():
            settings = _changed(settings, key.split("."), value)
        return replace(self, settings=settings)

    def reading(self, features: str) -> Self:
        """TF-IDF needs no setting, so that it also suits the models that have no such choice."""
        return self if features == "tfidf" else self.changed({"features": features})

    def create(self) -> Method:
        try:
            model_class = pkgutil.resolve_name(self.target)
        except (ImportError, AttributeError, ValueError) as error:
            remedy = "install its package, or add its folder to PYTHONPATH"
            raise SettingError(f"cannot import {self.target} ({error}); {remedy}") from error
        kinds = f"{self.target} must be a subclass of xmtc_baselines.Estimator or xmtc.deep.Network"
        require(inspect.isclass(model_class), kinds)
        if issubclass(model_class, Estimator):
            return EstimatorMethod(model_class, self.settings)
        if issubclass(model_class, Method):
            return model_class(model_class, self.settings)

        # Only now, so that a CPU model never loads Lightning.
        from xmtc.deep import Network, Transformer
        from xmtc.deep.adapter import FineTuningMethod, NetworkMethod

        require(issubclass(model_class, Network), kinds)
        kind = FineTuningMethod if issubclass(model_class, Transformer) else NetworkMethod
        return kind(model_class, self.settings)


def read_conf(name: str) -> dict[str, Any]:
    """One file of conf/ as it stands, without Hydra."""
    return yaml.safe_load((files("xmtc.conf") / f"{name}.yaml").read_text("utf-8"))


def _changed(settings: Mapping[str, Any], path: list[str], value: Any) -> dict[str, Any]:
    key, *rest = path
    return {**settings, key: _changed(settings.get(key) or {}, rest, value) if rest else value}
