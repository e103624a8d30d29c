"""This module derives the config of a job's baseline, the plain model that it is compared with."""

from typing import Any

from xmtc.methods.spec import ModelSpec
from xmtc.runs.config import Config
from xmtc.runs.settings import DATA_VARIANTS, AblationSettings, JobSettings, Places
from xmtc.support.settings import Role, as_config, names_of, used_values

# The baseline shares these settings with its job, and has the default of every other. They choose
# the documents, the way of scoring, and the use of the machine.
_SHARED = (
    *("dataset", "val_fraction", *DATA_VARIANTS),
    *("seed", "refit", "calibrate", "metrics", "keep_top"),
    *("threads", "memory_gb", "checkpoint_minutes", "download", *names_of(Places)),
)


def baseline_config(config: Config) -> Config | None:
    """Return the config of a job that trains this job's baseline, or None if it has none."""
    if not (name := config.settings.baseline):
        return None
    shared = {key: value for key, value in config.values.items() if key in _SHARED}
    model = ModelSpec.named(name, shared).config() | {"name": name}
    return Config(shared | {"model": model, "ablation": as_config(AblationSettings())})


def is_same_training(first: Config, second: Config) -> bool:
    """Tell whether two jobs would train the same model on the same data."""
    return _shaping_values(first) == _shaping_values(second)


def _shaping_values(config: Config) -> dict[str, Any]:
    values = used_values(JobSettings, config.values, config.uses)
    return {used.key: used.value for used in values if used.role not in (Role.RECORD, Role.PLACE)}
