"""The file of `dataset.label_names`."""

import csv
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from xmtc.data.formats import spreadsheet
from xmtc.data.formats.fields import as_text
from xmtc.data.source import Source


class Named(NamedTuple):
    labels: list[str]
    captions: list[str] | None  # readable names beside labels that are codes


def name_labels(labels: list[str], source: Source) -> Named:
    """A table of label and name gives captions. A list, from label 0 on, replaces numbers."""
    if spreadsheet.is_xlsx(source):
        tables = [[cells for _, cells in next(spreadsheet.sheets(source))[1]]]
    else:
        lines = [line for _, line in source.lines()]
        tables = [[line.split("\t") for line in lines]]
        tables += [list(csv.reader(lines, delimiter=d, skipinitialspace=True)) for d in ",;"]
    for table in tables:
        captions = _pairs(table)
        n_known = len(captions.keys() & set(labels))
        if n_known and (2 * n_known > len(labels) or 2 * len(captions) > len(table)):
            return Named(labels, [captions.get(label, label) for label in labels])
    names = ["\t".join(map(as_text, cells)).strip() for cells in tables[0]]
    for label in labels:
        if not (label.isdecimal() and int(label) < len(names)):
            raise source.error(
                f"names the labels 0 to {len(names) - 1:,}, but the data has the label {label!r}; "
                "write label<TAB>name on each line, or one name a line for labels that are numbers"
            )
    return Named([names[int(label)] for label in labels], None)


def _pairs(table: Iterable[Sequence[object]]) -> dict[str, str]:
    rows = ([unicodedata.normalize("NFC", as_text(c)).strip() for c in row[:2]] for row in table)
    # Annif writes its labels as <uri>.
    return {r[0].removeprefix("<").removesuffix(">"): r[1] for r in rows if len(r) == 2 and r[1]}
