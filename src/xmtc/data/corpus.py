"""A dataset made ready for any method: split, encoded, cached by content and memory-mapped."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from xmtc.data.cache.parsed import ParsedFiles, parse_files
from xmtc.data.cache.prepared import Preparation
from xmtc.data.cache.splits import Split
from xmtc.data.cache.store import Store
from xmtc.data.dataset import Dataset
from xmtc.data.documents import Documents
from xmtc.data.features.featuriser import Featuriser, featuriser_from_json
from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.formats.blocks import Layout
from xmtc.errors import require
from xmtc.files import fingerprint, make_once, read_json, source_fingerprint


@dataclass(frozen=True, repr=False)
class Corpus:
    """
    Attributes:
        val: Empty if nothing is held out.
        label_names: One for each column of `labels`. Only the test set has those from
            `n_known_labels` on.
        label_captions: Readable names beside those, where the dataset has a table of them.
        featuriser: Turns new documents into the same form. Fitted on `train` alone.
        formats: The format in which each file was read.
        layout: Where a table's records have their id, text and labels.
        n_untagged: How many records were left out for having no label.
        n_test_in_train: How many test documents also occur in `train` or `val`.
        test_rows: Each test document's place in the dataset's files.
        source: Stands for the files' content and the way of drawing a test set, whatever its seed.
        fingerprint: Stands for the files' content and this very split.
    """

    train: Documents
    val: Documents
    test: Documents
    label_names: list[str]
    label_captions: list[str] | None
    n_known_labels: int
    featuriser: Featuriser
    formats: dict[str, str]
    layout: Layout
    n_untagged: int
    n_test_in_train: int
    test_rows: np.ndarray
    source: str
    fingerprint: str
    warnings: list[str]
    _load_merged: Callable[[], "Corpus"] = field(compare=False)

    def __repr__(self) -> str:
        return f"Corpus({', '.join(f'{name}={n}' for name, n in self.counts.items())})"

    @property
    def encoder(self) -> Featuriser:
        """Return the featuriser. This name for it is kept for programs that use it."""
        return self.featuriser

    @property
    def known_labels(self) -> csr_array:
        """The labels of the whole training set, validation included."""
        return vstack([self.train.labels, self.val.labels], format="csr")

    @cached_property
    def trained_labels(self) -> np.ndarray:
        """The ids of those that have a document in `train`."""
        return np.unique(self.train.labels.indices)

    @property
    def counts(self) -> dict[str, int]:
        return {
            "train": len(self.train),
            "val": len(self.val),
            "test": len(self.test),
            "features": self.featuriser.n_features,
            "labels": len(self.label_names),
            "train_labels": len(np.unique(self.known_labels.indices)),
        }

    def merged(self) -> "Corpus":
        """With `val` as a part of `train`, and a vocabulary of both. Hidden labels stay hidden."""
        merged = self._load_merged()
        return replace(merged, train=replace(merged.train, labels=self.known_labels))

    def unpublished_counts(self, dataset: Dataset) -> list[str]:
        counts = self.counts
        counts["train"] += counts.pop("val") + self.n_untagged
        unknown = ", ".join(dataset.published.keys() - counts.keys())
        require(not unknown, f"dataset.published takes {', '.join(counts)}; got {unknown}")
        return [
            f"{dataset.name}: the count of {name} is {counts[name]:,}, but {n:,} is published"
            for name, n in dataset.published.items()
            if counts[name] != n
        ]


def load_corpus(dataset: Dataset, cache_dir: Path, **settings: Any) -> Corpus:
    """Prepare a dataset whose files are in place, or find it prepared in `cache_dir`.

    `settings` are those of `Preparation`.
    """
    parsed = dataset.content_fingerprint(cache_dir)
    return _load(dataset, cache_dir, parsed, Preparation(**settings))


def _load(dataset: Dataset, cache_dir: Path, content: str, preparation: Preparation) -> Corpus:
    code = source_fingerprint(Path(__file__).parent)
    splitting = asdict(dataset.splitting)
    source = fingerprint(content, splitting | {"split": None}, float(preparation.label_fraction))
    data = fingerprint(source, splitting["split"], float(preparation.val_fraction))

    parsed = cache_dir / "parsed" / fingerprint(content, code)
    table = ParsedFiles(make_once(parsed, partial(parse_files, dataset)))
    key = fingerprint(data, code, preparation.min_df, preparation.max_words, preparation.merged)
    store = Store(
        make_once(cache_dir / "prepared" / key, partial(preparation.write, dataset, table))
    )

    meta = read_json(store.folder / "corpus.json")
    featuriser = featuriser_from_json(meta.pop("featuriser"))
    is_text = isinstance(featuriser, Vocabulary)
    rows = Split(*(store.read(f"{part}.rows", np.int64) for part in Split._fields))
    train, val, test = (
        Documents(
            store.read_matrix(f"{part}.features", featuriser.n_features),
            store.read_rows(f"{part}.tokens") if is_text else None,
            store.read_matrix(f"{part}.labels", len(meta["label_names"])),
            table.texts.take(own) if is_text else None,
        )
        for part, own in rows._asdict().items()
    )
    corpus = Corpus(
        train,
        val,
        test,
        **meta | {"layout": Layout(**meta["layout"])},
        featuriser=featuriser,
        test_rows=rows.test,
        source=source,
        fingerprint=data,
        _load_merged=partial(_load, dataset, cache_dir, content, replace(preparation, merged=True)),
    )
    if preparation.label_fraction == 1:
        corpus.warnings.extend(corpus.unpublished_counts(dataset))
    return corpus
