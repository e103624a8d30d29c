"""A `Dataset` says which files hold the data, where they come from, and how they are read."""

import logging
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from xmtc.data.cache.unpacked import unpacked_copies
from xmtc.data.download import Download, Downloader, DownloadError, download_lock
from xmtc.data.formats import arff
from xmtc.data.formats.archives import can_be_opened, file_on_disk
from xmtc.data.formats.decoding import is_plainly_unicode
from xmtc.data.formats.documents import visible_files
from xmtc.data.formats.source import Source
from xmtc.data.settings import PARTS, Propensity, Reading, Splitting
from xmtc.errors import InputError, require
from xmtc.files import fingerprint, sha256

logger = logging.getLogger(__name__)

FILTER_NAMES = ("filter_labels_test.txt", "tst_filter_labels.txt")  # `filter=auto` looks for these.


@dataclass(frozen=True)
class Dataset:
    """A `Dataset` describes the files of one published form of a dataset, or the user's own.

    Args:
        folder: The folder that relative paths start from, and that downloads go to.
        files: The paths by their role, such as "train". They may lead into archives. Documents and
            their labels may be in several files, and documents in folders.
        form: The name of the form, for a dataset that has several.
        variant: How it differs from the data that the papers used, if it does.
        origin: A note that tells the user where to get the files that cannot be downloaded.
        published: The counts that the data should have, and under "filtered" whether the published
            scores need a filter.
        cache_dir: The folder in which to keep the files that are unpacked from a compressed tar.
        held_out: The hashes of training documents that are to be the test set, in place of any.
        inherits_encoding: True if the encoding was named for earlier files, and not for these. It
            then does not hold for a file that is plainly in Unicode.
    """

    name: str
    folder: Path
    files: Mapping[str, str | Sequence[str]]
    reading: Reading = field(default_factory=Reading)
    splitting: Splitting = field(default_factory=Splitting)
    form: str | None = None
    variant: str | None = None
    downloads: Sequence[Download] = ()
    origin: str | None = None
    published: Mapping[str, int] = field(default_factory=dict)
    propensity: Propensity = field(default_factory=Propensity)
    cache_dir: Path | None = None
    held_out: Set[int] = frozenset()
    inherits_encoding: bool = False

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
        for other in ("label_names", "label_set"):
            require(
                not {"label_texts", other} <= self.files.keys(),
                f"dataset.label_texts lists and names the labels, so leave out dataset.{other}",
            )
        for role, paths in self.paths.items():
            require(paths, f"dataset.{role} is an empty list; name a file")
            part = role.removesuffix("_labels")
            n_wanted = len(self.paths[part]) if part in PARTS else 1
            problem = f"dataset.{role} names {len(paths)} files"
            reason = f"one for each in dataset.{part}" if part in PARTS else "one"
            require(len(paths) == n_wanted, f"{problem}, but takes {reason}")
        require(
            not (self.reading.merge_rows and "train_rows" in self.files),
            "dataset.train_rows counts rows as they stand, so dataset.merge_rows cannot be true",
        )

    @property
    def is_split_by_position(self) -> bool:
        """Tell whether the test documents are certain rows of the training files."""
        by_position = self.splitting.test_last or "test_rows" in self.files
        return bool(by_position) and "test" not in self.files

    @cached_property
    def paths(self) -> dict[str, list[Path]]:
        """Return each role's paths. A filter that is yet to be found has none."""
        named = {role: f for role, f in self.files.items() if (role, f) != ("filter", "auto")}
        lists = {role: [f] if isinstance(f, str) else f for role, f in named.items()}
        return {
            role: [self.folder / Path(name).expanduser() for name in lists[role]] for role in lists
        }

    @property
    def missing(self) -> list[Path]:
        """Return the paths for which no file, archive or folder of documents is on disk."""
        return [
            path
            for role, paths in self.paths.items()
            for path in paths
            if file_on_disk(path) is None and not (role in PARTS and path.is_dir())
        ]

    @property
    def can_be_downloaded(self) -> bool:
        """Tell whether files are missing, and all of them have a download."""
        return bool(self.missing) and all(map(self.download_for, self.missing))

    @property
    def declares_features(self) -> bool:
        """Tell whether the description shows that the files hold features, and no text."""
        return "features" in self.published or self.reading.format in ("sparse", "arff", "npz")

    def sources(self, role: str) -> list[Source]:
        """Open the files that have this role for reading. There may be none."""
        return [self.open(path) for path in self.paths.get(role, ())]

    def open(self, path: Path) -> Source:
        """Open a file for reading, in the dataset's encoding."""
        source = Source(self._unpacked.get(path, path), str(path), encoding=self.reading.encoding)
        may_differ = self.inherits_encoding and not source.path.is_dir()
        return (
            replace(source, encoding=None)
            if may_differ and is_plainly_unicode(source.start)
            else source
        )

    def source(self, role: str) -> Source:
        """Open the one file that has this role for reading."""
        [source] = self.sources(role)
        return source

    @cached_property
    def _unpacked(self) -> dict[Path, Path]:
        paths = chain(*self.paths.values())
        return unpacked_copies(paths, self.cache_dir) if self.cache_dir else {}

    def download_for(self, path: Path) -> Download | None:
        """Return the download that provides `path`, or the archive around it, if there is one."""
        holders = (path, *path.parents)
        return next((d for d in self.downloads if self.folder / d.file in holders), None)

    def fetch(self, downloader: Downloader) -> "Dataset":
        """Download the missing files, and return the dataset.

        If the training file is ARFF, the returned dataset also names the XML file of its labels.
        In place of the filter "auto", it names the file that was found, if any. Cross-validation
        leaves a test file unused, and so has none of that file's filter.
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
        xml = None if "label_xml" in self.files else _xml_beside(self.paths["train"][0])
        if xml and arff.is_unrelated(Source(xml), self.sources("train")[0]):
            xml = None
        found = self._with_filter() if self.files.get("filter") == "auto" else self
        if self.splitting.folds and "test" in self.files:
            found = found.with_file("filter", None)
        return found.with_file("label_xml", str(xml.absolute())) if xml else found

    def with_file(self, role: str, name: str | None) -> "Dataset":
        """Return the dataset with another file in this role, or with none."""
        files = {**self.files, role: name}
        return replace(self, files={role: f for role, f in files.items() if f is not None})

    def _with_filter(self) -> "Dataset":
        """Look for a filter of a usual name beside the test file, and then beside its archive."""
        require("test" in self.files, "dataset.filter=auto looks beside dataset.test; give that")
        test = self.paths["test"][0]
        folders = dict.fromkeys([test.parent, (file_on_disk(test) or test).parent])
        paths = (folder / name for folder in folders for name in FILTER_NAMES)
        if found := next(filter(can_be_opened, paths), None):
            is_inside = found.is_relative_to(self.folder)
            name = found.relative_to(self.folder) if is_inside else found
            return self.with_file("filter", str(name))
        # For a published dataset, the corpus warns if the published scores need one.
        absent = f"there is no {' or '.join(FILTER_NAMES)} beside {test}"
        require(self.published, f"{absent}; name the file with dataset.filter")
        return self.with_file("filter", None)

    def content_fingerprint(self, cache_dir: Path) -> str:
        """Hash the files' content and the settings that read them, but not their paths.

        The report compares only runs with the same hash, also across versions of xmtc. So a single
        file is hashed as itself, and not as a list of one.
        """
        lists = {
            role: [identify(p, cache_dir) for p in paths] for role, paths in self.paths.items()
        }
        contents = {role: each[0] if len(each) == 1 else each for role, each in lists.items()}
        return fingerprint(contents, self.reading.identity)


def identify(path: Path, cache_dir: Path) -> tuple[str, str]:
    """Return the SHA-256 of the file at `path`, and the member's path if that is an archive.

    For a plain file, the second value is ".". A folder gets a hash of its files and their names.
    """
    if path.is_dir():
        return fingerprint({n: sha256(path / n, cache_dir) for n in visible_files(path)}), "."
    file = file_on_disk(path) or path
    return sha256(file, cache_dir), path.relative_to(file).as_posix()


def choose_form(forms: Sequence[Dataset]) -> Dataset:
    """Return the first form whose files are present, or else the first that has a download.

    A filter fits every form, so one that is missing is no reason to download another.
    """
    return min(forms, key=lambda f: (bool(f.with_file("filter", None).missing), not f.downloads))


def fetch_a_form(forms: Sequence[Dataset], downloader: Downloader) -> Dataset:
    """Return one of a dataset's forms with its files in place, downloading them if need be.

    If the chosen form cannot be downloaded, the next one that can takes its place. Later jobs then
    find its files, and read it too. So features never take the place of text, even for a model
    that could do with them, since the next model may not.
    """
    form = choose_form(forms)
    if len(forms) == 1 or not form.can_be_downloaded:
        return form.fetch(downloader)
    # The choice is made again under a lock, so that parallel jobs end up with the same form.
    with download_lock(form.folder / "forms", form.name):
        form = choose_form(forms)
        others = [other for other in forms if other is not form and other.can_be_downloaded]
        return _fetch_or_replace(form, others, downloader)


def _fetch_or_replace(form: Dataset, others: Sequence[Dataset], downloader: Downloader) -> Dataset:
    alike = [other for other in others if other.declares_features == form.declares_features]
    problems: list[str] = []
    for candidate in (form, *alike):
        if problems:
            logger.warning(f"{problems[-1]}. Trying the form {candidate.form} of {form.name}")
        try:
            return candidate.fetch(downloader)
        except DownloadError as error:
            problems.append(str(error))
    content = "text" if form.declares_features else "features and no text"
    problems += [
        f"dataset.form={other.form} downloads a form that has {content}"
        for other in others
        if other not in alike
    ]
    raise DownloadError(". Also, ".join(problems))


def _xml_beside(path: Path) -> Path | None:
    """Find the list of labels that Mulan keeps as `name.xml` beside `name-train.arff`."""
    if ".arff" not in path.name.lower():
        return None
    if (archive := file_on_disk(path)) and archive != path:
        return archive / "*.xml"
    candidates = sorted(path.parent.glob("*.xml"))
    named = [xml for xml in candidates if path.name.startswith(xml.stem)] or candidates
    return named[0] if len(named) == 1 else None
