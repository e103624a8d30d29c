"""This module lists the reader for each format, chooses the format of a file, and reads it."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain

from xmtc.data.formats import arff, documents, libsvm, lines, markup, npz
from xmtc.data.formats.blocks import Contents
from xmtc.data.formats.detect import detect
from xmtc.data.formats.options import ReadOptions
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables import delimited, json_rows, parquet, references, spreadsheet
from xmtc.data.formats.tables.records import TableFormat
from xmtc.errors import require_choice

TABLES = {
    "csv": TableFormat(delimited.rows),
    "xlsx": TableFormat(spreadsheet.rows),
    "parquet": TableFormat(parquet.rows),
    "json": TableFormat(json_rows.array),
    "jsonl": TableFormat(json_rows.lines),
    "ris": TableFormat(references.rows),
    "wos": TableFormat(references.rows),
}
_READERS: dict[str, Callable[[Source, ReadOptions], Contents]] = {
    **TABLES,
    "libmultilabel": lines.read_libmultilabel,
    "fasttext": lines.read_fasttext,
    "annif": lines.read_annif,
    "text": lines.read_text,
    "documents": documents.read,
    "sparse": libsvm.read,
    "arff": arff.read,
    "npz": npz.read,
}


def choose_format(source: Source, setting: str, options: ReadOptions | None = None) -> str:
    """Return the format that `setting` names, or detect it in the file if `setting` is "auto".

    The result is a name that `read` takes. "tsv" is accepted as another name for "csv".
    """
    if setting == "tsv":
        return "csv"
    require_choice("the format", setting, ["auto", *_READERS])
    return detect(source, options or ReadOptions()) if setting == "auto" else setting


def choose_format_without_labels(source: Source, options: ReadOptions) -> str:
    """Detect the format of a file whose labels are in another. Tabs are part of its text."""
    name = detect(source, options, tabs_are_text=True)
    return "text" if name == "fasttext" else name


def read(source: Source, name: str, options: ReadOptions) -> Contents:
    """Read a file in the format `name`."""
    contents = _READERS[name](source, options)
    if name in TABLES or not contents.is_text or not (first := next(contents.blocks, None)):
        return contents
    # Outside a table, the whole text is one field.
    blocks, texts = chain([first], contents.blocks), [text for text in first.content if text]
    if not markup.holds_html("text", texts, options):
        return replace(contents, blocks=blocks)
    plain = (block._replace(content=list(map(markup.to_text, block.content))) for block in blocks)
    return replace(contents, blocks=plain, layout=replace(contents.layout, html_fields=["text"]))
