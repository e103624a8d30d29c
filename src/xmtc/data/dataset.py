"""A `Dataset` says which files hold the data, where they come from, and how they are read."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from xmtc.data.download import Download, Downloader
from xmtc.data.formats.archives import file_on_disk
from xmtc.data.formats.source import Source
from xmtc.data.settings import Propensity, Reading, Splitting
from xmtc.errors import InputError, require
from xmtc.files import fingerprint, sha256


@dataclass(frozen=True)
class Dataset:
    """A `Dataset` describes the files of one published form of a dataset, or the user's own.

    Args:
        folder: The folder that relative paths start from, and that downloads go to.
        files: The paths by their role, such as "train". They may lead into archives.
        form: The name of the form, for a dataset that has several.
        variant: How it differs from the data that the papers used, if it does.
        origin: A note that tells the user where to get the files that cannot be downloaded.
        published: The counts that the data should have.
    """

    name: str
    folder: Path
    files: Mapping[str, str]
    reading: Reading = field(default_factory=Reading)
    splitting: Splitting = field(default_factory=Splitting)
    form: str | None = None
    variant: str | None = None
    downloads: Sequence[Download] = ()
    origin: str | None = None
    published: Mapping[str, int] = field(default_factory=dict)
    propensity: Propensity = field(default_factory=Propensity)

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
        """Return the paths for which neither a file nor an archive is on disk."""
        return [path for path in self.paths.values() if file_on_disk(path) is None]

    def source(self, role: str) -> Source:
        """Open the file that has this role for reading."""
        return Source(self.paths[role], encoding=self.reading.encoding)

    def download_for(self, path: Path) -> Download | None:
        """Return the download that provides `path`, or the archive around it, if there is one."""
        holders = (path, *path.parents)
        return next((d for d in self.downloads if self.folder / d.file in holders), None)

    def fetch(self, downloader: Downloader) -> "Dataset":
        """Download the missing files, and return the dataset.

        If the training file is ARFF, the returned dataset also names the XML file of its labels.
        """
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
        """Hash the files' content and the settings that read them, but not their paths.

        The report compares only runs with the same hash, also across versions of xmtc. So
        `encoding`, which older runs did not have, is hashed only if it is set.
        """
        contents = {role: identify(path, cache_dir) for role, path in self.paths.items()}
        reading = asdict(self.reading)
        if reading["encoding"] is None:
            del reading["encoding"]
        return fingerprint(contents, reading)


def identify(path: Path, cache_dir: Path) -> tuple[str, str]:
    """Return the SHA-256 of the file at `path`, and the member's path if that is an archive.

    For a plain file, the second value is ".".
    """
    file = file_on_disk(path) or path
    return sha256(file, cache_dir), path.relative_to(file).as_posix()


def choose_form(forms: Sequence[Dataset]) -> Dataset:
    """Return the first form whose files are present, or else the first that has a download."""
    return min(forms, key=lambda form: (bool(form.missing), not form.downloads))


def _xml_beside(arff: Path) -> Path | None:
    """Find the list of labels that Mulan keeps as `name.xml` beside `name-train.arff`."""
    if ".arff" not in arff.name.lower():
        return None
    if (archive := file_on_disk(arff)) and archive != arff:
        return archive / "*.xml"
    candidates = sorted(arff.parent.glob("*.xml"))
    named = [xml for xml in candidates if arff.name.startswith(xml.stem)] or candidates
    return named[0] if len(named) == 1 else None
