"""This module reads or counts how often labels occur together, for the methods that use that."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array, csr_array

from xmtc.data.corpus import Corpus
from xmtc.data.dataset import identify
from xmtc.data.formats import npz
from xmtc.data.formats.archives import file_on_disk
from xmtc.data.formats.source import Source
from xmtc.errors import require
from xmtc.files import fingerprint


@dataclass(frozen=True)
class Cooccurrence:
    """A `Cooccurrence` gives counts of label pairs from outside the labels that a method sees.

    Args:
        path: The file that holds the counts. If it is None, they come from the training labels
            before any were hidden.
    """

    path: Path | None

    def __post_init__(self) -> None:
        require(
            self.path is None or file_on_disk(self.path),
            f"cooccurrence must be train, complete or a file; there is no file {self.path}",
        )

    def __str__(self) -> str:
        origin = self.path.name if self.path else "the complete training labels"
        return f"label co-occurrence from {origin}"

    def content_fingerprint(self, cache_dir: Path) -> str:
        if self.path is None:
            return "complete"
        return fingerprint(*identify(self.path, cache_dir))

    def counts(self, complete: Corpus) -> tuple[csr_array, list[str]]:
        """Return the counts, of shape (known labels, known labels), and warnings about the file.

        `complete` is the corpus before any of its labels were hidden.
        """
        names = complete.label_names[: complete.n_known_labels]
        if self.path is None:
            labels = complete.train.labels[:, : len(names)]
            return csr_array(labels.T @ labels), []
        source = Source(self.path)
        counts = (_read_matrix if npz.is_npz(source) else _read_pairs)(source, names)
        if not counts.count_nonzero():
            raise source.error(f"has no count for any of the data's labels, such as {names[0]!r}")
        return counts, source.warnings


def _read_matrix(source: Source, names: list[str]) -> csr_array:
    """Read the counts from a square matrix in an npz file.

    If all labels are numbers, a label's row is that number. Otherwise it is its index in `names`.
    """
    matrix = npz.read_matrix(source, "labels")
    is_numbered = all(name.isdecimal() for name in names)
    rows = np.array(list(map(int, names))) if is_numbered else np.arange(len(names))
    n, width = matrix.shape
    if n != width or (n <= rows.max() if is_numbered else n != len(names)):
        size = f"{rows.max() + 1:,}"
        raise source.error(f"is {n:,} x {width:,}; the labels need a matrix of {size} x {size}")
    if (matrix.data < 0).any():
        raise source.error("holds a negative number; give counts")
    return matrix[rows][:, rows]


def _read_pairs(source: Source, names: list[str]) -> csr_array:
    """Read the counts from lines of the form `label<TAB>label<TAB>count`."""
    ids = {name: number for number, name in enumerate(names)}
    entries = []
    for order, (number, line) in enumerate(source.filled_lines()):
        *pair, cell = (field.strip() for field in line.split("\t"))
        try:
            count = float(cell)
        except ValueError:
            if order == 0 and len(pair) == 2 and not ids.keys() & pair:  # a header
                continue
            count = math.nan
        if len(pair) != 2 or not 0 <= count < 1e30:
            raise source.error("write label<TAB>label<TAB>count, with a count of 0 or more", number)
        if pair[0] in ids and pair[1] in ids:
            entries.append((ids[pair[0]], ids[pair[1]], count))
        else:
            source.notice("pairs with a label that the training set lacks, left out", number)
    rows, columns, counts = np.reshape(entries, (-1, 3)).T
    places = rows.astype(np.int32), columns.astype(np.int32)
    return coo_array((counts, places), shape=(len(names),) * 2, dtype=np.float32).tocsr()
