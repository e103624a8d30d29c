"""This module detects a file's format from its first lines.

A format wins if most lines look like it, so that one broken line is reported by that format's
reader and does not turn the file into something else.
"""

import re
from itertools import chain

from xmtc.data.formats import libsvm, lines, npz
from xmtc.data.formats.blocks import ReadOptions
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables import delimited, json_rows, parquet, spreadsheet


def detect(source: Source, options: ReadOptions) -> str:
    """Return the name of the format that the file appears to have."""
    if spreadsheet.is_xlsx(source):
        return "xlsx"
    if parquet.is_parquet(source):
        return "parquet"
    if npz.is_npz(source):
        return "npz"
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
    if any(re.search(r"(^|\s)__label__\S", line) for line in head):
        return "fasttext"
    if delimited.has_header(source, options):
        return "csv"
    has_pairs = any(re.match(r"[-+\d,\s]*\d:\S+(\s+\d+:|\s*$|\s*#)", line) for line in head)
    if libsvm.HEADER.fullmatch(head[0]) or (
        has_pairs and most(r"[-+\d,\s]*(\d:\S+(\s+\d+:.*)?)?\s*(#.*)?$")
    ):
        return "sparse"
    if ".csv" in (suffix.lower() for suffix in source.path.suffixes):
        return "csv"
    if all("\t" in line for line in head) if options.ignore_labels else most(r".*\t"):
        return _tabbed(source, [line for line in head if "\t" in line], options)
    return "text"


def _tabbed(source: Source, head: list[str], options: ReadOptions) -> str:
    """Return the format of a file whose lines have tabs, but which has no header."""
    last_cells = [cell for line in head if (cell := line.split("\t", 1)[1].strip())]
    if 2 * sum(bool(re.match(r"<\w+:\S+>(\s+<|$)", cell)) for cell in last_cells) > len(last_cells):
        return "annif"
    n_tabs = lines.count_tabs(head)
    firsts = [line.partition("\t")[0].split() for line in head]
    is_text = max(map(len, firsts)) > 1 and set(chain(*firsts)).isdisjoint(options.label_attributes)
    if options.ignore_labels and is_text:  # plain lines that happen to hold tabs
        return "text"
    rows = [cells[-2:] for line in head if len(cells := line.split("\t", n_tabs)) > n_tabs]
    n_labels, n_words = (sum(len(row[column].split()) for row in rows) for column in (0, 1))
    if n_labels > max(2 * n_words, 4 * len(rows)):
        raise source.error(
            "seems to have its text before its labels; if so, set the format to annif "
            "(text<TAB>labels), or to csv if it has a header; if not, to libmultilabel"
        )
    return "libmultilabel"
