"""This module reads the file of `dataset.label_names`, which gives labels readable names."""

import csv
import json
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from xmtc.data.formats.source import Source
from xmtc.data.formats.tables import spreadsheet
from xmtc.data.formats.values import as_text


class LabelNames(NamedTuple):
    """`LabelNames` say what the labels are called.

    Attributes:
        labels: The labels, as predictions give them.
        captions: A readable name for each label, if the labels themselves are codes.
    """

    labels: list[str]
    captions: list[str] | None


def name_labels(labels: list[str], source: Source) -> LabelNames:
    """Return `labels` with the names that the file gives them.

    If the file is a table of label and name, in either order, the names become captions. If it is
    a list of names, the labels must be numbers, and label n is replaced by name n, counted from 0.
    """
    tables = _tables(source)
    for table in tables:
        for captions in (_pairs(table), _pairs(row[1::-1] for row in table)):
            n_known = len(captions.keys() & set(labels))
            if n_known and 2 * n_known > min(len(labels), len(table)):
                return LabelNames(labels, [captions.get(label, label) for label in labels])
    names = ["\t".join(map(as_text, cells)).strip() for cells in tables[0]]
    if names and names[0].lower() in ("name", "label"):
        last = max((int(label) for label in labels if label.isdecimal()), default=0)
        if len(names) == last + 2:  # one name too many, so the first is a header
            names = names[1:]
    for label in labels:
        if not (label.isdecimal() and int(label) < len(names)):
            raise source.error(
                f"names the labels 0 to {len(names) - 1:,}, but the data has the label {label!r}; "
                "write label<TAB>name on each line, or one name a line for labels that are numbers"
            )
    return LabelNames([names[int(label)] for label in labels], None)


def _tables(source: Source) -> list[list[list[Any]]]:
    """Return every way to read the file as a table: one for each sheet or delimiter."""
    if spreadsheet.is_xlsx(source):
        return [[cells for _, cells in rows] for _, rows in spreadsheet.sheets(source)]
    lines = [line.replace("\r", " ") for _, line in source.lines()]
    with suppress(ValueError):
        value = json.loads("\n".join(lines))
        if isinstance(value, dict):
            return [list(map(list, value.items()))]
        if isinstance(value, list):
            return [[[name] for name in value]]
    tables = [[line.split("\t") for line in lines]]
    for delimiter in ",;":
        with suppress(csv.Error):
            tables.append(list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True)))
    return tables


def _pairs(table: Iterable[Sequence[object]]) -> dict[str, str]:
    rows = ([unicodedata.normalize("NFC", as_text(c)).strip() for c in row[:2]] for row in table)
    # Annif writes its labels as <uri>.
    return {r[0].removeprefix("<").removesuffix(">"): r[1] for r in rows if len(r) == 2 and r[1]}
