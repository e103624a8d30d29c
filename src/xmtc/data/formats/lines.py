"""This module reads the formats that have one document on each line.

They are LibMultiLabel's, Annif's, fastText's, and plain text.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from xmtc.data.formats.blocks import Contents, ReadOptions, Record, text_contents
from xmtc.data.formats.source import Source

_FASTTEXT_LABEL = re.compile(r"__label__(?<!\S__label__)(\S*)")


def read_libmultilabel(source: Source, options: ReadOptions) -> Contents:
    """Read lines of the form `[id<TAB>]labels<TAB>text`. Any further tabs belong to the text."""
    n_tabs = count_tabs(source.head)
    split = label_splitter(line.split("\t")[n_tabs - 1] for line in source.head if "\t" in line)

    # Documents that are yet to be tagged may come as id<TAB>text.
    firsts = [line.partition("\t")[0] for line in source.head]
    are_labels = not set(split(" ".join(firsts))).isdisjoint(options.label_attributes)
    has_ids = options.ignore_labels and not are_labels and len({*firsts} - {""}) == len(firsts)

    def records() -> Iterator[Record]:
        for _, cells in _rows(source, ["id", "labels", "text"][-n_tabs - 1 :]):
            yield Record(cells[-1], split(cells[-2]), cells[0] if n_tabs == 2 or has_ids else None)

    return text_contents(records())


def read_annif(source: Source, options: ReadOptions) -> Contents:
    """Read lines of the form `text<TAB><uri> <uri>`. The URIs are the labels."""

    def records() -> Iterator[Record]:
        for number, (text, subjects) in _rows(source, ["text", "subjects"]):
            labels = subjects.split()
            if "\t" in subjects.strip() and not all(label[0] == "<" for label in labels):
                raise source.error("has a third column; write text<TAB><uri> <uri>", number)
            yield Record(text, [label.removeprefix("<").removesuffix(">") for label in labels])

    return text_contents(records())


def read_fasttext(source: Source, options: ReadOptions) -> Contents:
    """Read lines in which every word that starts with `__label__` is a label."""
    parts = (_FASTTEXT_LABEL.split(line) for _, line in source.filled_lines())
    return text_contents(Record("".join(p[::2]).strip(), [*filter(None, p[1::2])]) for p in parts)


def read_text(source: Source, options: ReadOptions) -> Contents:
    """Read every line as a document without labels.

    A blank line is a document too, so that the lines stay in step with those of a label file.
    """
    return text_contents(Record(line) for _, line in source.lines())


def count_tabs(head: list[str]) -> int:
    """Return 2 if more lines have at least two tabs than have exactly one, and otherwise 1."""
    counts = Counter(min(line.count("\t"), 2) for line in head)
    return 2 if counts[2] > counts[1] else 1


def label_splitter(sample: Iterable[str]) -> Callable[[str], list[str]]:
    """Return a function that splits a cell into labels, chosen by a `sample` of such cells.

    Spaces separate labels. So do commas if all labels are numbers, as in PECOS's files.
    """
    if all(re.fullmatch(r"[\d,\s]*", cell) for cell in sample):
        return lambda cell: cell.replace(",", " ").split()
    return str.split


def _rows(source: Source, columns: list[str]) -> Iterator[tuple[int, list[str]]]:
    for number, line in source.lines():
        cells = line.split("\t", len(columns) - 1)
        if len(cells) == len(columns):
            yield number, cells
        elif not line.strip():
            source.notice("blank lines skipped", number)
        else:
            layout = "<TAB>".join(columns)
            raise source.error(f"has too few tabs; write {layout}, also around empty cells", number)
