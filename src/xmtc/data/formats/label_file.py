"""This module reads labels that are kept in a separate file, with one row for each document."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from xmtc.data.formats import npz
from xmtc.data.formats.blocks import Block, Contents, Labels, numbered_labels
from xmtc.data.formats.lines import label_splitter
from xmtc.data.formats.source import Source
from xmtc.data.ragged import Ragged


def attach(contents: Contents, documents: Source, label_file: Source) -> Contents:
    """Return `contents`, which were read from `documents`, with the labels in `label_file`.

    The two files must have the same number of rows, except for blank lines at the end of either.
    """
    labels, declared = _read(label_file)
    n_labelled = int(np.flatnonzero(labels.rows.lengths).max(initial=-1)) + 1

    def blocks() -> Iterator[Block]:
        n_documents = n_filled = 0
        for content, _, ids in contents.blocks:
            start = n_documents
            if isinstance(content, list):
                n_documents += len(content)
                n_filled = max(
                    [n_filled, *(n for n, t in enumerate(content, start + 1) if t.strip())]
                )
            else:
                n_documents = n_filled = start + content.shape[0]
            if rows := range(start, min(n_documents, len(labels.rows))):
                used = labels.rows.take(np.array(rows))
                codes, local = np.unique(used.values, return_inverse=True)
                names = [labels.names[code] for code in codes.tolist()]
                part = Labels(Ragged(local, used.offsets), names)
                yield Block(content[: len(rows)], part, ids and ids[: len(rows)])
        if n_filled > len(labels.rows) or n_labelled > n_documents:
            raise label_file.error(
                f"has {len(labels.rows):,} rows but {documents.name} has {n_documents:,}; "
                "give each document one row, an empty one if it has no labels"
            )

    return replace(contents, blocks=blocks(), label_names=declared)


def _read(source: Source) -> tuple[Labels, Sequence[str]]:
    """Return the labels of all rows, and the label names that the file declares, if any."""
    if npz.is_npz(source):
        matrix = npz.read_matrix(source, "labels") > 0
        names = numbered_labels(matrix.shape[1])
        return Labels(Ragged(matrix.indices, matrix.indptr), names), names
    split = label_splitter(source.head)
    return Labels.from_names(split(line) for _, line in source.lines()), ()
