"""This module finds the test documents and the labels that the pairs of `dataset.filter` mean."""

import re
from array import array
from collections.abc import Mapping
from itertools import count

import numpy as np
from scipy.sparse import coo_array, csr_array

from xmtc.data.cache.labelling import Labelling
from xmtc.data.cache.parsed import ParsedFiles, has_role
from xmtc.data.formats.pairs import read_pairs, whole_number
from xmtc.data.formats.source import Source
from xmtc.data.formats.values import excerpt

_LEFT_OUT = -1


def read_filter(
    source: Source, parsed: ParsedFiles, test_rows: np.ndarray, labelling: Labelling
) -> csr_array:
    """Return a matrix (test documents, labels) with a 1 for each of the file's pairs.

    The file counts the rows of the files that the test documents come from. So a pair is left out
    if its document is not in the test set, or if `label_fraction` has dropped its label.
    """
    role = "test" if any(facts.role == "test" for facts in parsed.files) else "train"
    file_rows = np.flatnonzero(has_role(parsed.files, role))
    if len(parsed.rows(role)) < len(file_rows):
        raise source.error(
            "counts rows as they stand, but the rows of one document were merged; set "
            "dataset.merge_rows=false, or give each document one row"
        )
    places = np.full(sum(facts.n_rows for facts in parsed.files), _LEFT_OUT)
    places[test_rows] = np.arange(len(test_rows))

    rows, labels = _read(source, parsed, _label_ids(parsed, labelling), role, len(file_rows))
    documents = places[file_rows[rows]]
    is_kept = (documents != _LEFT_OUT) & (labels != _LEFT_OUT)
    if not len(rows):
        source.remark("lists no pairs, so nothing is filtered")
    elif role == "train" and (documents == _LEFT_OUT).all():
        source.remark(
            "has no pair of a test document, so nothing is filtered; without dataset.test, its "
            "rows are those of the training file"
        )
    entries = np.ones(is_kept.sum(), np.float32), (documents[is_kept], labels[is_kept])
    return coo_array(entries, (len(test_rows), len(labelling.labels))).tocsr().sign()


def warn_of_true_labels(source: Source, pairs: csr_array, truth: csr_array) -> None:
    """Warn if the filter has true labels. The benchmarks take their pairs out of the truth."""
    if n_true := pairs.multiply(truth).count_nonzero():
        source.remark(
            f"{n_true:,} of its {pairs.nnz:,} pairs are true labels, which can then never be "
            "found; check that it is the test file's filter"
        )


def _label_ids(parsed: ParsedFiles, labelling: Labelling) -> dict[str, int]:
    """Return the id of each label, as the documents write it and as predictions do."""
    ids = dict(zip(labelling.labels, count()))
    ids.update((label, labelling.ids.get(label, _LEFT_OUT)) for label in parsed.label_names)
    return ids


def _read(
    source: Source, parsed: ParsedFiles, ids: Mapping[str, int], role: str, n_rows: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the row and the label's id of each pair, and refuse those that cannot be meant."""
    rows, labels = array("q"), array("q")
    unknown: list[tuple[int, str]] = []
    for number, row, label in read_pairs(source):
        if row >= n_rows:
            file = "test file" if role == "test" else "training file"
            problem = f"has the row {row:,}, but the {file} has the rows 0 to {n_rows - 1:,}"
            raise source.error(f"{problem}; check that it is that file's filter", number)
        if (found := ids.get(label)) is None:
            found = ids.get(str(whole_number(label))) if label[0].isdigit() else None
        if found is None:
            unknown.append((number, label))
            source.notice("pairs with a label that the dataset lacks, left out", number)
        else:
            rows.append(row)
            labels.append(found)
    # Unless the files declare their labels, they lack those that no document has.
    if unknown and (parsed.n_declared_labels or len(unknown) > len(rows)):
        (number, label), names = unknown[0], parsed.label_names
        remedy = f"write a label as the documents do, such as {excerpt(names[0])}"
        if (n_labels := parsed.n_declared_labels) and names[0] == "0":
            remedy = f"its labels are 0 to {n_labels - 1:,}"
        if re.fullmatch(r"[\d.]+[\s,;|]+[\d.]+", label):
            remedy = "give two values on each line, and save a table without its index"
        raise source.error(f"the dataset has no label {excerpt(label)}; {remedy}", number)
    return np.array(rows, np.int64), np.array(labels, np.int64)
