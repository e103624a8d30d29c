"""This module writes and reads JSON files, and makes users' text safe for a table's cell."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from xmtc.files.atomic import staged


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


def without_nul(text: str) -> str:
    """Replace each NUL by U+FFFD. Many programs end a text there, or take its file for binary."""
    return text.replace("\0", "\ufffd")


def as_cell(text: str) -> str:
    """Return text for a CSV cell, with an apostrophe before anything that looks like a formula."""
    text = without_nul(text)
    is_formula = re.match(r"\s*[-=+@]|[\t\r]", text) and not re.fullmatch(r"-[\d.]*", text)
    return f"'{text}" if is_formula else text
