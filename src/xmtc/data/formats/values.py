"""This module reads one value of a record as text, as a truth value, or as a nested structure."""

import ast
import json
import re
import reprlib
import warnings
from typing import Any

YES = frozenset({"1", "1.0", "true", "yes", "y", "x", "ja", "wahr", "oui"})
NO = frozenset({"0", "0.0", "false", "no", "n", "nein", "falsch", "non"})

# In a script without spaces, two characters count as a word.
_WORD = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]{2}|\S+")
ENTITY = re.compile(r"&#?\w{1,32};")  # of HTML
_LONGEST_LITERAL = 1 << 20
_MOST_SIGNS = 40_000  # Python's parser takes about a kilobyte for each token.
_STRUCTURE = re.compile(r"""\s*([\[(]\s*)*\{\s*["']|\s*\[\s*[\[(]\s*["'\d]""")


class Fraction(str):
    """A `Fraction` is a JSON number as it was written, so that the label 1.10 is not 1.1."""


class Displayed(str):
    """A `Displayed` is a number or a date as a workbook shows it. No separator splits 1,200."""


def as_text(value: Any) -> str:
    """Return a cell's value as a spreadsheet shows it: 7.0 is "7", and a missing value is ""."""
    if isinstance(value, str):
        return value
    if is_missing(value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    try:
        return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    except RecursionError:  # JSON that was just shallow enough to be parsed
        return reprlib.repr(value)


def truth(value: Any) -> bool | None:
    """Return whether `value` says yes, as true and any number above 0 do, or None if it is neither.

    A missing value says no.
    """
    if isinstance(value, int | float | Fraction):
        return value > 0 if isinstance(value, int) else float(value) > 0
    if isinstance(value, list | dict):
        return None
    word = as_text(value).strip().lower()
    return True if word in YES else False if word in NO or not word else None


def starts_a_structure(text: str) -> bool:
    """Return whether `text` starts as a written-out object, or a list of objects or lists, does."""
    return bool(_STRUCTURE.match(text))


def structure(value: Any) -> Any:
    """Return the list or the dict that a string writes out in JSON or Python, or else `value`."""
    if not isinstance(value, str) or value.lstrip()[:1] not in ("[", "{"):
        return value
    try:
        return json.loads(value, parse_float=Fraction, strict=False)
    except (ValueError, RecursionError):
        if len(value) > _LONGEST_LITERAL or len(re.findall(r"[^\w\s]", value)) > _MOST_SIGNS:
            return value
    try:
        with warnings.catch_warnings(action="ignore"):  # about unknown escapes
            # NumPy writes an array of objects without commas.
            parsed = ast.literal_eval(re.sub(r"\}\n\s*\{", "},{", value.strip()))
        repr(parsed)  # This fails for a hexadecimal number with too many digits to become text.
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, OverflowError):
        return value
    return parsed if isinstance(parsed, list | dict) else value


def words_in(text: str) -> list[str]:
    """Return the first words of a text that have a letter, to judge whether it is prose."""
    words = text[:2000].split() if text.isascii() else _WORD.findall(text[:2000])
    return [word for word in words if word.isalpha() or any(map(str.isalpha, word))]


def excerpt(value: Any, length: int = 60) -> str:
    """Return the start of a value in quotes, as an example for a message."""
    text = as_text(value)
    return repr(text if len(text) <= length else f"{text[:length]}...")


def is_missing(value: Any) -> bool:
    """Return whether `value` is None, NaN, or one of pandas' markers NA and NaT."""
    try:
        return value is None or bool(value != value)  # NaN and NaT differ from themselves
    except TypeError:  # comparing NA gives NA, which is neither true nor false
        return True
