"""This module writes one split of the parsed files to the cache, in the forms that methods take."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from xmtc.data import label_files
from xmtc.data.cache.filtering import read_filter, warn_of_true_labels
from xmtc.data.cache.labelling import DataLabels, Labelling, settle_described, settle_labels
from xmtc.data.cache.parsed import ParsedFiles
from xmtc.data.cache.splits import Split, empty_parts, sample_documents, sample_labels, split_rows
from xmtc.data.cache.store import Store, in_blocks
from xmtc.data.dataset import Dataset
from xmtc.data.display import Display
from xmtc.data.features.featuriser import FeatureSpace, featuriser_to_json
from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.label_set import Concept, Described, LabelSet
from xmtc.data.ragged import Ragged
from xmtc.data.settings import CorpusSettings
from xmtc.errors import require
from xmtc.files import read_json, write_json

_LABEL_FILES = ("label_names", "label_set")
_CONCEPTS, _RESTS = "concepts.json", "rests.json"
PACKED_LABEL_FILES = "label_files.zip"


@dataclass(frozen=True)
class Preparation:
    """A `Preparation` splits the documents, numbers their labels and fits the featuriser.

    Args:
        merged: If true, the validation documents are appended to the training documents.
    """

    settings: CorpusSettings
    merged: bool = False

    def write(self, dataset: Dataset, parsed: ParsedFiles, folder: Path) -> None:
        """Split the parsed files, and write each part's labels and features to the new `folder`."""
        split, n_untagged = split_rows(dataset, parsed, self.settings.val_fraction)
        warnings = [*parsed.warnings, *empty_parts(dataset, split, self.settings.val_fraction)]
        is_kept = np.ones(len(parsed.label_names), bool)
        if self.settings.label_fraction < 1:
            split, is_kept = sample_labels(dataset, parsed, split, self.settings.label_fraction)
        whole, split = split, sample_documents(dataset, split, self.settings.train_fraction)
        unused = np.setdiff1d(whole.merged().train, split.merged().train)
        split = split.merged() if self.merged else split
        labelling = _labelling(dataset, parsed, _data_labels(parsed, split, is_kept))
        warnings += labelling.warnings

        folder.mkdir()
        store = Store(folder)
        _write_labels(store, parsed, split._asdict() | {"unused": unused}, labelling)
        if labelling.concepts:
            write_json(folder / _CONCEPTS, labelling.concepts, indent=None)
        if labelling.rests:
            write_json(folder / _RESTS, labelling.rests, indent=None)
        (folder / PACKED_LABEL_FILES).write_bytes(label_files.pack(dataset))
        for source in dataset.sources("filter"):
            pairs = read_filter(source, parsed, split.test, labelling)
            store.append_matrix("filter", pairs)
            warn_of_true_labels(source, pairs, store.read_matrix("test.labels", pairs.shape[1]))
            warnings += source.warnings
        if parsed.feature_space:
            _write_features(store, parsed, split, parsed.feature_space)
        featuriser = parsed.feature_space or self._write_text(store, parsed, split)
        known_digests = parsed.digests[split.merged().train]
        if n_untagged:
            warnings.append(f"untagged records left out of training: {n_untagged:,}")
        meta = {
            "label_names": labelling.labels,
            "label_captions": labelling.captions,
            "display": labelling.display,
            "suggestible": labelling.suggestible,
            "n_known_labels": labelling.n_known,
            "n_data_labels": len(set(labelling.ids.values())),
            "formats": _formats(parsed),
            "layout": asdict(parsed.layout),
            "n_untagged": n_untagged,
            "n_test_in_train": int(np.isin(parsed.digests[split.test], known_digests).sum()),
            "warnings": warnings,
            "featuriser": featuriser_to_json(featuriser),
        }
        write_json(folder / "corpus.json", meta, indent=None)

    def _write_text(self, store: Store, parsed: ParsedFiles, split: Split) -> Vocabulary:
        """Fit and return the vocabulary, and store each part's word ids and TF-IDF features."""
        words, tokens = parsed.words(), parsed.tokens()
        lengths = tokens.lengths
        training = (tokens.take(block) for block in in_blocks(split.train, lengths))
        limits = self.settings.vocabulary
        vocabulary = Vocabulary.fit(words, training, limits.min_df, limits.max_words)
        new_ids = np.array(vocabulary.look_up(words), np.int32)
        for part, rows in split._asdict().items():
            for block in map(tokens.take, in_blocks(rows, lengths)):
                encoded = Ragged(new_ids[block.values], block.offsets)
                store.append_rows(f"{part}.tokens", encoded)
                store.append_matrix(f"{part}.features", vocabulary.tfidf(encoded))
        return vocabulary


def read_labels(folder: Path, meta: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of a `Corpus` that describe its labels, where JSON cannot hold them."""
    labels, suggestible = meta["label_names"], meta["suggestible"]
    label_set = LabelSet.of(labels)
    if (folder / _CONCEPTS).exists():
        label_set = LabelSet.deferred(partial(_read_concepts, folder / _CONCEPTS), len(labels))
    if (folder / _RESTS).exists():
        fetch = partial(_read_described, folder / _RESTS, labels, meta["label_captions"])
        label_set = LabelSet.deferred(fetch, len(labels))
    return {
        "label_set": label_set,
        "display": Display(*meta["display"]),
        "suggestible": None if suggestible is None else np.array(suggestible),
    }


def _read_concepts(path: Path) -> Iterator[Concept]:
    return map(Concept._make, read_json(path))


def _read_described(path: Path, labels: list[str], captions: list[str]) -> Described:
    return Described(labels, captions, read_json(path))


def _labelling(dataset: Dataset, parsed: ParsedFiles, data: DataLabels) -> Labelling:
    if "label_texts" in dataset.files:
        return settle_described(data, parsed.label_names, parsed.label_texts())
    names_file, set_file = (next(iter(dataset.sources(role)), None) for role in _LABEL_FILES)
    return settle_labels(data, names_file, set_file, dataset.reading.label_language)


def _formats(parsed: ParsedFiles) -> dict[str, str]:
    """Return the format of each role's files, or a list of them in words if they differ."""
    names: dict[str, dict[str, None]] = {}
    for facts in parsed.files:
        names.setdefault(facts.role, {})[facts.format] = None
    return {role: ", ".join(formats) for role, formats in names.items()}


def _data_labels(parsed: ParsedFiles, split: Split, is_kept: np.ndarray) -> DataLabels:
    def occurs_in(rows: np.ndarray) -> np.ndarray:
        return np.bincount(parsed.labels.take(rows).values, minlength=len(is_kept)) > 0

    is_declared = np.arange(len(is_kept)) < parsed.n_declared_labels
    is_trained = occurs_in(split.train)
    masks = is_kept, is_declared, is_declared | is_trained | occurs_in(split.val), is_trained
    kept = (list(compress(parsed.label_names, (mask & is_kept).tolist())) for mask in masks)
    return DataLabels._make([*kept, list(compress(parsed.label_names, ~is_kept))])


def _write_labels(
    store: Store, parsed: ParsedFiles, parts: dict[str, np.ndarray], labelling: Labelling
) -> None:
    """Store each part's label matrix, with a column for each id, and the part's row numbers."""
    for part, rows in parts.items():
        matrix = labelling.matrix(parsed.label_names, parsed.labels.take(rows))
        require(
            part != "train" or matrix.nnz,
            "no training document has a label after the split; label more, lower val_fraction, "
            "or raise label_fraction or train_fraction",
        )
        store.append_matrix(f"{part}.labels", matrix)
        store.append(f"{part}.rows", rows, np.int64)


def _write_features(store: Store, parsed: ParsedFiles, split: Split, space: FeatureSpace) -> None:
    """Store each part's feature matrix, with its indices shifted to count from 0."""
    features, files = parsed.features(), parsed.files
    lengths = np.diff(features.indptr)
    may_count_from_one = np.repeat([f.may_count_from_one for f in files], [f.n_rows for f in files])
    for part, rows in split._asdict().items():
        for alike in np.split(rows, np.flatnonzero(np.diff(may_count_from_one[rows])) + 1):
            first = space.index_base if may_count_from_one[alike].any() else 0
            for block in in_blocks(alike, lengths):
                encoded = space.encode(features[block], first)
                store.append_matrix(f"{part}.features", encoded.features)
