"""What a dataset's config says: which files, where from, and how to read and split them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from xmtc.data.download import Download, Downloader
from xmtc.data.formats.archives import file_on_disk
from xmtc.data.formats.blocks import Layout, ReadOptions
from xmtc.data.formats.tables.label_cells import CHOICES, SEPARATORS
from xmtc.errors import InputError, require, require_count, require_share
from xmtc.files import fingerprint, sha256

FILE_KEYS = (
    "train",
    "val",
    "test",
    "train_labels",
    "val_labels",
    "test_labels",
    "train_rows",
    "test_rows",
    "label_xml",
    "label_names",
)


@dataclass(frozen=True)
class Reading:
    """How a dataset's files are read. The keys are explained in conf/config.yaml."""

    format: str = "auto"
    sheet: str | None = None
    id_field: str | None = None
    text_fields: Sequence[str] | str = ()
    label_fields: Sequence[str] | str = ()
    label_separator: str = "auto"
    index_base: int | None = None

    def __post_init__(self) -> None:
        require(self.index_base in (None, 0, 1), "dataset.index_base must be 0, 1 or null")
        require(
            self._separator in CHOICES,
            f"dataset.label_separator must be one of {', '.join(CHOICES)}; "
            f"got {self.label_separator!r}",
        )

    @property
    def options(self) -> ReadOptions:
        """From a config, a name may arrive as a number, and a single one without a list."""

        def names(value: Any) -> list[str]:
            values = value if isinstance(value, list | tuple) else [value]
            return [str(name) for name in values if name is not None]

        id_field, sheet = (next(iter(names(name)), None) for name in (self.id_field, self.sheet))
        texts, labels = names(self.text_fields), names(self.label_fields)
        return ReadOptions(Layout(id_field, texts, labels, self._separator), sheet)

    @property
    def _separator(self) -> str:
        by_sign = {sign: name for name, sign in SEPARATORS.items()}
        return by_sign.get(str(self.label_separator), self.label_separator)


@dataclass(frozen=True)
class Splitting:
    """How a dataset's documents are divided. The keys are explained in conf/config.yaml."""

    split: int = 1
    test_last: int | None = None
    test_fraction: float = 0.2
    skip_untagged: bool = False

    def __post_init__(self) -> None:
        require_count("dataset.split", self.split)
        require_share("dataset.test_fraction", self.test_fraction)
        if self.test_last is not None:
            require_count("dataset.test_last", self.test_last)


@dataclass(frozen=True)
class Dataset:
    """One published form of a dataset.

    Args:
        folder: What relative paths start from, and where downloads go.
        files: Paths by their role in `FILE_KEYS`. They may lead into archives.
        form: The name of the form, for a dataset that has several.
        variant: How it differs from the data that the papers used, if it does.
        origin: Where to turn for files that cannot be downloaded.
        published: The counts that the data should have.
    """

    name: str
    folder: Path
    files: Mapping[str, str]
    reading: Reading = Reading()
    splitting: Splitting = Splitting()
    form: str | None = None
    variant: str | None = None
    downloads: Sequence[Download] = ()
    origin: str | None = None
    published: Mapping[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require("train" in self.files, f"dataset={self.name} needs a file: add dataset.train=FILE")
        for role, other in [
            ("val_labels", "val"),
            ("test_labels", "test"),
            ("train_rows", "test_rows"),
            ("test_rows", "train_rows"),
        ]:
            is_alone = role in self.files and other not in self.files
            require(not is_alone, f"dataset.{role} needs dataset.{other} too")

    @property
    def paths(self) -> dict[str, Path]:
        return {role: self.folder / Path(name).expanduser() for role, name in self.files.items()}

    @property
    def missing(self) -> list[Path]:
        return [path for path in self.paths.values() if file_on_disk(path) is None]

    def download_for(self, path: Path) -> Download | None:
        holders = (path, *path.parents)
        return next((d for d in self.downloads if self.folder / d.file in holders), None)

    def fetch(self, downloader: Downloader) -> "Dataset":
        """Download what is missing. The result also names an ARFF file's XML, if one lies by it."""
        for path in self.missing:
            if download := self.download_for(path):
                downloader.fetch(download, self.folder)
            elif path.is_dir():
                raise InputError(f"{path}: is a folder; name a file in it")
            elif self.origin:
                names = ", ".join(missing.name for missing in self.missing)
                raise InputError(f"{self.name}: put {names} in {self.folder}. {self.origin}")
            else:
                raise InputError(f"{path.absolute()}: no such file")
        xml = None if "label_xml" in self.files else _xml_beside(self.paths["train"])
        return (
            replace(self, files={**self.files, "label_xml": str(xml.absolute())}) if xml else self
        )

    def content_fingerprint(self, cache_dir: Path) -> str:
        """Stands for the files' content and the way of reading it, but not for their place."""
        contents: dict[str, Any] = {}
        for role, path in self.paths.items():
            file = file_on_disk(path) or path
            contents[role] = (sha256(file, cache_dir), path.relative_to(file).as_posix())
        return fingerprint(contents, asdict(self.reading))


def choose_form(forms: Sequence[Dataset]) -> Dataset:
    """The first form that is here; or else the first that can be downloaded."""
    return min(forms, key=lambda form: (bool(form.missing), not form.downloads))


def _xml_beside(arff: Path) -> Path | None:
    """Mulan keeps `name.xml` beside `name-train.arff`."""
    if ".arff" not in arff.name.lower():
        return None
    if (archive := file_on_disk(arff)) and archive != arff:
        return archive / "*.xml"
    candidates = sorted(arff.parent.glob("*.xml"))
    named = [xml for xml in candidates if arff.name.startswith(xml.stem)] or candidates
    return named[0] if len(named) == 1 else None
