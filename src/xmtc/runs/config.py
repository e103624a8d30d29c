"""From the resolved config to the plain, typed arguments that the rest of the package takes."""

import pkgutil
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_module
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from xmtc.data.cooccurrence import Cooccurrence
from xmtc.data.corpus import Corpus, load_corpus
from xmtc.data.dataset import FILE_KEYS, Dataset, Reading, Splitting, choose_form
from xmtc.data.download import Download, Downloader
from xmtc.data.features.word_vectors import Embeddings
from xmtc.encoders.files import Pretrained
from xmtc.errors import SettingError, Skipped, require, require_count, require_share
from xmtc.files import user_folder
from xmtc.methods.estimator import check_features
from xmtc.methods.spec import ModelSpec
from xmtc.tagging.saved import require_replaceable

CONFIG_MODULE = "xmtc.conf"


@dataclass(frozen=True)
class Config:
    """One job's settings. `values` is conf/config.yaml, composed and resolved."""

    values: dict[str, Any]

    @classmethod
    def from_hydra(cls, config: DictConfig) -> "Config":
        values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        values["data_dir"] = _folder(values["data_dir"], user_folder("data"))
        values["cache_dir"] = _folder(values["cache_dir"], user_folder("cache"))
        values["out"] = _folder(values["out"], "outputs")
        values["export"] = values["export"] and _folder(values["export"], "")
        return cls(values)

    @classmethod
    def compose(cls, *overrides: str) -> "Config":
        """The config of `xmtc run OVERRIDES`, for use outside of Hydra's own main."""
        with plain_errors(), initialize_config_module(CONFIG_MODULE, version_base="1.3"):
            config = compose("config", list(overrides), return_hydra_config=True)
            HydraConfig.instance().set_config(config)
            own_keys = [str(key) for key in config if key != "hydra"]
            return cls.from_hydra(OmegaConf.masked_copy(config, own_keys))

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    @property
    def names(self) -> dict[str, str]:
        return {group: str(self[group]["name"]) for group in ("model", "dataset", "ablation")}

    @property
    def title(self) -> str:
        """Such as `cnnkim-reuters-v1`."""
        return "-".join(re.sub(r"\W+", "_", name) for name in self.names.values() if name != "none")

    @property
    def memory(self) -> int | None:
        """In bytes, if it is set."""
        return self["memory_gb"] and int(self["memory_gb"] * 2**30)

    @property
    def n_nodes(self) -> int:
        count = self.trainer["num_nodes"] if self.trainer else 1
        require_count("trainer.num_nodes", count)
        return count

    @property
    def cache_dir(self) -> Path:
        return Path(self["cache_dir"])

    @property
    def model(self) -> ModelSpec:
        """With the ablation applied."""
        model = ModelSpec.from_config(self["model"]).changed(self["ablation"]["settings"])
        return model.reading(self["features"])

    @cached_property
    def pretrained(self) -> Pretrained | None:
        if "encoder" not in self["model"]["uses"] and self["features"] == "tfidf":
            return None
        return _build(Pretrained, "encoder", self["encoder"])

    @property
    def trainer(self) -> dict[str, Any] | None:
        return self["trainer"] if "trainer" in self["model"]["uses"] else None

    @cached_property
    def embeddings(self) -> Embeddings | None:
        if "embeddings" not in self["model"]["uses"]:
            return None
        values = dict(self["embeddings"])
        name = values.pop("name")
        folder = Path(self["data_dir"], name) if values.get("url") else Path()
        return _build(Embeddings, "embeddings", values | {"folder": str(folder)})

    @cached_property
    def cooccurrence(self) -> Cooccurrence | None:
        """None where the model is told nothing beyond the labels that it trains on."""
        setting = str(self["cooccurrence"] or "train")
        if setting == "train" or "cooccurrence" not in self["model"]["uses"]:
            return None
        return Cooccurrence(None if setting == "complete" else Path(setting).expanduser())

    @cached_property
    def dataset(self) -> Dataset:
        """The dataset with its files in place. Asking for it may download them."""
        return choose_form(self.forms()).fetch(self._downloader)

    def forms(self) -> list[Dataset]:
        """The dataset's published forms, or just the one that was asked for."""
        values = self["dataset"]
        forms, asked = values["forms"] or {None: {}}, values["form"]
        choices = ", ".join(values["forms"]) or "null"
        require(asked is None or asked in forms, f"dataset.form must be one of: {choices}")
        given = {key: values[key] for key in FILE_KEYS if values[key] is not None}
        return [
            self._form(values | form | given, name)
            for name, form in forms.items()
            if asked in (None, name)
        ]

    def check(self) -> None:
        """Refuse what is wrong or impossible whatever the data, before anything is downloaded."""
        require_count("seed", self["seed"], at_least=0)
        require_share("missing_labels", self["missing_labels"])
        if self["threads"] is not None:
            require_count("threads", self["threads"])
        size = self["memory_gb"]
        is_size = size is None or (isinstance(size, int | float) and size > 0)
        require(is_size, f"memory_gb must be a number above 0 or null, got {size!r}")
        require_count("tune.trials", self["tune"]["trials"], at_least=0)
        require_count("examples", self["examples"], at_least=0)
        for key in ("refit", "calibrate"):
            require(isinstance(self[key], bool), f"{key} must be true or false")
        check_features(self["features"])
        if self["export"]:
            require_replaceable(Path(self["export"]))
        model, _, ablation = self.names.values()
        if ablation != "none" and ablation not in self["model"]["ablations"]:
            raise Skipped(f"{model} has no ablation {ablation}")

    def fetch(self) -> None:
        """Put every input file in place."""
        _ = self.dataset, self.cooccurrence, self.pretrained and self.pretrained.folder
        if self.embeddings:
            self.embeddings.fetch(self._downloader)

    def load_corpus(self) -> Corpus:
        shares = {key: self[key] for key in ("val_fraction", "label_fraction")}
        return load_corpus(self.dataset, self.cache_dir, **shares, **self["vocabulary"])

    @property
    def _downloader(self) -> Downloader:
        return _build(Downloader, "download", self["download"])

    def _form(self, values: Mapping[str, Any], name: str | None) -> Dataset:
        if values["builder"]:
            folder = pkgutil.resolve_name(values["builder"])(self.cache_dir)
        else:
            folder = Path(values["folder"] or Path(self["data_dir"], values["name"])).expanduser()
        reading, splitting = (
            kind(**{field.name: values[field.name] for field in fields(kind)})
            for kind in (Reading, Splitting)
        )
        return Dataset(
            name=values["name"],
            folder=folder,
            files={key: str(values[key]) for key in FILE_KEYS if values[key] is not None},
            reading=reading,  # type: ignore[arg-type]
            splitting=splitting,  # type: ignore[arg-type]
            form=name,
            variant=values["variant"],
            downloads=[_build(Download, "dataset.downloads", d) for d in values["downloads"]],
            origin=values["origin"],
            published=values["published"],
        )


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn Hydra's complaints about overrides and configs into one line."""
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        message = str(error).partition("Config search path")[0]
        raise SettingError(" ".join(message.split())) from error


def _folder(setting: Any, default: str | Path) -> str:
    return str(Path(str(setting or default)).expanduser().absolute())


def _build(kind: type, key: str, values: Mapping[str, Any]) -> Any:
    try:
        return kind(**values)
    except TypeError as error:
        raise SettingError(f"{key}: {error}") from error
