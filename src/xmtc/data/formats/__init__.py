"""Readers for the field's file formats."""

from collections.abc import Callable

from xmtc.data.formats import arff, jsonl, lines, npz, sparse
from xmtc.data.formats.contents import Contents, Hints
from xmtc.data.formats.detect import detect
from xmtc.data.source import Source
from xmtc.errors import require

READERS: dict[str, Callable[[Source, Hints], Contents]] = {
    "jsonl": jsonl.read,
    "libmultilabel": lines.read_libmultilabel,
    "fasttext": lines.read_fasttext,
    "annif": lines.read_annif,
    "text": lines.read_text,
    "sparse": sparse.read,
    "arff": arff.read,
    "npz": npz.read,
}


def choose_format(source: Source, setting: str) -> str:
    """The format that `setting` names, or for "auto" the one that the content shows."""
    choices = ["auto", *READERS]
    require(setting in choices, f"the format must be one of {', '.join(choices)}; got {setting!r}")
    return detect(source) if setting == "auto" else setting
