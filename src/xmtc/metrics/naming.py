"""This module reads `metrics.custom`, and builds the metrics that it names."""

import inspect
import pkgutil
import re
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from xmtc.errors import SettingError, require
from xmtc.metrics.custom import DocumentMetric
from xmtc.metrics.definition import Definition
from xmtc.metrics.guarded import Guarded
from xmtc.support.settings import require_known
from xmtc.support.sources import OUR_PACKAGES, hash_files, source_files

_BUILT_IN = ("P", "nDCG", "R", "PSP", "PSnDCG", "Coverage", "MicroF1", "MacroF1")
# A name is a part of config keys, of W&B's keys, and of the arguments of `xmtc report`.
_NAME = re.compile(r"[^\W\d_][\w-]{0,39}")


def by_name(metrics: Any) -> Mapping[str, Any]:
    """Return the `metrics` of the Python API as a mapping. A class gives its own name."""
    if metrics is None or isinstance(metrics, Mapping):
        return metrics or {}
    named: dict[str, Any] = {}
    for metric in metrics if isinstance(metrics, list | tuple) else [metrics]:
        is_text = isinstance(metric, str)
        require(not is_text, f"metrics takes your own classes or their instances, got {metric!r}")
        name = getattr(metric, "__name__", type(metric).__name__)
        require(name not in named, f"two metrics are called {name}; give a dictionary of names")
        named[name] = metric
    return named


def require_names(key: str, metrics: Any) -> None:
    """Refuse anything but a mapping whose keys can be the names of metrics."""
    example = f"+{key}.NAME._target_=MODULE.CLASS"
    is_named = isinstance(metrics, Mapping | None) and "_target_" not in (metrics or {})
    require(is_named, f"{key} must give each metric a name, as in {example}")
    for name in metrics or {}:
        rule = "start with a letter, and have at most 40 letters, digits, hyphens and underscores"
        is_plain = isinstance(name, str) and _NAME.fullmatch(name)
        require(is_plain, f"a metric cannot be called {name!r}: its name must {rule}")
        for ours in _BUILT_IN:
            is_other = name.lower() != ours.lower()
            require(is_other, f"a metric cannot be called {name}, since {ours} is built in")


def as_configs(metrics: Any) -> dict[str, Any]:
    """Write out each metric that is only a dotted name, and leave out those that are null."""
    given = metrics.items() if isinstance(metrics, Mapping) else ()
    return {n: {"_target_": m} if isinstance(m, str) else m for n, m in given if m is not None}


def build(metrics: Mapping[str, Any]) -> list[Guarded]:
    """Build each metric from its config, its class or its instance."""
    return [_build(name, metric) for name, metric in as_configs(metrics).items()]


def _build(name: str, metric: Any) -> Guarded:
    key, keywords, target, code = f"metrics.custom.{name}", {}, None, ""
    if isinstance(metric, Mapping):
        keywords = dict(metric)
        target = keywords.pop("_target_", None)
        hint = f"with keywords, write +{key}._target_=MODULE.CLASS"
        require(isinstance(target, str), f"{key} must name its class as _target_; {hint}")
        metric, code = _import(key, target), _source_hash(target)
    kind = metric if inspect.isclass(metric) else type(metric)
    target = target or getattr(metric, "__qualname__", kind.__qualname__)
    require(
        issubclass(kind, DocumentMetric),
        f"{key}: {target} must be a subclass of xmtc.metrics.DocumentMetric, which gives a value "
        "for each document. A function, a torchmetrics Metric or any score that is not a mean over "
        "documents is not supported",
    )
    if metric is kind:
        metric = _create(key, kind, keywords)
    else:
        require(not keywords, f"{key}: {target} is an instance, so it takes no keywords")
    for switch in ("higher_is_better", "in_percent"):
        value = getattr(metric, switch)
        require(isinstance(value, bool), f"{key}: {switch} must be True or False, got {value!r}")
    definition = Definition(
        target=target,
        settings=keywords,
        code=code,
        higher_is_better=metric.higher_is_better,
        in_percent=metric.in_percent,
    )
    return Guarded(name, metric, definition)


def _import(key: str, target: str) -> Any:
    try:
        return pkgutil.resolve_name(target)
    except Exception as error:  # Importing runs the user's module.
        is_absent = isinstance(error, ModuleNotFoundError) and target.startswith(str(error.name))
        remedy = "; install its package, or add its folder to PYTHONPATH" if is_absent else ""
        cause = f"{type(error).__name__}: {error}"
        raise SettingError(f"{key}: cannot import {target} ({cause}){remedy}") from error


def _source_hash(target: str) -> str:
    """Hash the user's files that a class needs. A new version of xmtc does not change it."""
    return hash_files(source_files([target.replace(":", ".")], without=OUR_PACKAGES))


def _create(key: str, kind: type, keywords: dict[str, Any]) -> DocumentMetric:
    parameters = inspect.signature(kind).parameters
    if not any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        require_known(keywords, list(parameters), f"{key}.")
    try:
        return kind(**deepcopy(keywords))
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise SettingError(f"{key}: cannot create {kind.__name__} ({cause})") from error
