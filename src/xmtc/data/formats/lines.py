"""This module reads the formats that have one document on each line.

They are LibMultiLabel's, Annif's, fastText's, and plain text.
"""

import re
from collections import Counter
from collections.abc import Iterator

from xmtc.data.formats.blocks import Contents, Record, text_contents
from xmtc.data.formats.labels.style import labels_on, line_reader
from xmtc.data.formats.options import ReadOptions
from xmtc.data.formats.source import Source

_FASTTEXT_LABEL = re.compile(r"__label__(?<!\S__label__)(\S*)")
_JOINED_LABELS = re.compile(r"[,;|]|__label__")
_BETWEEN_LABELS = re.compile(r"(?<=[^,;|])[,;|]*(?:__label__|$)")  # with commas, or with nothing


def read_libmultilabel(source: Source, options: ReadOptions) -> Contents:
    """Read lines of the form `[id<TAB>]labels<TAB>text`. Any further tabs belong to the text."""
    n_tabs = count_tabs(source.head)
    cells = (line.split("\t")[n_tabs - 1] for line in source.head if "\t" in line)
    read, layout = line_reader(source, () if options.ignore_labels else cells, options.layout)

    # Documents that are yet to be tagged may come as id<TAB>text.
    firsts = [line.partition("\t")[0] for line in source.head]
    words = {word for cell in firsts for word in (*cell.split(), *re.split(r"[,;|]\s*", cell))}
    are_labels = not words.isdisjoint(options.label_attributes)
    has_ids = options.ignore_labels and not are_labels and len({*firsts} - {""}) == len(firsts)

    def records() -> Iterator[Record]:
        for number, cells in _rows(source, ["id", "labels", "text"][-n_tabs - 1 :]):
            labels = labels_on(source, number, read, cells[-2])
            yield Record(cells[-1], labels, cells[0] if n_tabs == 2 or has_ids else None)

    return text_contents(records(), layout)


def read_annif(source: Source, options: ReadOptions) -> Contents:
    """Read lines of the form `text<TAB><uri> <uri>`. The URIs are the labels."""

    def records() -> Iterator[Record]:
        for number, (text, subjects) in _rows(source, ["text", "subjects"]):
            labels = subjects.split()
            if "\t" in subjects.strip() and not all(label[0] == "<" for label in labels):
                remedy = f"name the columns with {options.setting('columns')}"
                raise source.error(f"has a third column; {remedy}, or leave it out", number)
            yield Record(text, [label.removeprefix("<").removesuffix(">") for label in labels])

    return text_contents(records())


def read_fasttext(source: Source, options: ReadOptions) -> Contents:
    """Read lines in which every word that starts with `__label__` is a label."""
    given = options.layout
    is_given = given.label_separator not in ("auto", "space") or given.weighted_labels
    read, layout = line_reader(source, (), given)

    def records() -> Iterator[Record]:
        for number, line in source.filled_lines():
            parts = _FASTTEXT_LABEL.split(line)
            words = parts[1::2]
            if _JOINED_LABELS.search(" ".join(words)):
                words = [label for word in words for label in _BETWEEN_LABELS.split(word)]
            if is_given:
                words = [label for word in words for label in labels_on(source, number, read, word)]
            yield Record("".join(parts[::2]).strip(), [*filter(None, words)])

    return text_contents(records(), layout)


def read_text(source: Source, options: ReadOptions) -> Contents:
    """Read every line as a document without labels.

    A blank line is a document too, so that the lines stay in step with those of a label file.
    """
    return text_contents(Record(line) for _, line in source.lines())


def count_tabs(head: list[str]) -> int:
    """Return 2 if more lines have at least two tabs than have exactly one, and otherwise 1."""
    counts = Counter(min(line.count("\t"), 2) for line in head)
    return 2 if counts[2] > counts[1] else 1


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
