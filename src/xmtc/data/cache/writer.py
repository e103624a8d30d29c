"""This module writes the documents and labels of a dataset's files to the cache."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from xmtc.data.cache.parsed import FileFacts, has_role
from xmtc.data.cache.store import Store
from xmtc.data.checks.columns import suggest_label_fields
from xmtc.data.features.tokens import tokenise
from xmtc.data.fields import Heading, Seams
from xmtc.data.formats import readers
from xmtc.data.formats.blocks import Block, Contents
from xmtc.data.formats.labels import file as label_file
from xmtc.data.formats.labels import spellings
from xmtc.data.formats.options import ReadOptions
from xmtc.data.formats.readers import TABLES
from xmtc.data.formats.source import Source
from xmtc.data.ragged import Ragged
from xmtc.data.repeats import Repeats, find_repeats, merged
from xmtc.data.texts import Texts
from xmtc.support.progress import progress_bar


class Input(NamedTuple):
    """An `Input` is a file of documents. `is_alone` says that no other file has its role."""

    role: str
    source: Source
    labels: Source | None
    format: str
    is_alone: bool


class Writer:
    """A `Writer` appends files to a store, and numbers words and labels as they first occur.

    `listed_labels` count as declared, unless the first file declares its own. Without
    `keeps_words`, it only counts each text's words, so that its memory does not grow with them.
    """

    def __init__(self, store: Store, listed_labels: Sequence[str], keeps_words: bool) -> None:
        self.store = store
        self._listed_labels, self._keeps_words = listed_labels, keeps_words
        self.word_ids: dict[str, int] = defaultdict(count().__next__)
        self.label_ids: dict[str, int] = defaultdict(count().__next__)
        self.n_declared_labels = 0
        self.files: list[FileFacts] = []
        self.text_digest = hashlib.blake2b(digest_size=16)
        self.headings: list[Heading] = []
        self.has_merged = False
        self._id_hashes: list[np.ndarray] = []

    def add_file(self, file: Input, options: ReadOptions) -> Contents:
        """Read and store a file, and return its contents, whose blocks are then used up."""
        role, source, labels, name, is_alone = file
        contents = readers.read(source, name, options)
        if labels:
            contents = label_file.attach(contents, source, labels, options.layout)
        if not self.label_ids:
            self.n_declared_labels = len(self._ids(contents.label_names or self._listed_labels))
        facts = FileFacts(
            role,
            source.path.name,
            name,
            contents.is_text,
            contents.may_count_from_one,
            contents.n_features,
        )
        if not self._add_blocks(contents, facts):
            if is_alone or not contents.layout.label_fields:
                raise (labels or source).error(_why_no_labels(facts, contents, bool(labels)))
            source.remark(f"no row has a label in {contents.layout.label_fields[0]!r}")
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

    def repeats(self, role: str) -> Repeats | None:
        """Return which of a role's rows repeat a document, or None if none does."""
        rows, store = self._rows(role), self.store
        files = np.repeat(np.arange(len(self.files)), [facts.n_rows for facts in self.files])
        return find_repeats(
            store.read("digests", np.uint64)[rows],
            files[rows],
            store.read("tokens.lengths", np.int32)[rows] == 0,
            np.concatenate(self._id_hashes)[rows],
            lambda: store.read_rows("labels").take(rows).counts(len(self.label_ids)),
        )

    def merge_rows(self, role: str, repeats: Repeats) -> None:
        """Move the labels of each document's rows to one of them, and set the others aside."""
        rows, labels = self._rows(role), self.store.read_rows("labels")
        firsts = np.arange(len(labels))
        firsts[rows] = rows[repeats.firsts]
        matrix = merged(labels.counts(len(self.label_ids)), firsts)
        self.store.replace_rows("labels", Ragged(matrix.indices, matrix.indptr))
        self.store.append("merged_away", rows[firsts[rows] != rows], np.int64)
        self.has_merged = True

    def text(self, role: str, row: int) -> str:
        """Return the text of one of a role's rows."""
        [text] = Texts(self.store.read_rows("texts", np.uint8), self._rows(role)[[row]])
        return text

    def _rows(self, role: str) -> np.ndarray:
        return np.flatnonzero(has_role(self.files, role))

    def _add_blocks(self, contents: Contents, facts: FileFacts) -> int:
        """Store the documents of one file, and return how many labels they have in all."""
        n_labels, n_before = 0, sum(earlier.n_rows for earlier in self.files)
        with progress_bar(facts.name, unit=" documents", delay=2, leave=False) as bar:
            for block in contents.blocks:
                rows, names, negatives = block.labels
                numbered = Ragged(self._ids(names)[rows.values], rows.offsets)
                self.store.append_rows("labels", numbered)
                first_row = n_before + facts.n_rows
                self.store.append("negatives", np.add(negatives, first_row), np.int64)
                self._add_content(block, facts)
                ids = block.ids or [None] * len(rows)
                hashes = [0 if id_ is None else hash(str(id_)) for id_ in ids]  # "" gives 0 too.
                self._id_hashes.append(np.array(hashes, np.int64).view(np.uint64))
                written = Texts.of("" if id_ is None else json.dumps(id_) for id_ in ids)
                self.store.append_rows("ids", written.utf8, np.uint8)
                facts.n_rows += len(rows)
                n_labels += len(rows.values)
                bar.update(len(rows))
        return n_labels

    def _add_content(self, block: Block, facts: FileFacts) -> None:
        """Store a block's texts or features, and a hash of each document to find duplicates by."""
        content = block.content
        if isinstance(content, list):
            self._add_words(content)
            utf8 = Texts.of(content).utf8
            self.store.append_rows("texts", utf8, np.uint8)
            for part in (utf8.values, utf8.offsets):
                self.text_digest.update(part.data)
            seams = Seams.of(content, self.headings)
            self.headings = seams.headings
            self.store.append("seams.kinds", seams.kinds, np.int32)
            self.store.append_rows("seams", seams.lengths)
            rows = (" ".join(t.lower().split()).encode(errors="surrogatepass") for t in content)
        else:
            self.store.append_matrix("features", content)
            facts.has_index_zero |= bool((content.indices == 0).any())
            facts.last_index = max(facts.last_index, int(content.indices.max(initial=-1)))
            pairs = np.column_stack([content.indices.astype(np.int32), content.data.view(np.int32)])
            rows = (row.tobytes() for row in np.split(pairs, content.indptr[1:-1]))
        digests = b"".join(hashlib.blake2b(row, digest_size=8).digest() for row in rows)
        self.store.append("digests", np.frombuffer(digests, np.uint64), np.uint64)

    def _add_words(self, texts: list[str]) -> None:
        if not self._keeps_words:
            self.store.append("tokens.lengths", [len(tokenise(text)) for text in texts], np.int32)
            return
        word_id = self.word_ids.__getitem__
        tokens = Ragged.from_lists([list(map(word_id, tokenise(text))) for text in texts])
        self.store.append_rows("tokens", tokens)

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
        return f"no row has a label: it was read with {layout}; {suggest_label_fields(unused)}"
    remedy = {
        "text": "it fits no format that has labels; if it is a table without a header, name its "
        "columns, as with dataset.columns=[labels,text]; or give a file of labels with "
        "dataset.train_labels and dataset.test_labels; docs/formats.md lists the formats",
        "documents": "give a folder in which each document has a file of labels beside it, as "
        "a.txt has a.key, with a label on each line",
        "npz": "give the label matrices with dataset.train_labels and dataset.test_labels",
    }.get(facts.format, f"it was read as {facts.format}; if that is wrong, set dataset.format")
    return f"no row has a label: {remedy}"
