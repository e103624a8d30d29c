"""This module reads a tagged file as a model's training files were read, to score the model on it.

The file is parsed to a folder on disk, and its documents are then read back a block at a time.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from itertools import count
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from xmtc.data import label_files
from xmtc.data.cache.filtering import read_filter
from xmtc.data.cache.labelling import DataLabels, Labelling, settle_labels
from xmtc.data.cache.parsed import ParsedFiles
from xmtc.data.cache.parsing import parse_files
from xmtc.data.dataset import Dataset
from xmtc.data.documents import Documents
from xmtc.data.features.featuriser import FeatureSpace
from xmtc.data.formats.labels.spellings import spellings
from xmtc.data.formats.options import Layout
from xmtc.data.settings import Reading
from xmtc.errors import InputError, require
from xmtc.support.settings import names_of, require_known
from xmtc.tagging.base import BaseTagger
from xmtc.upkeep.setup import dataset_of, mention_where

_NAMING = ("label_names", "label_set")
_KEYS = (*names_of(Reading), *_NAMING, "test_labels", "label_xml", "filter", "skip_untagged")
# Another export of the same records may differ in these.
_COLUMNS = ("columns", "id_field", "text_fields", "label_fields")
_OF_ONE_EXPORT = (*_COLUMNS, "format", "sheet", "label_separator")
_MOSTLY = 0.8  # If the model knows this share of the labels as they were read, that was right.
_BLOCK_ROWS, _BLOCK_BYTES = 2048, 1 << 24


class Truth(NamedTuple):
    """A `Truth` holds a file's labels under the ids of one model.

    Attributes:
        names: The model's labels, followed by those that only the file has.
        labels: The labels of each record, with a column for each of `names`.
        filter: The pairs of `dataset.filter`, in the same form.
    """

    names: list[str]
    labels: csr_array
    filter: csr_array


@dataclass(frozen=True)
class Tagged:
    """`Tagged` holds the records of one or more tagged files. They last as long as `folder`."""

    dataset: Dataset
    parsed: ParsedFiles
    folder: Path
    _labellings: dict[int, Labelling] = field(default_factory=dict)  # by the tagger's `id`

    @classmethod
    def read(
        cls, tagger: BaseTagger, files: str | Sequence[str], given: Mapping[str, Any], folder: Path
    ) -> "Tagged":
        """Read the files with the `dataset.*` settings of the tagger's training and the given ones.

        They are first read with the columns and the separator that training found, since a few
        records may not show those. If that does not fit them, these are found anew.
        """
        require_known(given, _KEYS, "dataset.")
        require(given.get("filter") != "auto", "dataset.filter must name its file here")
        trained = tagger.recipe["config"]["dataset"] if tagger.recipe else {}
        values = {key: value for key, value in trained.items() if key in names_of(Reading)}
        values["index_base"] = getattr(tagger.featuriser, "index_base", None)
        own = {**given, "train": files}
        own["train_labels"] = own.pop("test_labels", None)
        mention_where((values | own).get("where"))

        def parse(defaults: Mapping[str, Any], place: Path) -> "Tagged":
            dataset = dataset_of({**defaults, **own}, "encoding" not in given)
            parse_files(dataset, place, keeps_words=False)
            return cls(dataset, ParsedFiles(place), place)

        as_found = values | _found_in(tagger.layout)
        anew = {key: value for key, value in values.items() if key not in _OF_ONE_EXPORT}
        shares: list[tuple[float, Tagged]] = []
        errors = []
        readings = [as_found, as_found | {"label_separator": "auto"}, anew]
        for number, defaults in enumerate(readings):
            if defaults in readings[:number]:
                continue
            try:
                tagged = parse(defaults, folder / f"reading-{number}")
            except InputError as error:
                errors.append(error)
                continue
            shares.append((tagged.known_share(tagger), tagged))
            if shares[-1][0] >= _MOSTLY:
                break
        if not shares:
            raise errors[0]
        return max(shares, key=itemgetter(0))[1]

    @property
    def rows(self) -> np.ndarray:
        """Return the rows to score. Like a run's test set, they include any without labels."""
        rows = self.parsed.rows("train")
        return rows[self.parsed.is_tagged[rows]] if self.dataset.splitting.skip_untagged else rows

    def known_share(self, tagger: BaseTagger) -> float:
        """Return the share of the file's pairs of record and label whose label the tagger knows."""
        labelling = self._labelling(tagger)
        is_known = np.array([labelling.ids[x] < labelling.n_known for x in self.parsed.label_names])
        return float(is_known[self.parsed.labels.values].mean())

    def truth(self, tagger: BaseTagger) -> Truth:
        parsed, labelling, rows = self.parsed, self._labelling(tagger), self.rows
        labels = labelling.matrix(parsed.label_names, parsed.labels.take(rows))
        pairs = csr_array(labels.shape)
        for source in self.dataset.sources("filter"):
            pairs = read_filter(source, parsed, rows, labelling)
        return Truth(labelling.labels, labels, pairs)

    def blocks(self, tagger: BaseTagger) -> Iterator[Documents]:
        """Yield the documents of `rows`, with the tagger's features and fields."""
        parsed, featuriser, rows = self.parsed, tagger.featuriser, self.rows
        if isinstance(featuriser, FeatureSpace):
            features, is_open = parsed.features(), parsed.files[0].may_count_from_one
            first = parsed.feature_space.index_base if parsed.feature_space and is_open else 0
            for start in range(0, len(rows), _BLOCK_ROWS):
                yield featuriser.encode(features[rows[start : start + _BLOCK_ROWS]], first)
            return
        sizes = parsed.texts.utf8.lengths[rows].clip(min=_BLOCK_BYTES // _BLOCK_ROWS)
        numbers, fields = (sizes.cumsum() - sizes) // _BLOCK_BYTES, tagger.layout.text_fields
        for block in np.split(rows, np.flatnonzero(np.diff(numbers)) + 1):
            yield featuriser.encode(parsed.texts_apart(block).aligned_with(fields))

    def _labelling(self, tagger: BaseTagger) -> Labelling:
        """Number the labels once for each tagger, since that may read a large label set."""
        if id(tagger) not in self._labellings:
            self._labellings[id(tagger)] = self._numbered(tagger)
        return self._labellings[id(tagger)]

    def _numbered(self, tagger: BaseTagger) -> Labelling:
        """Give each of the file's labels the tagger's id for it, or else a further one."""
        written, ids = self.parsed.label_names, dict(zip(tagger.label_names, count()))
        meant = {label: label for label in written}
        if any(label not in ids for label in written):
            meant = self._meanings(tagger) or meant
        if self.dataset.reading.tidy_labels:
            labels = [*tagger.label_names, *meant.values()]
            first = {labels[at]: labels[group[0]] for group in spellings(labels) for at in group}
            meant = {label: first[name] for label, name in meant.items()}
        for name in meant.values():
            ids.setdefault(name, len(ids))
        return Labelling(
            {x: ids[name] for x, name in meant.items()}, list(ids), len(tagger.label_names)
        )

    def _meanings(self, tagger: BaseTagger) -> dict[str, str] | None:
        """Look the file's labels up in the label set and the names, as training did."""
        kept = label_files.unpack(tagger.label_files, self.folder / f"labels-{id(tagger)}")
        dataset, written = self.dataset, self.parsed.label_names
        paths = {role: Path(path) for role, path in kept.items()} | {
            role: paths[0] for role, paths in dataset.paths.items()
        }
        names, label_set = (
            dataset.open(paths[role]) if role in paths else None for role in _NAMING
        )
        labels, language = DataLabels(written, (), written), dataset.reading.label_language
        # The model's own files may not fit these labels at all, which the scores' warning says.
        with nullcontext() if dataset.files.keys() & _NAMING else suppress(InputError):
            found = settle_labels(labels, names, label_set, language)
            return {label: found.labels[at] for label, at in found.ids.items()}
        return None


def _found_in(layout: Layout) -> dict[str, Any]:
    """Return the settings that read a file in the way that training found for its own."""
    html, texts = set(layout.html_fields), set(layout.text_fields or ["text"])
    found = {
        "text_fields": layout.text_fields,
        "label_fields": layout.label_fields,
        "label_separator": layout.label_separator,
        "weighted_labels": layout.weighted_labels,
        "merge_rows": layout.merged_rows,
        "markup": "html" if html >= texts else None if html else "none",
    }
    return {key: value for key, value in found.items() if value}
