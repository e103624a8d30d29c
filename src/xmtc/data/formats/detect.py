"""This module detects a file's format from its first lines.

A format wins if most lines look like it, so that one broken line is reported by that format's
reader and does not turn the file into something else.
"""

import re
from itertools import chain

from xmtc.data.formats import documents, foreign, libsvm, lines, npz
from xmtc.data.formats.options import ReadOptions
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables import delimited, json_rows, parquet, references, spreadsheet
from xmtc.data.formats.tables.header import guess_columns
from xmtc.data.formats.values import excerpt, words_in

_SUBJECTS = re.compile(r"<\w+:\S+>(\s+<|$)|<[^\s<>]+>(\s+<[^\s<>]+>)*$")  # as Annif writes them


def detect(source: Source, options: ReadOptions, tabs_are_text: bool = False) -> str:
    """Return the name of the format that the file appears to have."""
    if documents.are_documents(source):
        return "documents"
    if spreadsheet.is_xlsx(source):
        return "xlsx"
    if parquet.is_parquet(source):
        return "parquet"
    if npz.is_npz(source):
        return "npz"
    if name := references.recognise(source):
        return name
    foreign.refuse(source, options)
    # JSON comes before `source.head`, because a whole array may be one line that is past the limit.
    if re.match(r'\s*\[\s*(\{\s*"|\]\s*$)', source.first_piece):
        return "json"
    if json_rows.is_wrapped(source, options):
        return "json"
    head = [line for line in source.head if line[0] not in "#%"] or source.head
    if not head:
        return "text"

    def most(pattern: str) -> bool:
        return 2 * sum(bool(re.match(pattern, line)) for line in head) >= len(head)

    if head[0].lstrip().lower().startswith("@relation"):
        return "arff"
    if re.match(r'\s*\[\s*(\{\s*("|$)|$)', head[0]):
        return "json"
    if re.match(r'\s*\{\s*("|$)', head[0]) or most(r'\s*\{\s*"'):
        return "jsonl"
    if options.columns:
        return "csv"
    if any(re.search(r"(^|\s)__label__\S", line) for line in head):
        return "fasttext"
    if delimited.has_header(source, options):
        return "csv"
    has_pairs = any(re.match(r"[-+\d,\s]*\d:\S+(\s+\d+:|\s*$|\s*#)", line) for line in head)
    has_pairs = has_pairs and not most(r"[^#\t]*\t[^\t#]*[^\W\d_]{3}")  # weights before a text
    if libsvm.HEADER.fullmatch(head[0]) or (
        has_pairs and most(r"[-+\d,\s]*+((?<=\d):\S+(\s+\d+:.*)?\s*)?(#.*)?$")
    ):
        return "sparse"
    if ".csv" in (suffix.lower() for suffix in source.path.suffixes):
        return "csv"
    has_tabs = all("\t" in line for line in head) if options.ignore_labels else most(r".*\t")
    if has_tabs and not tabs_are_text:
        return _tabbed(source, [line for line in head if "\t" in line], options)
    return "text"


def _tabbed(source: Source, head: list[str], options: ReadOptions) -> str:
    """Return the format of a file whose lines have tabs, but which has no header."""
    last_cells = [cell for line in head if (cell := line.split("\t", 1)[1].strip())]
    if 2 * sum(bool(_SUBJECTS.match(cell)) for cell in last_cells) > len(last_cells):
        return "annif"
    n_tabs = lines.count_tabs(head)
    firsts = [line.partition("\t")[0].split() for line in head]
    is_text = max(map(len, firsts)) > 1 and set(chain(*firsts)).isdisjoint(options.label_attributes)
    if options.ignore_labels and is_text:  # plain lines that happen to hold tabs
        return "text"
    rows = [cells for line in head if len(cells := line.split("\t", n_tabs)) > n_tabs]
    *n_before, n_words = (sum(map(_count_words, cells)) for cells in zip(*rows, strict=True))
    if max(n_before) > max(2 * n_words, 4 * len(rows)):
        columns = options.setting("columns", guess_columns([line.split("\t") for line in head]))
        raise source.error(
            "seems to have its text before its labels, and no header; name its columns in order, "
            f"as with {columns}; if the text does come last, set "
            f"{options.setting('format', 'libmultilabel')}"
        )
    first, *rest = (line.split("\t") for line in head)
    if delimited.looks_like_a_header(first, rest, "\t") and _is_alone(first, rest):
        source.remark(
            f"the first line ({excerpt(' '.join(first))}) looks like a header, but was read as a "
            f"document; set {options.setting('format', 'csv')} if it is one, or libmultilabel"
        )
    return "libmultilabel"


def _count_words(cell: str) -> int:
    """Count a cell's words. Numbers count as one, since a document may have many such labels."""
    return max(len(words_in(cell)), bool(cell.strip()))


def _is_alone(first: list[str], rest: list[list[str]]) -> bool:
    """Return whether no later line has a text of one word, or the first line's label."""
    labels = {label for cells in rest for label in cells[-2].split()}
    return len(rest) > 2 and first[-2] not in labels and all(" " in cells[-1] for cells in rest)
