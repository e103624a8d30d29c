"""This module reads back a dataset's parsed files, which are kept on disk before any split.

Text is stored both as it was written and as ids into the list of all its words. So another split
or another vocabulary does not need to read the files again.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.cache.store import Store
from xmtc.data.features.featuriser import FeatureSpace
from xmtc.data.fields import Heading, Seams
from xmtc.data.formats.label_texts import LabelTexts
from xmtc.data.formats.labels.splitting import NAMED
from xmtc.data.formats.options import Layout
from xmtc.data.ragged import Ragged
from xmtc.data.texts import Texts
from xmtc.files import read_json


@dataclass
class FileFacts:
    """A `FileFacts` records what was found while reading one file.

    Attributes:
        role: "train", "val" or "test".
        name: The file's name, without its folder.
        format: The format in which it was read.
        is_text: True if it holds texts, and false if it holds features.
        may_count_from_one: True if its format lets feature indices start at either 0 or 1.
        declared_features: The number of features that the file declares, if it does.
        n_rows: The number of rows.
        has_index_zero: True if any document has a feature with the index 0.
        last_index: The highest feature index, or -1 if there is none.
    """

    role: str
    name: str
    format: str
    is_text: bool
    may_count_from_one: bool
    declared_features: int | None
    n_rows: int = 0
    has_index_zero: bool = False
    last_index: int = -1


def has_role(files: Sequence[FileFacts], role: str) -> np.ndarray:
    """Return for each row of the files whether its file has this role."""
    return np.repeat([facts.role == role for facts in files], [facts.n_rows for facts in files])


class ParsedFiles:
    """`ParsedFiles` reads back what `parse_files` wrote.

    Its rows are those of the training files, followed by those of any validation and test files.
    """

    def __init__(self, folder: Path) -> None:
        self.store = Store(folder)
        meta = read_json(folder / "parsed.json")
        self.files = [FileFacts(**facts) for facts in meta["files"]]
        self.warnings: list[str] = meta["warnings"]
        self.layout = Layout(**meta["layout"])
        self._headings = [Heading(tuple(names), are_named) for names, are_named in meta["headings"]]
        self.label_names: list[str] = meta["label_names"]
        self.n_declared_labels: int = meta["n_declared_labels"]
        space = meta["feature_space"]
        self.feature_space = FeatureSpace(**space) if space else None
        self.labels = self.store.read_rows("labels")
        # Each document has a hash. Texts that differ only in case and spacing get the same one.
        self.digests = self.store.read("digests", np.uint64)
        # These rows have no label because their file says no to each.
        self.negatives = self.store.read("negatives", np.int64)

    @property
    def conversions(self) -> list[str]:
        """Name what reading changed of its own accord.

        Runs on the same files are compared only if they agree in this, also across versions.
        """
        layout, signs = self.layout, self.layout.label_separator
        made = {
            "html": layout.html_fields,
            "merged rows": layout.merged_rows,
            "weights": layout.weighted_labels,
            "negatives": len(self.negatives),
            f"separator {signs}": signs not in ("auto", "none", "flags", *NAMED),
        }
        return [name for name, is_made in made.items() if is_made]

    @property
    def is_tagged(self) -> np.ndarray:
        """Tell for each row whether it has a label, or says no to each."""
        is_tagged = self.labels.lengths > 0
        is_tagged[self.negatives] = True
        return is_tagged

    def rows(self, role: str) -> np.ndarray:
        """Return the rows of the "train", "val" or "test" documents. There may be none.

        Of several rows that were merged, only the first counts.
        """
        is_wanted = has_role(self.files, role)
        is_wanted[self.store.read("merged_away", np.int64)] = False
        return np.flatnonzero(is_wanted)

    @cached_property
    def texts(self) -> Texts:
        store = self.store
        utf8, key = store.read_rows("texts", np.uint8), read_json(store.folder / "texts.json")
        seams = Seams(self._headings, store.read("seams.kinds", np.int32), store.read_rows("seams"))
        return Texts(utf8, np.arange(len(utf8)), key, seams, self.layout.text_fields)

    def texts_apart(self, rows: np.ndarray) -> Texts:
        """Return some texts in a memory map of their own, which is released with them."""
        utf8 = replace(self.texts.utf8, values=self.store.read("texts.values", np.uint8))
        return replace(self.texts, utf8=utf8, rows=rows, key=None)

    def ids(self, rows: np.ndarray) -> list[str | int | None]:
        """Return the id of each of these rows, or None for one that has none."""
        written = Texts(self.store.read_rows("ids", np.uint8), rows)
        return [json.loads(id_) if id_ else None for id_ in written]

    def label_texts(self) -> LabelTexts:
        """Return the texts of `label_names`, for a dataset that has `dataset.label_texts`."""
        return LabelTexts._make(read_json(self.store.folder / "label_texts.json"))

    def words(self) -> list[str]:
        """Return every distinct word of the dataset, in the order of first occurrence."""
        return read_json(self.store.folder / "words.json")

    def tokens(self) -> Ragged:
        """Return each document's words, as indices into `words()`."""
        return self.store.read_rows("tokens")

    def features(self) -> csr_array:
        """Return the feature matrix, before any shift of indices that start at 1."""
        last_index = max(facts.last_index for facts in self.files)
        return self.store.read_matrix("features", last_index + 2)
