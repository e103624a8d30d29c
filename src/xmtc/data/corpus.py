"""A dataset made ready for any method: split, encoded, cached by content and memory-mapped."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, vstack

from xmtc.data.columns import Columns
from xmtc.data.dataset import Dataset
from xmtc.data.documents import Documents
from xmtc.data.encoder import Encoder, encoder_from_json, encoder_to_json
from xmtc.data.labels import order_labels, rename_labels
from xmtc.data.ragged import Ragged
from xmtc.data.source import Source
from xmtc.data.splits import Split, split_rows
from xmtc.data.store import Store, in_blocks
from xmtc.data.table import Table, write_table
from xmtc.data.vocabulary import Vocabulary
from xmtc.errors import require, require_count, require_share
from xmtc.files import fingerprint, make_once, read_json, source_fingerprint, write_json


@dataclass(frozen=True)
class Corpus:
    """
    Attributes:
        val: Empty if nothing is held out.
        label_names: One for each column of `labels`. Only the test set has those from
            `n_known_labels` on.
        encoder: Turns new documents into the same form. Fitted on `train` alone.
        formats: The format in which each file was read.
        n_test_in_train: How many test documents also occur in `train` or `val`.
        fingerprint: Stands for the files' content and the split.
    """

    train: Documents
    val: Documents
    test: Documents
    label_names: list[str]
    n_known_labels: int
    encoder: Encoder
    formats: dict[str, str]
    n_test_in_train: int
    fingerprint: str
    warnings: list[str]

    @property
    def known_labels(self) -> csr_array:
        """The labels of the whole training set, validation included."""
        return vstack([self.train.labels, self.val.labels], format="csr")

    @property
    def counts(self) -> dict[str, int]:
        return {
            "train": len(self.train),
            "val": len(self.val),
            "test": len(self.test),
            "features": self.encoder.n_features,
            "labels": len(self.label_names),
            "train_labels": len(np.unique(self.known_labels.indices)),
        }


def load_corpus(
    dataset: Dataset,
    cache_dir: Path,
    *,
    val_fraction: float = 0.25,
    min_df: int = 2,
    max_words: int = 500_000,
) -> Corpus:
    """Prepare a dataset whose files are in place, or find it prepared in `cache_dir`."""
    require_share("val_fraction", val_fraction)
    require_count("vocabulary.min_df", min_df)
    require_count("vocabulary.max_words", max_words)
    content, code = (
        dataset.content_fingerprint(cache_dir),
        source_fingerprint(Path(__file__).parent),
    )
    data = fingerprint(content, asdict(dataset.splitting), float(val_fraction))

    def prepare(folder: Path) -> None:
        path = cache_dir / "parsed" / fingerprint(content, code)
        table = Table(make_once(path, lambda draft: write_table(dataset, draft)))
        split = split_rows(dataset, table, val_fraction)
        folder.mkdir()
        _write(Store(folder), dataset, table, split, min_df, max_words)

    path = cache_dir / "prepared" / fingerprint(data, code, min_df, max_words)
    return _read(Store(make_once(path, prepare)), dataset, data)


def _write(
    store: Store, dataset: Dataset, table: Table, split: Split, min_df: int, max_words: int
) -> None:
    order, n_known_labels = order_labels(table, split)
    _write_labels(store, table, split, order)
    names = [table.label_names[label] for label in order]
    if "label_names" in dataset.files:
        names = rename_labels(names, Source(dataset.paths["label_names"]))
    if table.columns:
        _write_features(store, table, split, table.columns)
    encoder = table.columns or _write_text(store, table, split, min_df, max_words)
    known_digests = table.digests[np.concatenate([split.train, split.val])]
    meta = {
        "label_names": names,
        "n_known_labels": n_known_labels,
        "formats": dict(zip(("train", "test"), (f.format for f in table.files), strict=False)),
        "n_test_in_train": int(np.isin(table.digests[split.test], known_digests).sum()),
        "warnings": [warning for facts in table.files for warning in facts.warnings],
        "encoder": encoder_to_json(encoder),
    }
    write_json(store.folder / "corpus.json", meta, indent=None)


def _write_labels(store: Store, table: Table, split: Split, order: list[int]) -> None:
    new_ids = np.argsort(order).astype(np.int32)
    for part, rows in split._asdict().items():
        labels = table.labels.take(rows)
        require(
            part != "train" or len(labels.values),
            "no training document has a label after the split; label more, or lower val_fraction",
        )
        matrix = Ragged(new_ids[labels.values], labels.offsets).counts(len(order))
        store.append_matrix(f"{part}.labels", matrix.sign())


def _write_text(
    store: Store, table: Table, split: Split, min_df: int, max_words: int
) -> Vocabulary:
    words, tokens = table.words(), table.tokens()
    lengths = tokens.lengths
    training = (tokens.take(block) for block in in_blocks(split.train, lengths))
    vocabulary = Vocabulary.fit(words, training, min_df, max_words)
    new_ids = np.array(vocabulary.look_up(words), np.int32)
    for part, rows in split._asdict().items():
        for block in map(tokens.take, in_blocks(rows, lengths)):
            encoded = Ragged(new_ids[block.values], block.offsets)
            store.append_rows(f"{part}.tokens", encoded)
            store.append_matrix(f"{part}.features", vocabulary.tfidf(encoded))
    return vocabulary


def _write_features(store: Store, table: Table, split: Split, columns: Columns) -> None:
    features = table.features()
    lengths = np.diff(features.indptr)
    for part, rows in split._asdict().items():
        file = table.files[-1 if part == "test" else 0]
        first = columns.index_base if file.may_count_from_one else 0
        for block in in_blocks(rows, lengths):
            store.append_matrix(f"{part}.features", columns.encode(features[block], first).features)


def _read(store: Store, dataset: Dataset, data_fingerprint: str) -> Corpus:
    meta = read_json(store.folder / "corpus.json")
    encoder = encoder_from_json(meta.pop("encoder"))
    train, val, test = (
        Documents(
            store.read_matrix(f"{part}.features", encoder.n_features),
            store.read_rows(f"{part}.tokens") if isinstance(encoder, Vocabulary) else None,
            store.read_matrix(f"{part}.labels", len(meta["label_names"])),
        )
        for part in Split._fields
    )
    corpus = Corpus(train, val, test, **meta, encoder=encoder, fingerprint=data_fingerprint)
    corpus.warnings.extend(_unpublished_counts(corpus, dataset))
    return corpus


def _unpublished_counts(corpus: Corpus, dataset: Dataset) -> list[str]:
    counts = corpus.counts
    counts["train"] += counts.pop("val")
    unknown = ", ".join(dataset.published.keys() - counts.keys())
    require(not unknown, f"dataset.published takes {', '.join(counts)}; got {unknown}")
    return [
        f"{dataset.name}: the count of {name} is {counts[name]:,}, but {expected:,} is published"
        for name, expected in dataset.published.items()
        if counts[name] != expected
    ]
