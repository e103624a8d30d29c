"""This module parses a dataset's files once, and keeps the result on disk before any split.

Text is stored both as it was written and as ids into the list of all its words. So another split
or another vocabulary does not need to read the files again.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import count
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.cache.store import Store
from xmtc.data.dataset import Dataset
from xmtc.data.features.featuriser import FeatureSpace
from xmtc.data.features.tokens import tokenise
from xmtc.data.formats import arff, label_file
from xmtc.data.formats.blocks import Block, Contents, Layout, ReadOptions
from xmtc.data.formats.readers import READERS, TABLES, choose_format
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables.records import choose_separator
from xmtc.data.ragged import Ragged
from xmtc.data.texts import Texts
from xmtc.errors import InputError
from xmtc.files import read_json, write_json
from xmtc.support.progress import progress_bar


@dataclass
class FileFacts:
    """A `FileFacts` records what was found while reading one file.

    Attributes:
        name: The file's name, without its folder.
        format: The format in which it was read.
        is_text: True if it holds texts, and false if it holds features.
        may_count_from_one: True if its format lets feature indices start at either 0 or 1.
        declared_features: The number of features that the file declares, if it does.
        n_rows: The number of documents.
        has_index_zero: True if any document has a feature with the index 0.
        last_index: The highest feature index, or -1 if there is none.
        warnings: The warnings about this file and its file of labels.
    """

    name: str
    format: str
    is_text: bool
    may_count_from_one: bool
    declared_features: int | None
    n_rows: int = 0
    has_index_zero: bool = False
    last_index: int = -1
    warnings: list[str] = field(default_factory=list)


class ParsedFiles:
    """`ParsedFiles` reads back what `parse_files` wrote.

    Its rows are those of the training file, followed by those of any validation and test file.
    """

    def __init__(self, folder: Path) -> None:
        self.store = Store(folder)
        meta = read_json(folder / "parsed.json")
        self.files = {role: FileFacts(**facts) for role, facts in meta["files"].items()}
        self.layout = Layout(**meta["layout"])
        self.label_names: list[str] = meta["label_names"]
        self.n_declared_labels: int = meta["n_declared_labels"]
        space = meta["feature_space"]
        self.feature_space = FeatureSpace(**space) if space else None
        self.labels = self.store.read_rows("labels")
        # Each document has a hash. Texts that differ only in case and spacing get the same one.
        self.digests = self.store.read("digests", np.uint64)

    def rows(self, role: str) -> np.ndarray:
        """Return the row numbers of the "train", "val" or "test" file. A missing one has none."""
        roles = np.repeat(list(self.files), [facts.n_rows for facts in self.files.values()])
        return np.flatnonzero(roles == role)

    @cached_property
    def texts(self) -> Texts:
        utf8 = self.store.read_rows("texts", np.uint8)
        return Texts(utf8, np.arange(len(utf8)), read_json(self.store.folder / "texts.json"))

    def words(self) -> list[str]:
        """Return every distinct word of the dataset, in the order of first occurrence."""
        return read_json(self.store.folder / "words.json")

    def tokens(self) -> Ragged:
        """Return each document's words, as indices into `words()`."""
        return self.store.read_rows("tokens")

    def features(self) -> csr_array:
        """Return the feature matrix, before any shift of indices that start at 1."""
        last_index = max(facts.last_index for facts in self.files.values())
        return self.store.read_matrix("features", last_index + 2)


def parse_files(dataset: Dataset, folder: Path) -> None:
    """Read a dataset's files, and write their documents and labels to the new `folder`."""
    folder.mkdir()
    sources = {role: dataset.source(role) for role in dataset.files}
    xml = sources.get("label_xml")
    reading = dataset.reading
    options = replace(reading.options, label_attributes=arff.read_label_xml(xml) if xml else ())
    roles = [role for role in ("train", "val", "test") if role in sources]
    formats = {role: _format(sources, role, reading.format, options) for role in roles}
    tables = [(TABLES[name], sources[role]) for role, name in formats.items() if name in TABLES]
    if tables and options.layout.label_separator == "auto":
        layout = replace(options.layout, label_separator=choose_separator(tables, options))
        options = replace(options, layout=layout)
    writer = _Writer(Store(folder))
    files = [
        writer.add_file(sources[role], sources.get(f"{role}_labels"), name, options)
        for role, name in formats.items()
    ]
    if len({facts.is_text for facts in files}) > 1:
        kinds = " but ".join(f"{f.name} holds {'text' if f.is_text else 'features'}" for f in files)
        raise InputError(f"{kinds}; give all the files as text, or all as features")
    meta = {
        "files": {role: asdict(facts) for role, facts in zip(roles, files, strict=True)},
        "layout": asdict(writer.layouts[0]),
        "label_names": list(writer.label_ids),
        "n_declared_labels": writer.n_declared_labels,
        "feature_space": None if files[0].is_text else asdict(_space(files, reading.index_base)),
    }
    write_json(folder / "parsed.json", meta, indent=None)
    write_json(folder / "words.json", list(writer.word_ids), indent=None)
    write_json(folder / "texts.json", writer.text_digest.hexdigest())


def _format(sources: dict[str, Source], role: str, setting: str, options: ReadOptions) -> str:
    """Return the format in which to read the file that has this role."""
    name = choose_format(sources[role], setting, options)
    has_label_file = f"{role}_labels" in sources
    if has_label_file and setting == "auto" and name in ("libmultilabel", "annif", "fasttext"):
        return "text"  # The labels are in another file, so any tab is part of the text.
    return name


class _Writer:
    """A `_Writer` appends files to a store, and numbers words and labels as they first occur."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.word_ids: dict[str, int] = defaultdict(count().__next__)
        self.label_ids: dict[str, int] = defaultdict(count().__next__)
        self.n_declared_labels = 0
        self.layouts: list[Layout] = []
        self.text_digest = hashlib.blake2b(digest_size=16)

    def add_file(
        self, source: Source, labels: Source | None, name: str, options: ReadOptions
    ) -> FileFacts:
        """Read and store a file in the format `name`. `labels` is its file of labels, if any."""
        contents = READERS[name](source, options)
        self.layouts.append(contents.layout)
        if labels:
            contents = label_file.attach(contents, source, labels)
        if not self.label_ids:
            self.n_declared_labels = len(self._ids(contents.label_names))
        facts = FileFacts(
            source.path.name,
            name,
            contents.is_text,
            contents.may_count_from_one,
            contents.n_features,
        )
        if not self._add_blocks(contents, facts):
            raise (labels or source).error(_why_no_labels(facts, contents.layout, bool(labels)))
        facts.warnings = source.warnings + (labels.warnings if labels else [])
        return facts

    def _add_blocks(self, contents: Contents, facts: FileFacts) -> int:
        """Store the documents of one file, and return how many labels they have in all."""
        n_labels = 0
        with progress_bar(facts.name, unit=" documents", delay=2, leave=False) as bar:
            for block in contents.blocks:
                rows = block.labels.rows
                ids = self._ids(block.labels.names)
                self.store.append_rows("labels", Ragged(ids[rows.values], rows.offsets))
                self._add_content(block, facts)
                facts.n_rows += len(rows)
                n_labels += len(rows.values)
                bar.update(len(rows))
        return n_labels

    def _add_content(self, block: Block, facts: FileFacts) -> None:
        """Store a block's texts or features, and a hash of each document to find duplicates by."""
        content = block.content
        if isinstance(content, list):
            word_id = self.word_ids.__getitem__
            tokens = Ragged.from_lists([list(map(word_id, tokenise(text))) for text in content])
            self.store.append_rows("tokens", tokens)
            utf8 = Texts.of(content).utf8
            self.store.append_rows("texts", utf8, np.uint8)
            for part in (utf8.values, utf8.offsets):
                self.text_digest.update(part.data)
            rows = (" ".join(t.lower().split()).encode(errors="surrogatepass") for t in content)
        else:
            self.store.append_matrix("features", content)
            facts.has_index_zero |= bool((content.indices == 0).any())
            facts.last_index = max(facts.last_index, int(content.indices.max(initial=-1)))
            pairs = np.column_stack([content.indices.astype(np.int32), content.data.view(np.int32)])
            rows = (row.tobytes() for row in np.split(pairs, content.indptr[1:-1]))
        digests = b"".join(hashlib.blake2b(row, digest_size=8).digest() for row in rows)
        self.store.append("digests", np.frombuffer(digests, np.uint64), np.uint64)

    def _ids(self, label_names: Iterable[str]) -> np.ndarray:
        return np.fromiter(map(self.label_ids.__getitem__, label_names), np.int32)


def _why_no_labels(facts: FileFacts, layout: Layout, has_label_file: bool) -> str:
    """Return the error message for a file in which no label was found."""
    if not facts.n_rows:
        return "holds no documents"
    if has_label_file:
        return "no row has a label; check that it is the right file"
    if facts.format in TABLES:
        found = f"it was read with {layout}"
        return f"no row has a label: {found}; name their column with dataset.label_fields"
    remedy = {
        "text": "it fits no format that has labels; see docs/formats.md, or give a file of labels "
        "with dataset.train_labels and dataset.test_labels",
        "npz": "give the label matrices with dataset.train_labels and dataset.test_labels",
    }.get(facts.format, f"it was read as {facts.format}; if that is wrong, set dataset.format")
    return f"no row has a label: {remedy}"


def _space(files: list[FileFacts], index_base: int | None) -> FeatureSpace:
    """Return the number of features, and whether their indices count from 0 or from 1.

    Both are decided once for all the files of a dataset.
    """
    open_files = [facts for facts in files if facts.may_count_from_one]
    with_zero = next((facts for facts in open_files if facts.has_index_zero), None)
    if index_base is None:
        # Files with a header count from 0, unless one has an index as high as its feature count.
        headed = [facts for facts in open_files if facts.declared_features is not None]
        proves_one = any(facts.last_index == facts.declared_features for facts in headed)
        index_base = int(bool(open_files) and not with_zero and (proves_one or not headed))
    if index_base == 1 and with_zero:
        raise InputError(f"{with_zero.name}: has a feature 0; set dataset.index_base=0")
    widths = []
    for facts in files:
        width = facts.last_index + 1 - (index_base if facts.may_count_from_one else 0)
        if facts.declared_features is not None and width > facts.declared_features:
            raise InputError(
                f"{facts.name}, line 1: the header declares {facts.declared_features:,} features "
                f"but the indices run from 0 to {facts.last_index:,}; correct the header"
            )
        widths.append(facts.declared_features or width)
    if max(widths) < 1:
        raise InputError(f"{files[0].name}: no row has a feature; write them as index:value")
    return FeatureSpace(max(widths), index_base)
