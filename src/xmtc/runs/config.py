"""A `Config` turns a job's resolved config into the typed objects that the other packages take."""

import pkgutil
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from xmtc.data.cooccurrence import Cooccurrence
from xmtc.data.corpus import Corpus, load_corpus
from xmtc.data.dataset import Dataset, fetch_a_form
from xmtc.data.download import Download
from xmtc.data.features.word_vectors import Embeddings
from xmtc.data.settings import FILE_KEYS, CorpusSettings, Reading, Splitting, named_files
from xmtc.encoders.files import AUTO, Pretrained, require_transformers
from xmtc.errors import SettingError, Skipped, require_choice
from xmtc.methods.spec import ModelSpec
from xmtc.runs.settings import DatasetSettings, JobSettings, Places, model_spec, uses_of
from xmtc.support.settings import read
from xmtc.tagging.saved import require_replaceable
from xmtc.training.settings import TrainerSettings, TrainSettings


class Names(NamedTuple):
    """These are the names of the configs that a job chose."""

    model: str
    dataset: str
    ablation: str


@dataclass(frozen=True)
class Config:
    """A `Config` holds one job's settings. `values` is conf/config.yaml, composed and resolved.

    The values may be invalid, since a failed job is recorded too. `settings` checks them.
    """

    values: dict[str, Any]

    @cached_property
    def settings(self) -> JobSettings:
        """Return the values as typed settings, or raise a `SettingError` for an invalid one."""
        return read(JobSettings, self.values, self.uses)

    @cached_property
    def places(self) -> Places:
        """Return the folders and the W&B settings, even if other settings are invalid."""
        return read(Places, self.values)

    @cached_property
    def uses(self) -> set[str]:
        """Return what the job uses, as `uses_of` says."""
        return uses_of(self.values)

    @property
    def names(self) -> Names:
        return Names(*(str(self.values[group]["name"]) for group in Names._fields))

    @property
    def title(self) -> str:
        """Return the start of the run folder's name, such as `cnnkim-reuters-v1`."""
        return "-".join(re.sub(r"\W+", "_", name) for name in self.names if name != "none")

    @property
    def cache_dir(self) -> Path:
        return Path(self.places.cache_dir)

    @property
    def model(self) -> ModelSpec:
        """Return the model, with the job's ablation and features applied."""
        return model_spec(self.values)

    @property
    def trainer(self) -> TrainerSettings | None:
        """Return the Trainer's settings for a network, even if other settings are invalid."""
        return read(TrainerSettings, self.values["trainer"]) if "trainer" in self.uses else None

    @cached_property
    def pretrained(self) -> Pretrained | None:
        """Return the pretrained encoder's settings, or None if the job does not use one.

        With `encoder.name=auto`, this reads the dataset to make the choice that training will make.
        """
        if "encoder" not in self.uses:
            return None
        encoder = self.settings.encoder
        if encoder.name != AUTO:
            return encoder
        require_transformers()  # This fails at once, whereas the data may take minutes to read.
        return encoder.for_texts(self.load_corpus().train.texts)[0]

    @cached_property
    def embeddings(self) -> Embeddings | None:
        """Return the word vectors' settings, if the model uses any. Downloads go to `data_dir`."""
        if "embeddings" not in self.uses:
            return None
        embeddings = self.settings.embeddings
        folder = Path(self.places.data_dir, embeddings.name) if embeddings.url else Path()
        return replace(embeddings, folder=str(folder))

    @cached_property
    def cooccurrence(self) -> Cooccurrence | None:
        """Return the source of outside co-occurrence counts, or None if the job has none."""
        setting = str(self.settings.cooccurrence or "train")
        if setting == "train":
            return None
        return Cooccurrence(None if setting == "complete" else Path(setting).expanduser())

    @cached_property
    def dataset(self) -> Dataset:
        """Return the dataset with its files in place, after downloading them if need be."""
        return fetch_a_form(self.forms(), self.settings.download)

    def training(self, threads: int | None) -> TrainSettings:
        """Return the settings for `train`. `threads` is the share of cores that the job got."""
        settings = read(TrainSettings, self.values, {*self.uses, "trainer"} - {"embeddings"})
        embeddings = self.embeddings or settings.embeddings
        return replace(settings, embeddings=embeddings, threads=threads or settings.threads)

    def forms(self) -> list[Dataset]:
        """Return the dataset's published forms, or only the one that `dataset.form` names."""
        values, settings = self.values["dataset"], self.settings.dataset
        if settings.form is not None:
            require_choice("dataset.form", settings.form, [*settings.forms, "null"])
        given = {key: values[key] for key in FILE_KEYS if values.get(key) is not None}
        forms: list[tuple[str | None, Mapping[str, Any]]] = [*(settings.forms or {}).items()]
        return [
            self._form({**values, **form, **given}, name)
            for name, form in forms or [(None, {})]
            if settings.form in (None, name)
        ]

    def check(self) -> None:
        """Raise an error for any problem that can be found without downloading or reading data."""
        settings, (model, _, ablation) = self.settings, self.names
        if settings.export:
            require_replaceable(Path(settings.export))
        if ablation != "none" and ablation not in settings.model.ablations:
            raise Skipped(f"{model} has no ablation {ablation}")

    def fetch(self) -> None:
        """Download every missing input file, and raise an error if one cannot be found."""
        _ = self.dataset, self.cooccurrence, self.pretrained and self.pretrained.folder
        if self.embeddings:
            self.embeddings.fetch(self.settings.download)

    def load_corpus(self) -> Corpus:
        return load_corpus(self.dataset, self.cache_dir, read(CorpusSettings, self.values))

    def _form(self, values: Mapping[str, Any], name: str | None) -> Dataset:
        """Build the `Dataset` for the form called `name`, from that form's config values."""
        settings = read(DatasetSettings, values, prefix="dataset.")
        if settings.builder:
            folder = pkgutil.resolve_name(settings.builder)(self.cache_dir)
        else:
            default = Path(self.places.data_dir, settings.subfolder or self.names.dataset)
            folder = Path(settings.folder or default).expanduser()
        try:
            downloads = [Download(**download) for download in settings.downloads]
        except TypeError as error:
            raise SettingError(f"dataset.downloads: {error}") from error
        return Dataset(
            name=settings.name,
            folder=folder,
            files=named_files(values),
            reading=read(Reading, values),
            splitting=read(Splitting, values),
            form=name,
            variant=settings.variant,
            downloads=downloads,
            origin=settings.origin,
            published=settings.published,
            propensity=settings.propensity,
        )
