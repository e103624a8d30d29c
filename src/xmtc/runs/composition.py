"""This module has Hydra compose a job's config, and resolves it into a `Config`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from xmtc.files import user_folder
from xmtc.runs.config import Config
from xmtc.runs.overrides import quote_overrides, quoted
from xmtc.runs.settings import Places
from xmtc.runs.typos import plain_errors, warn_of_tuned_overrides, warn_of_unread_keys

CONFIG_MODULE = "xmtc.conf"
_RESOLVED = "xmtc_resolved"  # Under this name, Hydra gets a config that is in no file.


def compose(overrides: Sequence[str], config_dir: Path | None = None) -> Config:
    """Return the config of `xmtc run OVERRIDES`, for use outside of Hydra's own main function."""
    if config_dir:
        overrides = [*overrides, f"hydra.searchpath=[{quoted(f'file://{config_dir.absolute()}')}]"]
    return _compose("config", overrides)


def overridden(values: dict[str, Any], overrides: Sequence[str]) -> Config:
    """Return a config that has been resolved before, with these overrides of its values."""
    ConfigStore.instance().store(_RESOLVED, _escaped(values))
    return _compose(_RESOLVED, overrides)


def _compose(name: str, overrides: Sequence[str]) -> Config:
    with plain_errors(), hydra.initialize_config_module(CONFIG_MODULE, version_base="1.3"):
        composed = hydra.compose(name, quote_overrides(overrides), return_hydra_config=True)
        HydraConfig.instance().set_config(composed)
        keys = [str(key) for key in composed if key != "hydra"]
        return resolve(OmegaConf.masked_copy(composed, keys))


def resolve(composed: DictConfig) -> Config:
    """Resolve the current Hydra job's config, make its folders absolute, and warn of typos."""
    with plain_errors():
        values: Any = OmegaConf.to_container(composed, resolve=True, throw_on_missing=True)
    values["data_dir"] = _absolute(values["data_dir"] or user_folder("data"))
    values["cache_dir"] = _absolute(values["cache_dir"] or user_folder("cache"))
    values["out"] = _absolute(values["out"] or Places.out)
    values["export"] = values["export"] and _absolute(values["export"])
    if isinstance(values.get("trainer"), dict):
        values["trainer"].setdefault("max_epochs", None)  # `~trainer.max_epochs` lifts the limit.
    config = Config(values)
    warn_of_unread_keys(config, composed)
    warn_of_tuned_overrides(config)
    return config


def _absolute(folder: Any) -> str:
    return str(Path(str(folder)).expanduser().absolute())


def _escaped(value: Any) -> Any:
    """Escape each `${` in the strings of a value, which OmegaConf would take for a reference."""
    if isinstance(value, dict):
        return {key: _escaped(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_escaped, value))
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value
