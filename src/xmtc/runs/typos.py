"""This module catches mistyped keys and ineffective overrides, and suggests what was meant."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from xmtc.errors import SettingError, XmtcError
from xmtc.methods.spec import model_names
from xmtc.runs.config import Config
from xmtc.runs.settings import DatasetSettings, JobSettings
from xmtc.support.settings import (
    dotted_keys,
    flatten,
    names_of,
    undeclared_keys,
    used_values,
    with_defaults,
)
from xmtc_baselines.checks import suggestion

logger = logging.getLogger(__name__)

# In `${oc.select:a.b}`, this finds `a.b`, and not the resolver's name before the colon.
_REFERENCE = re.compile(r"(?<=[{:])[\w.]++(?!:)")


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn Hydra's errors about overrides and configs into one line, with a suggestion."""
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        raise SettingError(_explain(error)) from error


def warn_of_unread_keys(config: Config, composed: DictConfig) -> None:
    """Warn of each key that Hydra accepted, with `+` or from a file, but that nothing reads."""
    try:
        stray = list(_stray_keys(config))
    except XmtcError:  # The job fails on an invalid setting, and says so itself.
        return
    if {"hydra", "model", "dataset", "tune", "trainer"}.intersection(
        config.settings.experiment or ()
    ):
        logger.warning(
            "the experiment's settings have no effect, unless its file's first line is "
            "# @package _global_"
        )
    references = _references(composed) if stray else set()
    for key, known in dict(stray).items():
        if not any(_refers_to(name, key) for name in references):
            hint = suggestion(key, known)
            logger.warning(f"nothing in this job reads the setting {key}{hint}")


def warn_of_tuned_overrides(config: Config) -> None:
    """Warn of each override that may be replaced by a search which the command did not ask for."""
    given = [
        override.partition("=")[0].lstrip("+") for override in HydraConfig.get().overrides.task
    ]
    values = dict(flatten(config.values))
    if "tune.trials" in given or not values.get("tune.trials"):
        return
    for key in given:
        space = key.replace("model.", "model.search.", 1)
        is_searched = any(_is_within(k, space) and v is not None for k, v in values.items())
        if key.startswith("model.") and is_searched:
            logger.warning(f"this job tunes {key}; to keep your value, add {space}=null")


def _explain(error: Exception) -> str:
    """Return a one-line message for an error of Hydra's or OmegaConf's."""
    message = " ".join(str(error).partition("Config search path")[0].split())
    if isinstance(error, MissingConfigException) and error.options and error.missing_cfg_file:
        group, _, choice = error.missing_cfg_file.rpartition("/")
        hint, options = suggestion(choice, error.options), ", ".join(error.options)
        return f"there is no {group} {choice}{hint or '.'} Available options: {options}"
    cause = error.__cause__
    typed = re.match(r"Could not override '([^']*)'", message)
    if typed and isinstance(cause, OmegaConfBaseException) and cause.parent_node is not None:
        values: Any = OmegaConf.to_container(cause.parent_node._get_root())
        hint = suggestion(typed[1], _keys(values)) or "."
        return f"there is no setting {typed[1]}{hint} To add a new key, write +{typed[1]}=VALUE"
    return message


def _keys(values: dict[str, Any]) -> list[str]:
    """Return every key that an override can name: the values, the groups, and `experiment`."""
    return dotted_keys(with_defaults(JobSettings, values))


def _stray_keys(config: Config) -> Iterator[tuple[str, list[str]]]:
    """Yield each key that the job does not read, with the keys that may have been meant."""
    settings, values = config.settings, config.values
    stray = [*undeclared_keys(JobSettings, values), *_added_in_vain(config)]
    if stray:
        declared = {key: value for key, value in values.items() if key in names_of(JobSettings)}
        known = [key for key in _keys(declared) if key not in stray]
        # A declared key is spelt correctly, even if this job does not use it.
        spelt_right = _keys({})
        yield from ((key, [] if key in spelt_right else known) for key in stray)
    for name, form in (settings.dataset.forms or {}).items():
        prefix = f"dataset.forms.{name}."
        known = [prefix + key for key in names_of(DatasetSettings)]
        yield from ((key, known) for key in undeclared_keys(DatasetSettings, form, prefix))
    names = ["networks", "baselines", *_model_choices()]
    for name in set(settings.resources or ()) - set(names):
        yield f"resources.{name}", [f"resources.{other}" for other in names]


def _added_in_vain(config: Config) -> Iterator[str]:
    """Yield the keys that `+` added to a group which this job does not read.

    The group's usual keys get no warning, since a sweep may mix models that read it with others.
    """
    used = used_values(JobSettings, config.values, config.uses)
    read = [entry.key for entry in used if not entry.key.startswith("experiment.")]
    for override in HydraConfig.get().overrides.task:
        added = re.match(r"\+{1,2}(\w+\.[\w.]+)=", override)
        if added and not any(_is_within(key, added[1]) for key in read):
            yield added[1]


def _model_choices() -> list[str]:
    """Return the names of our models, and of those in the folders that Hydra was given."""
    sources = HydraConfig.get().runtime.config_sources
    folders = [Path(source.path, "model") for source in sources if source.schema == "file"]
    return [*model_names(), *(path.stem for folder in folders for path in folder.glob("*.yaml"))]


def _references(composed: DictConfig) -> set[str]:
    """Return the keys that the config's interpolations name, as `${lr}` names `lr`."""
    values: Any = OmegaConf.to_container(composed)
    inner = (text for _, value in flatten(values) for text in re.findall(r"\$\{.*\}", str(value)))
    return {name.rstrip(".") for text in inner for name in _REFERENCE.findall(text)}


def _refers_to(reference: str, key: str) -> bool:
    """Tell whether a reference reaches a key. One that starts with a dot is relative."""
    if reference.startswith("."):
        return f".{reference.lstrip('.')}." in f".{key}."
    return _is_within(key, reference) or _is_within(reference, key)


def _is_within(key: str, group: str) -> bool:
    return key == group or key.startswith(f"{group}.")
