"""This module writes and reads JSON files, and makes users' text safe for a table's cell."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from xmtc.files.atomic import staged

_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def write_json(
    path: Path, value: Any, indent: int | None = 2, default: Callable[[Any], Any] | None = None
) -> None:
    """Write `value` atomically as JSON in UTF-8. `default` converts what JSON cannot hold."""
    text = json.dumps(value, indent=indent, ensure_ascii=False, default=default) + "\n"
    with staged(path) as draft:
        # A lone surrogate has no UTF-8 form; its backslash escape is the JSON for it.
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")


def plain_value(value: Any) -> Any:
    """Convert a value for JSON: a set to a list, NumPy's types to Python's, the rest to text."""
    if isinstance(value, set | frozenset):
        return sorted(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def without_controls(text: str) -> str:
    """Replace each control character, such as NUL, by U+FFFD. Tabs and line breaks stay.

    Many programs end a text at a NUL, or take its file for a binary one.
    """
    return _CONTROLS.sub("\ufffd", text)


def as_cell(text: str) -> str:
    """Return text for a CSV cell, with an apostrophe before anything that looks like a formula."""
    text = without_controls(text)
    is_formula = re.match(r"\s*[-=+@]|[\t\r]", text) and not re.fullmatch(r"-[\d.]*", text)
    return f"'{text}" if is_formula else text
