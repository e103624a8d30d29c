"""Readers for tables of records, and for the field's own file formats."""

from collections.abc import Callable

from xmtc.data.formats import arff, libsvm, lines, npz
from xmtc.data.formats.blocks import Contents, ReadOptions
from xmtc.data.formats.detect import detect
from xmtc.data.formats.source import Source
from xmtc.data.formats.tables import delimited, json_rows, parquet, spreadsheet
from xmtc.data.formats.tables.records import TableFormat
from xmtc.errors import require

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
    """The format that `setting` names, or for "auto" the one that the content shows."""
    setting, choices = "csv" if setting == "tsv" else setting, ["auto", *READERS]
    require(setting in choices, f"the format must be one of {', '.join(choices)}; got {setting!r}")
    return detect(source, options or ReadOptions()) if setting == "auto" else setting
