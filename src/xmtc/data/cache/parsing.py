"""This module parses a dataset's files once, checks what it read, and stores it in the cache."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import count, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from xmtc.data import checks
from xmtc.data.cache import merging
from xmtc.data.cache.parsed import FileFacts
from xmtc.data.cache.store import Store
from xmtc.data.dataset import Dataset
from xmtc.data.features.featuriser import FeatureSpace
from xmtc.data.features.tokens import tokenise
from xmtc.data.formats import arff, readers
from xmtc.data.formats.blocks import Block, Contents
from xmtc.data.formats.labels import file as label_file
from xmtc.data.formats.labels import spellings
from xmtc.data.formats.options import ReadOptions
from xmtc.data.formats.readers import TABLES, choose_format
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables.records import settle
from xmtc.data.ragged import Ragged
from xmtc.data.settings import PARTS, Reading
from xmtc.data.texts import Texts
from xmtc.errors import InputError
from xmtc.files import write_json
from xmtc.support.progress import progress_bar


class _Input(NamedTuple):
    """An `_Input` is a file of documents, with its role, its file of labels and its format."""

    role: str
    source: Source
    labels: Source | None
    format: str


def parse_files(dataset: Dataset, folder: Path) -> None:
    """Read a dataset's files, and write their documents and labels to the new `folder`."""
    folder.mkdir()
    reading, xml = dataset.reading, dataset.sources("label_xml")
    options = replace(reading.options, label_attributes=arff.read_label_xml(*xml) if xml else ())
    inputs = list(_inputs(dataset, options))
    if tables := [(TABLES[each.format], each.source) for each in inputs if each.format in TABLES]:
        options = settle(tables, options)
    writer, read = _Writer(Store(folder)), []
    for each in inputs:
        read.append(writer.add_file(each, options))
        options = replace(options, known=options.known or read[0].layout)
    files = writer.files
    if len({facts.is_text for facts in files}) > 1:
        kinds = " but ".join(f"{f.name} holds {'text' if f.is_text else 'features'}" for f in files)
        raise InputError(f"{kinds}; give all the files as text, or all as features")

    sources = [source for each in inputs for source in (each.source, each.labels) if source]
    warnings = [warning for source in sources for warning in source.warnings]
    if not tables and (unused := reading.table_settings):
        warnings.append(f"{unused[0]} has no effect, since no file was read as a table")
    if reading.tidy_labels and not writer.n_declared_labels:
        writer.merge_spellings()
    # Lists of rows count them as they stand.
    if files[0].is_text and reading.merge_rows is not False and "train_rows" not in dataset.files:
        warnings += [doubt for role in PARTS for doubt in writer.merge_rows(role, reading)]
    warnings += _check(writer, read, reading)
    training = (c.layout for c, facts in zip(read, files, strict=True) if facts.role == "train")
    html = list(dict.fromkeys(field for layout in training for field in layout.html_fields))
    meta = {
        "files": list(map(asdict, files)),
        "layout": asdict(replace(read[0].layout, html_fields=html, merged_rows=writer.has_merged)),
        "label_names": list(writer.label_ids),
        "n_declared_labels": writer.n_declared_labels,
        "feature_space": None if files[0].is_text else asdict(_space(files, reading.index_base)),
        "warnings": warnings,
    }
    write_json(folder / "parsed.json", meta, indent=None)
    write_json(folder / "words.json", list(writer.word_ids), indent=None)
    write_json(folder / "texts.json", writer.text_digest.hexdigest())


def _inputs(dataset: Dataset, options: ReadOptions) -> Iterator[_Input]:
    setting = dataset.reading.format
    for role in PARTS:
        label_files = dataset.sources(f"{role}_labels") or repeat(None)
        for source, labels in zip(dataset.sources(role), label_files, strict=False):
            if labels and setting == "auto":
                name = readers.choose_format_without_labels(source, options)
            else:
                name = choose_format(source, setting, options)
            yield _Input(role, source, labels, name)


def _check(writer: "_Writer", read: Sequence[Contents], reading: Reading) -> list[str]:
    """Return the warnings about the labels of all files, and about each new set of columns."""
    labels = writer.store.read_rows("labels")
    counts = np.bincount(labels.values, minlength=len(writer.label_ids)).tolist()
    used = Counter({name: n for name, n in zip(writer.label_ids, counts, strict=True) if n})
    doubts: dict[str, str] = {}
    for at, (contents, facts) in enumerate(zip(read, writer.files, strict=True)):
        layout = replace(contents.layout, merged_rows=writer.has_merged)
        found = checks.Findings(reading, layout, contents.columns(), used, labels.lengths)
        if at == 0 and not writer.n_declared_labels:
            doubts |= dict.fromkeys(checks.check_labels(found), facts.name)
        if all(contents.layout != earlier.layout for earlier in read[:at]):
            doubts = doubts | dict.fromkeys(checks.check_columns(found), facts.name) | doubts
    return [f"{name}: {doubt}" for doubt, name in doubts.items()]


class _Writer:
    """A `_Writer` appends files to a store, and numbers words and labels as they first occur."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.word_ids: dict[str, int] = defaultdict(count().__next__)
        self.label_ids: dict[str, int] = defaultdict(count().__next__)
        self.n_declared_labels = 0
        self.files: list[FileFacts] = []
        self.text_digest = hashlib.blake2b(digest_size=16)
        self.has_merged = False
        self._id_hashes: list[np.ndarray] = []

    def add_file(self, file: _Input, options: ReadOptions) -> Contents:
        """Read and store a file, and return its contents, whose blocks are then used up."""
        role, source, labels, name = file
        contents = readers.read(source, name, options)
        if labels:
            contents = label_file.attach(contents, source, labels, options.layout)
        if not self.label_ids:
            self.n_declared_labels = len(self._ids(contents.label_names))
        facts = FileFacts(
            role,
            source.path.name,
            name,
            contents.is_text,
            contents.may_count_from_one,
            contents.n_features,
        )
        if not self._add_blocks(contents, facts):
            raise (labels or source).error(_why_no_labels(facts, contents, bool(labels)))
        self.files.append(facts)
        return contents

    def merge_spellings(self) -> None:
        """Give all spellings of a label the one that is most common in training, made tidy."""
        labels, names = self.store.read_rows("labels"), list(self.label_ids)
        counts = np.bincount(labels.take(self._rows("train")).values, minlength=len(names))
        new_ids = np.empty(len(names), np.int32)
        self.label_ids = {}
        for number, group in enumerate(spellings.spellings(names)):
            new_ids[group] = number
            votes: Counter[str] = Counter()
            for label in group:
                votes[spellings.tidy(names[label])] += counts[label]
            self.label_ids[votes.most_common(1)[0][0]] = number
        self.store.replace_rows("labels", Ragged(new_ids[labels.values], labels.offsets))

    def merge_rows(self, role: str, reading: Reading) -> Iterator[str]:
        """Merge the rows of each document if that is asked for or plainly meant, or else warn."""
        rows, store, width = self._rows(role), self.store, len(self.label_ids)
        labels, texts = store.read_rows("labels"), store.read_rows("texts", np.uint8)
        is_empty = store.read("tokens.lengths", np.int32)[rows] == 0
        digests, ids = store.read("digests", np.uint64)[rows], np.concatenate(self._id_hashes)[rows]
        repeats = merging.find_repeats(
            digests, is_empty, ids, lambda: labels.take(rows).counts(width)
        )
        if repeats and (reading.merge_rows or repeats.are_plain):
            firsts = np.arange(len(labels))
            firsts[rows] = rows[repeats.firsts]
            matrix = merging.merged(labels.counts(width), firsts)
            store.replace_rows("labels", Ragged(matrix.indices, matrix.indptr))
            store.append("merged_away", rows[firsts[rows] != rows], np.int64)
            self.has_merged = True
        elif repeats and len(repeats.differing):
            [example] = Texts(texts, rows[repeats.differing[:1]])
            name = next(facts.name for facts in self.files if facts.role == role)
            yield from (f"{name}: {doubt}" for doubt in checks.check_repeats(repeats, example))

    def _rows(self, role: str) -> np.ndarray:
        is_wanted = [facts.role == role for facts in self.files]
        return np.flatnonzero(np.repeat(is_wanted, [facts.n_rows for facts in self.files]))

    def _add_blocks(self, contents: Contents, facts: FileFacts) -> int:
        """Store the documents of one file, and return how many labels they have in all."""
        n_labels, n_before = 0, sum(earlier.n_rows for earlier in self.files)
        with progress_bar(facts.name, unit=" documents", delay=2, leave=False) as bar:
            for block in contents.blocks:
                rows, names, negatives = block.labels
                self.store.append_rows(
                    "labels", Ragged(self._ids(names)[rows.values], rows.offsets)
                )
                if negatives:
                    self.store.append(
                        "negatives", np.add(negatives, n_before + facts.n_rows), np.int64
                    )
                self._add_content(block, facts)
                ids = block.ids or [None] * len(rows)
                hashes = [0 if id_ is None else hash(str(id_)) for id_ in ids]  # "" gives 0 too.
                self._id_hashes.append(np.array(hashes, np.int64).view(np.uint64))
                facts.first_ids = facts.first_ids or list(ids[:100])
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


def _why_no_labels(facts: FileFacts, contents: Contents, has_label_file: bool) -> str:
    """Return the error message for a file in which no label was found."""
    layout = contents.layout
    if not facts.n_rows:
        return "holds no documents"
    if has_label_file:
        return "no row has a label; check that it is the right file"
    if facts.format in TABLES:
        unused = [column for column in contents.columns() if column.name not in layout.text_fields]
        return (
            f"no row has a label: it was read with {layout}; {checks.suggest_label_fields(unused)}"
        )
    remedy = {
        "text": "it fits no format that has labels; if it is a table without a header, name its "
        "columns, as with dataset.columns=[labels,text]; or give a file of labels with "
        "dataset.train_labels and dataset.test_labels; docs/formats.md lists the formats",
        "documents": "give a folder in which each document has a file of labels beside it, as "
        "a.txt has a.key, with a label on each line",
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
