"""This module reads LIBSVM's multi-label format, whose lines look like `3,17 5:0.2 9:1`.

The Extreme Classification Repository uses the same lines, under a header of three counts:
`documents features labels`. The scanner is imported only when a file is read, since it loads numba.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.formats import limits
from xmtc.data.formats.blocks import (
    Block,
    Contents,
    Labels,
    check_declared,
    numbered_labels,
)
from xmtc.data.formats.options import ReadOptions
from xmtc.data.formats.source import Source
from xmtc.data.ragged import Ragged

if TYPE_CHECKING:
    from xmtc.data.formats.libsvm_scan import Scan

HEADER = re.compile(r"\s*([0-9]{1,30})\s+([0-9]{1,30})\s+([0-9]{1,30})\s*")


class _Header(NamedTuple):
    """A `_Header` holds the three counts that a file's header declares, and its line number."""

    line: int
    rows: int
    features: int
    labels: int


def read(source: Source, options: ReadOptions) -> Contents:
    """Read a LIBSVM file, with or without the header."""
    header = _read_header(source)
    return Contents(
        _blocks(source, header, options),
        is_text=False,
        n_features=header.features if header else None,
        label_names=numbered_labels(header.labels) if header else (),
        may_count_from_one=True,
    )


def _read_header(source: Source) -> _Header | None:
    for first, chunk in islice(source.chunks(), 1):
        start = re.match(rb"(\s*(#[^\n]*)?\n)*([^\n]*)", chunk)  # past blank lines and comments
        if start and (match := HEADER.fullmatch(start[3].decode())):
            line = first + chunk.count(b"\n", 0, start.start(3))
            rows, features, labels = map(int, match.groups())
            check_declared(source, line, rows=rows, features=features, labels=labels)
            return _Header(line, rows, features, labels)
    return None


def _blocks(source: Source, header: _Header | None, options: ReadOptions) -> Iterator[Block]:
    """Yield the file's documents, and check their number against the header.

    A blank line may be a document without labels or features. It counts as one only if the header's
    number of documents needs it, and is otherwise skipped.
    """
    from xmtc.data.formats.libsvm_scan import BLANK, ROW

    @cache
    def n_empty_documents() -> int:
        if header is None:
            return 0
        kinds = np.concatenate([scan.kinds for _, scan in _scans(source, header, options)])
        missing = header.rows - np.count_nonzero(kinds == ROW)
        n_inner = np.count_nonzero(np.trim_zeros(kinds - BLANK, "b") == 0)
        return int(missing) if missing >= n_inner else 0

    n_rows = n_blank = 0
    for first, scan in _scans(source, header, options):
        is_row = scan.kinds == ROW
        for line in np.flatnonzero(scan.kinds == BLANK).tolist():
            n_blank += 1
            is_row[line] = n_blank <= n_empty_documents()
            if not is_row[line]:
                source.notice("blank lines skipped", first + line)
        if is_row.any():
            n_rows += int(is_row.sum())
            yield _block(scan, np.append(True, is_row))
    if header and n_rows != header.rows:
        raise source.error(
            f"the header promises {header.rows:,} documents but {n_rows:,} follow; "
            "the file may be cut short, or else correct the header",
            header.line,
        )


def _block(scan: "Scan", bounds: np.ndarray) -> Block:
    offsets = scan.feature_offsets[bounds]
    shape = (len(offsets) - 1, int(scan.indices.max(initial=0)) + 1)
    features = csr_array((scan.values, scan.indices, offsets), shape=shape)
    features.sum_duplicates()
    return Block(features, Labels.from_numbers(Ragged(scan.labels, scan.label_offsets[bounds])))


def _scans(
    source: Source, header: _Header | None, options: ReadOptions
) -> Iterator[tuple[int, "Scan"]]:
    """Yield each chunk's first line number and its scan, and raise an error at the first fault."""
    from xmtc.data.formats import libsvm_scan
    from xmtc.data.formats.libsvm_scan import Fault

    # An index equal to the header's width is right if the dataset turns out to count from 1.
    last_feature = header.features if header else limits.FEATURES
    last_label = header.labels - 1 if header and not options.ignore_labels else limits.LABELS
    bound = "what the header declares; correct one of them" if header else "the limit; renumber"
    problems = {
        Fault.LABEL: "labels must be whole numbers from 0, joined by commas",
        Fault.PAIR: "write each feature as index:value, with spaces between",
        Fault.VALUE: "the value is not a finite number; replace it or leave the feature out",
        Fault.LARGE_LABEL: f"a label is above {last_label:,}, {bound}",
        Fault.LARGE_INDEX: f"the index is above {last_feature:,}, {bound}",
    }
    for first, chunk in source.chunks():
        if header and first <= header.line:
            first, chunk = header.line + 1, chunk.split(b"\n", header.line)[-1]
        fault, at, scan = libsvm_scan.scan(chunk, last_feature, last_label)
        if fault:
            word = re.split(rb"[ \t\r\n]", chunk[at : at + 40])[0].decode(errors="replace")
            line = first + chunk.count(b"\n", 0, at)
            raise source.error(f"at {word!r}: {problems[fault]}", line)
        yield first, scan
