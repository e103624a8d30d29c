"""A `Setup` is all that trains a model outside a job. A saved model's recipe can give one."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from xmtc.data import label_files
from xmtc.data.corpus import Corpus, load_corpus
from xmtc.data.dataset import Dataset
from xmtc.data.download import Downloader
from xmtc.data.features.word_vectors import Embeddings
from xmtc.data.formats.archives import file_on_disk
from xmtc.data.settings import (
    CorpusSettings,
    Files,
    Propensity,
    Reading,
    Splitting,
    named_files,
)
from xmtc.encoders.files import Pretrained
from xmtc.errors import SettingError, XmtcError, require
from xmtc.files import user_folder
from xmtc.methods.spec import ModelSettings, ModelSpec
from xmtc.metrics.scoring import KINDS
from xmtc.support.settings import (
    as_config,
    changed,
    dotted_keys,
    read,
    require_known,
    setting,
    undeclared_keys,
)
from xmtc.tagging.base import BaseTagger
from xmtc.tagging.recipe import Recipe
from xmtc.training.settings import TrainSettings
from xmtc.training.train import Trained, Workspace, train

logger = logging.getLogger(__name__)

Changes = Mapping[str, Any]  # The keys are those of conf/config.yaml, with dots.

# In a job, these choose a whole config.
_CHOICES = {"model", "dataset", "experiment", "ablation", "paper", "embeddings"}
_VAL_FRACTION = 0.2  # This share takes the place of a validation file that is not given again.
# These settings belong to the first training's own files or machine, and not to the model.
_AFRESH = {
    "dataset.name": "custom",
    "dataset.skip_untagged": True,
    "dataset.test_last": None,
    "dataset.folds": None,
    "dataset.fold": 1,
    "trainer.accelerator": "auto",
    "trainer.devices": 1,
    "trainer.num_nodes": 1,
    "tune.trials": 0,  # The settings that tuning found are kept instead.
}


@dataclass(frozen=True)
class DatasetKeys(Files, Reading, Splitting):
    """These are the settings of a dataset that consists of the user's own files."""

    name: str = "custom"
    propensity: Propensity = setting(Propensity(), strict=True)


@dataclass(frozen=True, kw_only=True)
class _RecipeKeys(CorpusSettings, TrainSettings):
    """These are the settings that a recipe has."""

    model: ModelSettings = setting(ModelSettings())
    dataset: DatasetKeys = setting(DatasetKeys())


@dataclass(frozen=True)
class Setup:
    """A `Setup` holds a dataset, a model, and the settings that prepare and train them."""

    dataset: Dataset
    preparing: CorpusSettings
    spec: ModelSpec
    training: TrainSettings
    cache_dir: Path

    @classmethod
    def of_recipe(cls, tagger: BaseTagger, changes: Changes, scratch: Path) -> Self:
        """Return the setup that trained a tagger, with changes that at least name the files.

        The tagger's own files of labels are unpacked into `scratch`, unless others replace them.
        """
        for group in _CHOICES & changes.keys():
            raise SettingError(f"a recipe cannot change {group}; train that with `xmtc run`")
        changes = {"model.features" if k == "features" else k: v for k, v in changes.items()}
        values = changed(_values_of(tagger.recipe), changes)
        require_known(
            list(undeclared_keys(_RecipeKeys, values)), dotted_keys(as_config(_RecipeKeys()))
        )
        spec = ModelSpec.from_config(values["model"])
        training = read(TrainSettings, values, {*spec.needs, "tune", "custom_metrics"})
        training = replace(training, embeddings=_found(training.embeddings))
        own, is_same = tagger.sentence_encoder, "encoder.name" not in changes
        if own and is_same and not _is_here(training.encoder):
            own.save(folder := scratch / "encoder")
            training = replace(training, encoder=replace(training.encoder, name=str(folder)))
        kept = label_files.unpack(tagger.label_files, scratch)
        if values["dataset"].keys() & label_files.ROLES:  # These texts would rule out any other.
            kept.pop("label_texts", None)
        if "dataset.label_texts" in changes:
            kept = {}
        mention_where(values["dataset"].get("where"))
        dataset = dataset_of(kept | values["dataset"], "dataset.encoding" not in changes)
        return cls(dataset, read(CorpusSettings, values), spec, training, user_folder("cache"))

    def corpus(self) -> Corpus:
        return load_corpus(self.dataset, self.cache_dir, self.preparing)

    def train(self, corpus: Corpus) -> Trained:
        with TemporaryDirectory() as scratch:
            workspace = Workspace(Path(scratch), Path(scratch, "trials"), self.cache_dir)
            return train(corpus, self.spec, self.training, workspace)


def dataset_of(values: Mapping[str, Any], inherits_encoding: bool) -> Dataset:
    """Return the dataset that these `dataset.*` settings describe, if its files are there."""
    dataset = Dataset(
        "custom",
        Path(),
        named_files(values),
        read(Reading, values),
        read(Splitting, values),
        propensity=read(DatasetKeys, values, prefix="dataset.").propensity,
        inherits_encoding=inherits_encoding and bool(values.get("encoding")),
    )
    return dataset.fetch(Downloader())


def mention_where(where: str | None) -> None:
    """Say that records are left out by a condition, which may come from the model's training."""
    if where:
        logger.info(f"Only the records with {where} are read; dataset.where=null reads all")


def _found(embeddings: Embeddings) -> Embeddings:
    """Find a file of word vectors, since a recipe does not say where it was downloaded to."""
    downloaded = replace(embeddings, folder=str(user_folder("data") / embeddings.name))
    if embeddings.path and file_on_disk(downloaded.file):
        return downloaded
    embeddings.fetch(Downloader())  # Without an address, this only reports a missing file.
    return embeddings


def _is_here(encoder: Pretrained) -> bool:
    """Tell whether the encoder's folder still exists, or whether the hub's cache has it."""
    with suppress(XmtcError):
        return bool(encoder.local_folder)
    return False


def _values_of(recipe: Recipe | None) -> dict[str, Any]:
    """Return a recipe's settings, as they apply to other files."""
    if not recipe:
        raise SettingError(
            "the model was saved by an older version of xmtc, which kept no recipe; train it "
            "once more with `xmtc run`, and the new model will have one"
        )
    config, tuned = recipe["config"], {f"model.{key}": v for key, v in recipe["tuned"].items()}
    require(
        "cooccurrence" not in config,
        "the model was trained with co-occurrence counts from outside its data, which its recipe "
        "does not hold; train it again with `xmtc run`",
    )
    if (config["metrics"]["monitor"] or "").partition("@")[0] in ("", *KINDS):
        config = changed(config, {"metrics.custom": {}})  # They had no say in the model.
    # A test set that was not drawn from the training files took no records away from them.
    dataset, parts = config["dataset"], recipe["data"].get("parts", ())
    has_own_test = "test" in parts or dataset["test_last"] or dataset.get("folds")
    shares: dict[str, float] = {"dataset.test_fraction": 0} if has_own_test else {}
    if "val" in parts and not config["val_fraction"]:
        shares["val_fraction"] = _VAL_FRACTION
    return changed(config, tuned | _AFRESH | shares)
