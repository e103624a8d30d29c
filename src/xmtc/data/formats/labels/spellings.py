"""This module finds the labels that are one label, spelled in several ways."""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from xmtc.data.formats.values import ENTITY

_QUOTED = re.compile(r"""^(["'])([^"']+)\1$""")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")


def tidy(label: str) -> str:
    """Return a label with single spaces, and without quotes, entities or invisible characters."""
    label = ENTITY.sub(lambda entity: _character(entity[0]), label) if "&" in label else label
    if not label.isascii():
        label = unicodedata.normalize("NFC", _INVISIBLE.sub("", label))
    return " ".join(_QUOTED.sub(r"\2", label).split()) or label


def spellings(labels: Sequence[str]) -> list[list[int]]:
    """Group the positions of labels that differ only by case, spacing, Unicode form or a period."""
    groups = defaultdict(list)
    for at, label in enumerate(labels):
        is_plain = label.isascii() and "&" not in label and label[:1] not in "\"'"
        key = label if is_plain else unicodedata.normalize("NFKC", tidy(label))
        groups["".join(key.casefold().split()).removesuffix(".")].append(at)
    return list(groups.values())


def _character(entity: str) -> str:
    """Return what an entity stands for. Unlike a browser, leave "&notes;" as it is."""
    character = html.unescape(entity)
    return entity if character.endswith(";") and len(character) > 1 else character
