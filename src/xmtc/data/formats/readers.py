"""This module lists the reader for each format, and chooses the format of a file."""

from collections.abc import Callable

from xmtc.data.formats import arff, libsvm, lines, npz
from xmtc.data.formats.blocks import Contents, ReadOptions
from xmtc.data.formats.detect import detect
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables import delimited, json_rows, parquet, spreadsheet
from xmtc.data.formats.tables.records import TableFormat
from xmtc.errors import require_choice

TABLES = {
    "csv": TableFormat(delimited.rows),
    "xlsx": TableFormat(spreadsheet.rows),
    "parquet": TableFormat(parquet.rows),
    "json": TableFormat(json_rows.array),
    "jsonl": TableFormat(json_rows.lines),
}
READERS: dict[str, Callable[[Source, ReadOptions], Contents]] = {
    **TABLES,
    "libmultilabel": lines.read_libmultilabel,
    "fasttext": lines.read_fasttext,
    "annif": lines.read_annif,
    "text": lines.read_text,
    "sparse": libsvm.read,
    "arff": arff.read,
    "npz": npz.read,
}


def choose_format(source: Source, setting: str, options: ReadOptions | None = None) -> str:
    """Return the format that `setting` names, or detect it in the file if `setting` is "auto".

    The result is a key of `READERS`. "tsv" is accepted as another name for "csv".
    """
    if setting == "tsv":
        return "csv"
    require_choice("the format", setting, ["auto", *READERS])
    return detect(source, options or ReadOptions()) if setting == "auto" else setting
