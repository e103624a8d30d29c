"""`JobSettings` declares every key of conf/config.yaml, which explains them and shows the defaults.

The settings of the data and of training are declared where they are read, and inherited here.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from xmtc.data.download import Downloader
from xmtc.data.settings import CorpusSettings, Files, Propensity, Reading, Splitting
from xmtc.errors import XmtcError, require, require_choice, require_share, require_switch
from xmtc.methods.base import FEATURES
from xmtc.methods.spec import ModelSettings, ModelSpec, model_names
from xmtc.metrics.naming import as_configs
from xmtc.support.settings import Role, setting, used_values, with_defaults
from xmtc.training.settings import TrainSettings, require_natural


@dataclass(frozen=True)
class DatasetSettings(Files, Reading, Splitting):
    """These settings describe a dataset: its files, where they come from and how they are read."""

    name: str = setting("", Role.RECORD)
    propensity: Propensity = setting(Propensity(), strict=True)
    folder: str | None = setting(None, by_content=True)
    subfolder: str | None = setting(None, by_content=True)
    builder: str | None = setting(None, by_content=True)
    forms: Mapping[str, Mapping[str, Any]] = setting({}, by_content=True)
    form: str | None = setting(None, by_content=True)
    downloads: Sequence[Mapping[str, Any]] = setting((), Role.PLACE)
    origin: str | None = setting(None, Role.PLACE)
    about: str | None = setting(None, Role.PLACE)
    terms: str | None = setting(None, Role.PLACE)
    published: Mapping[str, int] = setting({}, Role.PLACE)
    variant: str | None = setting(None, Role.PLACE)


@dataclass(frozen=True)
class AblationSettings:
    """An ablation has a name, and settings that replace the model's."""

    name: str = "none"
    settings: Mapping[str, Any] = setting({})


@dataclass(frozen=True)
class WandbSettings:
    """These settings say whether and where a job logs to Weights & Biases."""

    mode: str | None = None
    project: str = "xmtc"
    entity: str | None = None
    group: str | None = None
    tags: Sequence[str] = ()
    log_model: bool = False


@dataclass(frozen=True, kw_only=True)
class Places:
    """These settings say where a job keeps its files, whether it is forced, and where it logs.

    They have no checks, so they can be read even if another setting is invalid.
    """

    out: str = setting("outputs", Role.PLACE)
    export: str | None = setting(None, Role.PLACE)
    data_dir: str = setting(None, Role.PLACE)  # Composing a config fills in these two.
    cache_dir: str = setting(None, Role.PLACE)
    force: bool = setting(False, Role.PLACE)
    wandb: WandbSettings = setting(WandbSettings(), Role.PLACE)


def _require_cpu_method(key: str, value: Any) -> None:
    require_choice(key, value, model_names())
    is_plain = not ModelSpec.named(value).needs & {"trainer", "encoder"}
    kind = "a CPU method that needs no encoder, such as label_tree"
    require(is_plain, f"{key} must be {kind}, got {value!r}")


@dataclass(frozen=True, kw_only=True)
class JobSettings(Places, CorpusSettings, TrainSettings):
    """These are all the settings of one job."""

    model: ModelSettings = setting(ModelSettings(), Role.METHOD)
    ablation: AblationSettings = setting(AblationSettings(), Role.METHOD)
    paper: str = setting("none", Role.RECORD)
    features: str = setting("tfidf", Role.METHOD, partial(require_choice, choices=[*FEATURES]))
    dataset: DatasetSettings = setting(DatasetSettings(), Role.DATA)
    missing_labels: float = setting(0, Role.DATA, require_share)
    cooccurrence: str = setting("train", Role.METHOD, needs="cooccurrence", by_content=True)
    baseline: str | None = setting(None, Role.RECORD, _require_cpu_method)
    examples: int = setting(20, Role.RECORD, require_natural)
    keep_top: int = setting(100, Role.RECORD, require_natural)
    timed: bool = setting(False, Role.PLACE, require_switch)  # See `identity.run_name`.
    download: Downloader = setting(Downloader(), Role.PLACE, strict=True)
    resources: Mapping[str, Any] = setting({}, Role.PLACE)
    experiment: Mapping[str, Any] = setting({}, Role.PLACE)  # It holds values to refer to.


# These settings make a variant of any dataset. Each has its value for the dataset as it is.
DATA_VARIANTS = {
    used.key: used.value
    for used in used_values(JobSettings, {}, uses=())
    if used.role is Role.DATA and not used.key.startswith("dataset.")
}


def model_spec(values: Mapping[str, Any]) -> ModelSpec:
    """Return the model of a job's config, with its ablation and its features applied.

    What the ablation sets is not searched, since tuning would otherwise undo it.
    """
    spec, ablated = ModelSpec.from_config(values["model"]), values["ablation"].get("settings") or {}
    search = {key: space for key, space in spec.search.items() if key not in ablated}
    spec = replace(spec.changed(ablated), search=search)
    return spec.with_features(values.get("features", JobSettings.features))


def uses_of(values: Mapping[str, Any]) -> set[str]:
    """Return what a job uses, such as trainer, embeddings, encoder, tune or custom_metrics.

    A setting that `needs` one of these counts only if the job uses it. The config need not be
    valid.
    """
    values = with_defaults(JobSettings, values)
    uses = {"tune"} if isinstance(values["tune"], Mapping) and values["tune"]["trials"] else set()
    if isinstance(values["metrics"], Mapping) and as_configs(values["metrics"]["custom"]):
        uses.add("custom_metrics")
    with suppress(XmtcError):
        uses |= model_spec(values).needs
    return uses
