"""This module reads labels that are kept in a separate file, with one row for each document."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.formats import npz
from xmtc.data.formats.blocks import Block, Contents, Labels, check_declared, numbered_labels
from xmtc.data.formats.labels.style import LabelReader, labels_on, line_reader
from xmtc.data.formats.options import Layout
from xmtc.data.formats.source import Source
from xmtc.data.ragged import Ragged

_SHAPE = re.compile(r"\s*(\d{1,18})\s+(\d{1,18})\s*")
_PAIRS = re.compile(r"\s*\d+:[-+.\d]")


class _LabelFile(NamedTuple):
    """A `_LabelFile` holds the labels of all rows, the names that it declares, and its style."""

    labels: Labels
    declared: Sequence[str] = ()
    style: Layout = Layout()


def attach(contents: Contents, documents: Source, label_file: Source, given: Layout) -> Contents:
    """Return `contents`, which were read from `documents`, with the labels in `label_file`.

    The two files must have the same number of rows, except for blank lines at the end of either.
    """
    labels, declared, style = _read(label_file, given)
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
                yield Block(content[: len(rows)], labels.take(rows), ids and ids[: len(rows)])
        if n_filled > len(labels.rows) or n_labelled > n_documents:
            raise label_file.error(
                f"has {len(labels.rows):,} rows but {documents.name} has {n_documents:,}; "
                "give each document one row, an empty one if it has no labels"
            )

    layout = replace(contents.layout, label_fields=(), flag_fields=()).with_style_of(style)
    return replace(contents, blocks=blocks(), label_names=declared, layout=layout)


def _read(source: Source, given: Layout) -> _LabelFile:
    if npz.is_npz(source):
        return _of_matrix(npz.read_matrix(source, "labels"))
    if source.start.startswith(b"%%MatrixMarket"):
        return _of_matrix(_read_matrix_market(source))
    head, lines = source.head, source.lines()
    if len(head) > 1 and _SHAPE.fullmatch(head[0]) and all(map(_PAIRS.match, head[1:])):
        return _read_sparse(source, lines)
    read, style = line_reader(
        source, (line for _, line in islice(source.copy().lines(), 20_000)), given
    )
    return _LabelFile(_labels(source, lines, read), style=style)


def _labels(source: Source, lines: Iterator[tuple[int, str]], read: LabelReader) -> Labels:
    return Labels.from_names(labels_on(source, number, read, line) for number, line in lines)


def _read_sparse(source: Source, lines: Iterator[tuple[int, str]]) -> _LabelFile:
    """Read the line `rows labels`, and then a line of `label:weight` pairs for each row."""
    number, header = next(line for line in lines if line[1].strip())
    n_rows, n_labels = map(int, header.split())
    check_declared(source, number, rows=n_rows, labels=n_labels)
    read, _ = line_reader(source, (), Layout(weighted_labels=True))
    labels = _labels(source, lines, read)
    for name in labels.names:
        if not (re.fullmatch(r"0|[1-9][0-9]{0,17}", name) and int(name) < n_labels):
            problem = f"declares {n_labels:,} labels, numbered from 0, but has {name[:40]!r}"
            raise source.error(f"{problem}; write label:weight, or correct the header", number)
    if len(labels.rows) < n_rows or labels.rows.lengths[n_rows:].any():
        raise source.error(f"declares {n_rows:,} rows but has {len(labels.rows):,}", number)
    return _LabelFile(labels, numbered_labels(n_labels))


def _read_matrix_market(source: Source) -> csr_array:
    """Read a Matrix Market file. A zero byte or a matrix without rows crashes SciPy's parser."""
    from scipy.io import mminfo, mmread

    data = b"".join(chunk for _, chunk in source.chunks())
    if b"\0" in data:
        raise source.error(
            "has a zero byte; export it again", data.count(b"\n", 0, data.index(0)) + 1
        )
    try:
        n_rows, n_labels, n_entries, _, _, symmetry = mminfo(io.BytesIO(data))
        if n_entries > len(data):
            raise ValueError(f"it declares {n_entries:,} entries")
        if not (n_rows and n_labels) or (symmetry != "general" and n_rows != n_labels):
            raise ValueError(f"it declares a {symmetry} matrix of {n_rows:,} by {n_labels:,}")
    except (ValueError, OverflowError, RuntimeError) as error:
        raise source.error(f"has no valid Matrix Market header ({error})") from None
    check_declared(source, None, rows=n_rows, labels=n_labels)
    try:
        return csr_array(mmread(io.BytesIO(data)).real)
    except (ValueError, OverflowError, RuntimeError) as error:
        raise source.error(f"is not a valid Matrix Market file ({error})") from None


def _of_matrix(matrix: csr_array) -> _LabelFile:
    names, matrix = numbered_labels(matrix.shape[1]), matrix > 0
    return _LabelFile(Labels(Ragged(matrix.indices, matrix.indptr), names), names)
