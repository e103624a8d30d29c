"""This module holds `Cell`, the unit of every table."""

from typing import NamedTuple

HIT, MISS = "\u2713\u00a0", "\u2717\u00a0"  # A tick or a cross goes before a predicted label.


class Cell(NamedTuple):
    """A `Cell` is a piece of plain text with its style. `mark` is a footnote sign, such as "*"."""

    text: str
    bold: bool = False
    italic: bool = False
    mark: str = ""


def one_line(text: str) -> str:
    """Return the text with single spaces in place of all line breaks and control characters."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
