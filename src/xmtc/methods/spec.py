"""A `ModelSpec` names a model class and its settings, and creates the method that runs them."""

import inspect
import pkgutil
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache, reduce
from importlib.resources import files
from importlib.util import find_spec
from operator import getitem
from typing import Any, Self

import yaml

from xmtc.errors import (
    SettingError,
    XmtcError,
    lacking_in_the_light_install,
    require,
    require_choice,
    require_switch,
)
from xmtc.methods.base import FEATURES, Adapter, Method
from xmtc.support.settings import Role, changed, read, setting


@dataclass(frozen=True)
class ModelSettings:
    """These are the keys of a model's config. `others` holds `_target_` and its keywords."""

    name: str = setting("", Role.RECORD)
    uses: tuple[str, ...] = setting((), Role.RECORD)
    ablations: tuple[str, ...] = setting((), Role.RECORD)
    search: Mapping[str, Any] = setting({}, needs="tune")
    label_rows: bool = setting(False, check=require_switch)
    others: Mapping[str, Any] = setting({})


@dataclass(frozen=True)
class ModelSpec:
    """A `ModelSpec` describes a model without importing it, which for a network takes seconds.

    Args:
        target: The dotted name of an `Estimator` class, of a `Network` class, or of a `Method`.
        settings: The keywords of that class. Any model may also have `label_rows`, and an
            estimator `features`.
        uses: Which of "trainer", "embeddings", "cooccurrence", "ngrams" and "encoder" its config
            lists.
        search: The space that tuning searches, by setting.
        model_class: The class itself, where it was given. It then need not be importable.
    """

    target: str
    settings: Mapping[str, Any]
    uses: tuple[str, ...] = ()
    search: Mapping[str, Any] = field(default_factory=dict)
    model_class: type | None = None

    @classmethod
    def from_config(cls, values: Mapping[str, Any]) -> Self:
        """Read a model's config, as Hydra composes it or as `config` returns it."""
        require("_target_" in values, "a model's config must name its class as _target_")
        config = read(ModelSettings, values, uses=["tune"])
        settings = dict(config.others)
        if config.label_rows:
            settings["label_rows"] = True
        return cls(
            settings.pop("_target_"), settings, tuple(config.uses or ()), config.search or {}
        )

    @classmethod
    def named(cls, name: str, job: Mapping[str, Any] | None = None) -> Self:
        """Read a model's config from conf/model without Hydra, and so without conf/tuned.

        A setting that refers to another key takes its value from `job`, or else that key's default.
        """
        require_choice("model", name, model_names())
        values = deepcopy(_read_model_config(name))
        job = _read_yaml("config") | dict(job or {})
        return cls.from_config({key: _resolved(value, job) for key, value in values.items()})

    @classmethod
    def of_class(cls, model_class: type, job: Mapping[str, Any] | None = None) -> Self:
        """Return the spec for a model class.

        A class that has a config in conf/model gets that config. Any other class keeps its own
        defaults, and gets the search space of its nearest base class that has a config.
        """
        # Where one config extends another of the same class, the shorter name is the plain one.
        names = sorted(model_names(), key=len, reverse=True)
        ours = {spec.target: spec for spec in (cls.named(name, job) for name in names)}
        configs = [
            next((spec for target, spec in ours.items() if _is_named(base, target)), None)
            for base in model_class.__mro__
        ]
        if configs[0]:
            return configs[0]
        target = f"{model_class.__module__}.{model_class.__qualname__}"
        search = next((spec.search for spec in configs if spec), {})
        return cls(target, {}, tuple(getattr(model_class, "uses", ())), search, model_class)

    @classmethod
    def of_member(cls, name: str, values: Any) -> Self:
        """Read an ensemble's member, which names a config as `model` or a class as `_target_`."""
        is_named = isinstance(values, Mapping) and values.keys() & {"model", "_target_"}
        require(is_named, f"write model.members.{name} as {{model: NAME, SETTING: VALUE, ...}}")
        if "_target_" in values:
            return cls.from_config(values)
        changes = {key: value for key, value in values.items() if key != "model"}
        return cls.named(values["model"]).changed(changes)

    @property
    def members(self) -> list["ModelSpec"]:
        """Return an ensemble's valid members. Creating the ensemble reports any invalid one."""
        members, found = self.settings.get("members"), []
        for name, values in members.items() if isinstance(members, Mapping) else ():
            with suppress(XmtcError):
                found.append(ModelSpec.of_member(name, values))
        return found

    def with_members(self) -> list["ModelSpec"]:
        """Return this model, followed by its members at any depth."""
        return [self, *(spec for member in self.members for spec in member.with_members())]

    def outside_classes(self) -> list[str]:
        """Return the classes that `create` would import, except those of conf/model."""
        ours = {_read_model_config(name)["_target_"] for name in model_names()}
        return [str(spec.target) for spec in self.with_members() if str(spec.target) not in ours]

    @property
    def needs(self) -> set[str]:
        """Return what `uses` lists, along with what the model's features and members need."""
        needs = set(self.uses).union(*(member.needs for member in self.members))
        return needs.union(FEATURES.get(str(self.settings.get("features")), ()))

    def config(self) -> dict[str, Any]:
        """Return the spec as a config that `from_config` can read, without its search space."""
        return {"_target_": self.target, "uses": list(self.uses), **self.settings}

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """Return the spec with other settings. A key with dots reaches into a nested setting."""
        return replace(self, settings=changed(self.settings, changes))

    def with_features(self, features: str) -> Self:
        """Return the spec with `features` set. "tfidf" adds no setting, so any model takes it."""
        require_choice("features", features, list(FEATURES))
        return self if features == "tfidf" else self.changed({"features": features})

    def create(self) -> Method:
        """Import the model's class, and return an untrained method for it."""
        # Importing an adapter registers it. `xmtc.deep` imports the networks' adapter itself.
        import xmtc.methods.estimator  # noqa: F401

        model_class = self.model_class or _import_class(self.target)
        if inspect.isclass(model_class):
            if issubclass(model_class, Method):
                return model_class(self.settings)
            if adapter := Adapter.find(model_class):
                return adapter(model_class, self.settings)
        kinds = "xmtc_baselines.Estimator or xmtc.deep.Network"
        raise SettingError(f"{self.target} must be a subclass of {kinds}")


def model_names() -> list[str]:
    """Return the names of the configs in conf/model."""
    entries = (entry.name for entry in (files("xmtc.conf") / "model").iterdir())
    return sorted(name.removesuffix(".yaml") for name in entries if name.endswith(".yaml"))


def _is_named(model_class: type, target: str) -> bool:
    """Tell whether `target` is a class's public name, without importing any other class."""
    package, _, name = target.rpartition(".")
    return model_class.__name__ == name and model_class.__module__.startswith(f"{package}.")


def _import_class(target: str) -> Any:
    if str(target).startswith("xmtc.deep."):
        require(find_spec("torch"), lacking_in_the_light_install("torch"))
    try:
        return pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        remedy = "install its package, or add its folder to PYTHONPATH"
        raise SettingError(f"cannot import {target} ({error}); {remedy}") from error


def _read_model_config(name: str) -> dict[str, Any]:
    """Merge a config with those that it extends. Files that depend on a dataset are left out."""
    values = dict(_read_yaml(f"model/{name}"))
    inherited: dict[str, Any] = {}
    for parent in values.pop("defaults", ()):
        if isinstance(parent, str) and parent != "_self_":
            inherited = _merged(inherited, _read_model_config(parent.removesuffix("@_here_")))
    return _merged(inherited, values)


def _merged(base: Any, changes: Any) -> Any:
    """Merge two values as Hydra does, which is key by key at any depth."""
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}


def _resolved(value: Any, job: Mapping[str, Any]) -> Any:
    """Replace a reference such as ${dataset.propensity.a} by its value in a job's config."""
    if isinstance(value, str) and value.startswith("${"):
        return reduce(getitem, value[2:-1].split("."), job)
    return value


@cache
def _read_yaml(name: str) -> dict[str, Any]:
    return yaml.safe_load((files("xmtc.conf") / f"{name}.yaml").read_text("utf-8"))
