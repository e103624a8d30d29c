"""From a config's `_target_` to the method that runs it."""

import inspect
import pkgutil
from collections.abc import Mapping
from typing import Any

from xmtc.baseline import BaselineMethod
from xmtc.errors import SettingError, require
from xmtc.method import Method
from xmtc_baselines import Estimator


def create_method(target: str, settings: Mapping[str, Any]) -> Method:
    """`target` is the dotted name of an `Estimator` or a `Network` class."""
    try:
        model_class = pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        remedy = "install its package, or add its folder to PYTHONPATH"
        raise SettingError(f"cannot import the model {target} ({error}); {remedy}") from error
    wrong_kind = f"{target} must be a subclass of xmtc_baselines.Estimator or xmtc.deep.Network"
    require(inspect.isclass(model_class), wrong_kind)
    if issubclass(model_class, Estimator):
        return BaselineMethod(model_class, settings)

    from xmtc.deep.method import DeepMethod  # only now, so that a CPU model never loads Lightning
    from xmtc.deep.network import Network

    require(issubclass(model_class, Network), wrong_kind)
    return DeepMethod(model_class, settings)
