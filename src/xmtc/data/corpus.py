"""This module loads a `Corpus`, which is cached by its files' content and memory-mapped."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from xmtc.data.cache.parsed import ParsedFiles
from xmtc.data.cache.parsing import parse_files
from xmtc.data.cache.prepared import PACKED_LABEL_FILES, Preparation, read_labels
from xmtc.data.cache.splits import Split
from xmtc.data.cache.store import Store
from xmtc.data.dataset import FILTER_NAMES, Dataset
from xmtc.data.display import Display
from xmtc.data.documents import Documents
from xmtc.data.features.featuriser import Featuriser, featuriser_from_json
from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.formats.options import Layout
from xmtc.data.label_set import LabelSet
from xmtc.data.settings import CorpusSettings
from xmtc.files import cached, fingerprint, read_json
from xmtc.support.settings import require_known
from xmtc.support.sources import source_fingerprint
from xmtc_baselines import inverse_propensity

_MANY_FEATURES, _FEW = 1 << 16, 0.25
_FIRST_RECORDS = 3  # So many records are shown as they were understood.


@dataclass(frozen=True, repr=False)
class Corpus:
    """A `Corpus` is a dataset that is split and ready for any method. `load_corpus` makes one.

    Attributes:
        train: The documents that a method learns from.
        val: The validation documents. There are none if none are held out.
        test: The test documents. There may be none of these either.
        label_names: The name of each label, by its id.
        label_captions: A readable name for each label, if the dataset has a table of them.
        n_known_labels: The number of labels that occur in training or validation, or that a file's
            header or the label set lists. They have the lowest ids. The others occur only in the
            test set.
        n_data_labels: The number of labels without those that only the label set has.
        label_set: The names and the relations of each label, by its id.
        suggestible: The ids of the labels that `dataset.label_set` allows, if that is given. With
            `dataset.label_texts`, those are all the labels.
        display: The labels' notations, and their names in other languages.
        label_weights: Each label's inverse propensity, for the propensity-scored metrics. It also
            counts the documents that `train_fraction` leaves out, so that all shares score alike.
        featuriser: The vocabulary or the feature space, which turns new documents into the same
            form. A vocabulary is fitted on `train` alone.
        formats: The format in which each file was read.
        layout: Where the ids, the text and the labels were found, and how they were written.
        label_files: A function that returns the files which describe the labels, packed.
        n_untagged: The number of records that were left out because they have no label.
        n_test_in_train: The number of test documents that also occur in `train` or `val`.
        known_digests: The hash of each document in `train` and `val`.
        test_digests: The hash of each test document.
        train_rows: Each training document's position in the dataset's files.
        test_rows: The same for each test document.
        source: A hash of the files, how they were read, the split settings and `label_fraction`. It
            leaves out `dataset.split` and `dataset.fold`, so all splits of a dataset share it.
        fingerprint: A hash of `source`, those two, `val_fraction` and `train_fraction`.
        warnings: Anything odd that was noticed while reading.
        settings: The settings that made the corpus, under the keys of conf/config.yaml.
        cooccurrence: Co-occurrence counts of the known labels from outside training, if any.
        complete_counts: If labels were hidden, the `label_counts` from before that.
        filter: The pairs of `dataset.filter`, which are taken out of the test set's predictions, as
            a matrix like `test.labels`. It is None without that file.
    """

    train: Documents
    val: Documents
    test: Documents
    label_names: list[str]
    label_captions: list[str] | None
    n_known_labels: int
    n_data_labels: int
    label_set: LabelSet
    suggestible: np.ndarray | None
    display: Display
    label_weights: np.ndarray
    featuriser: Featuriser
    formats: dict[str, str]
    layout: Layout
    label_files: Callable[[], bytes] = field(compare=False)
    n_untagged: int
    n_test_in_train: int
    known_digests: np.ndarray
    test_digests: np.ndarray
    train_rows: np.ndarray
    test_rows: np.ndarray
    source: str
    fingerprint: str
    warnings: list[str]
    settings: dict[str, Any]
    _load_merged: Callable[[], "Corpus"] = field(compare=False)
    _parsed: ParsedFiles = field(compare=False)
    cooccurrence: csr_array | None = None
    complete_counts: np.ndarray | None = None
    filter: csr_array | None = None

    def __repr__(self) -> str:
        return f"Corpus({', '.join(f'{name}={n}' for name, n in self.counts.items())})"

    @property
    def encoder(self) -> Featuriser:
        """Return `featuriser`. This older name for it is kept for backward compatibility."""
        return self.featuriser

    @property
    def first_ids(self) -> list[str | int | None]:
        """Return the ids of the first few training documents, or None where there is none."""
        return self._parsed.ids(self.train_rows[:_FIRST_RECORDS])

    def ids_of(self, rows: np.ndarray) -> list[str | int]:
        """Return the id of the record at each position, or else its number, counted from 1."""
        pairs = zip(self._parsed.ids(rows), rows.tolist(), strict=True)
        return [row + 1 if id_ is None else id_ for id_, row in pairs]

    @property
    def known_labels(self) -> csr_array:
        """Return the label matrix of the training and validation documents together."""
        return vstack([self.train.labels, self.val.labels], format="csr")

    @cached_property
    def trained_labels(self) -> np.ndarray:
        """Return the ids of the labels that have a document in `train`, and may be suggested."""
        seen = np.unique(self.train.labels.indices)
        return seen if self.suggestible is None else np.intersect1d(seen, self.suggestible)

    @cached_property
    def trained_features(self) -> np.ndarray | None:
        """Return the features that occur in `train` if they are few of many, and otherwise None.

        Hashed features are like that, and a model would need weights for each of the unused ones.
        """
        if self.train.texts is not None or self.featuriser.n_features <= _MANY_FEATURES:
            return None
        occurs = np.zeros(self.featuriser.n_features, bool)
        occurs[self.train.features.indices] = True
        return np.flatnonzero(occurs) if 0 < occurs.mean() < _FEW else None

    @property
    def label_counts(self) -> np.ndarray:
        """Return each label's number of training and validation documents."""
        return np.bincount(self.known_labels.indices, minlength=len(self.label_names))

    @property
    def counts(self) -> dict[str, int]:
        """Return the numbers of documents in each part, of features and of labels.

        The count "train_labels" is that of the labels which occur in training or validation.
        """
        return {
            "train": len(self.train),
            "val": len(self.val),
            "test": len(self.test),
            "features": self.featuriser.n_features,
            "labels": self.n_data_labels,
            "train_labels": len(np.unique(self.known_labels.indices)),
        }

    @property
    def is_whole(self) -> bool:
        """Tell whether the corpus has all of the dataset, with the dataset's own test set."""
        shares = self.settings["label_fraction"], self.settings["train_fraction"]
        return shares == (1, 1) and not self.settings["dataset"]["folds"]

    def merged(self) -> "Corpus":
        """Return the corpus with `val` added to `train`, and a vocabulary fitted on both."""
        merged = self._load_merged()
        train = replace(merged.train, labels=self.known_labels)  # Hidden labels stay hidden.
        merged = replace(merged, complete_counts=self.complete_counts)
        return replace(merged, train=train, settings=self.settings, cooccurrence=self.cooccurrence)

    def unpublished_counts(self, dataset: Dataset) -> list[str]:
        """Return a warning for each count that differs from the dataset's published one.

        It also warns if the published scores need a filter, and the corpus has none.
        """
        counts, is_whole = self.counts, self.is_whole
        counts["train"] += counts.pop("val") + self.n_untagged
        require_known(dataset.published, [*counts, "filtered"], "dataset.published.")
        warnings = [
            f"{dataset.name}: the count of {name} is {counts[name]:,}, but {n:,} is published"
            for name, n in dataset.published.items()
            if is_whole and counts.get(name, n) != n
        ]
        is_filtered = self.filter is not None and (self.filter.nnz or not is_whole)
        if dataset.published.get("filtered") and not (is_filtered or dataset.splitting.folds):
            warnings.append(
                f"{dataset.name}: no predictions are filtered, so the scores cannot be compared "
                f"with published ones; put {' or '.join(FILTER_NAMES)} beside the test file and "
                "keep dataset.filter=auto, or name the file with dataset.filter"
            )
        return warnings


class _Content(NamedTuple):
    """`_Content` holds the hash of all of a dataset's files, and that of those which are parsed."""

    whole: str
    parsed: str


def load_corpus(
    dataset: Dataset, cache_dir: Path, settings: CorpusSettings | None = None
) -> Corpus:
    """Return the corpus of a dataset whose files are present, from `cache_dir` if it is there."""
    unfiltered = dataset.with_file("filter", None)  # A new filter needs no new parsing.
    content = _Content(*(each.content_fingerprint(cache_dir) for each in (dataset, unfiltered)))
    dataset = replace(dataset, cache_dir=cache_dir)
    return _load(dataset, cache_dir, content, Preparation(settings or CorpusSettings()))


def _load(dataset: Dataset, cache_dir: Path, content: _Content, preparation: Preparation) -> Corpus:
    """Parse and prepare whatever the cache lacks, and load it."""
    settings, splitting = preparation.settings, dataset.splitting
    code = source_fingerprint(__name__)  # It covers every reader, since this module imports them.
    # These decide which warnings are given, and whether rows may be merged.
    code = fingerprint(code, dataset.reading.tidy_labels, dataset.is_split_by_position)
    code = fingerprint(code, dataset.inherits_encoding)
    parsed_folder = cache_dir / "parsed" / fingerprint(content.parsed, code)
    parsed = ParsedFiles(cached(parsed_folder, partial(parse_files, dataset)))

    how = (splitting.identity, float(settings.label_fraction), *parsed.conversions)
    source = fingerprint(content.whole, *how)
    data = fingerprint(source, splitting.split, float(settings.val_fraction))
    if (part := (splitting.fold, float(settings.train_fraction))) != (1, 1):
        data = fingerprint(data, part)  # Without these, the hash stays that of older runs.
    if dataset.held_out:
        data = fingerprint(data, sorted(dataset.held_out))
    key = fingerprint(data, code, asdict(settings.vocabulary), preparation.merged)
    store = Store(cached(cache_dir / "prepared" / key, partial(preparation.write, dataset, parsed)))

    meta = read_json(store.folder / "corpus.json")
    featuriser = featuriser_from_json(meta.pop("featuriser"))
    is_text, n_labels = isinstance(featuriser, Vocabulary), len(meta["label_names"])
    split = Split(*(store.read(f"{part}.rows", np.int64) for part in Split._fields))
    train, val, test = (
        Documents(
            store.read_matrix(f"{part}.features", featuriser.n_features),
            store.read_rows(f"{part}.tokens") if is_text else None,
            store.read_matrix(f"{part}.labels", n_labels),
            parsed.texts.take(rows) if is_text else None,
        )
        for part, rows in split._asdict().items()
    )
    propensity = asdict(dataset.propensity)
    of_dataset = {"name": dataset.name, **asdict(dataset.reading), **asdict(splitting)}
    whole = vstack([train.labels, val.labels, store.read_matrix("unused.labels", n_labels)], "csr")
    corpus = Corpus(
        train,
        val,
        test,
        **meta | {"layout": Layout(**meta["layout"])} | read_labels(store.folder, meta),
        label_weights=inverse_propensity(whole, **propensity),
        featuriser=featuriser,
        known_digests=parsed.digests[split.merged().train],
        test_digests=parsed.digests[split.test],
        train_rows=split.train,
        test_rows=split.test,
        label_files=(store.folder / PACKED_LABEL_FILES).read_bytes,
        source=source,
        fingerprint=data,
        settings=asdict(settings) | {"dataset": of_dataset | {"propensity": propensity}},
        _load_merged=partial(_load, dataset, cache_dir, content, replace(preparation, merged=True)),
        _parsed=parsed,
        filter=store.read_matrix("filter", n_labels) if "filter" in dataset.paths else None,
    )
    corpus.warnings.extend(corpus.unpublished_counts(dataset))
    return corpus
