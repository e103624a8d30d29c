"""This module splits a table's cell into labels, and finds the separator that a table uses."""

import ast
import csv
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

from xmtc.data.formats.tables.column_roles import Unclear, as_text

SEPARATORS = {"semicolon": ";", "bar": "|", "comma": ",", "space": " "}
# With "none", each cell is one label. With "flags", each column is, and its cells say yes or no.
CHOICES = ("auto", *SEPARATORS, "none", "flags")
_YES, _NO = {"1", "1.0", "true", "yes", "y", "x"}, {"", "0", "0.0", "false", "no", "n"}
_SIGNS = {name: re.compile(re.escape(sign)) for name, sign in SEPARATORS.items()}
# The semicolon that ends an HTML entity, as in "Food &amp; Drink", separates nothing.
_SIGNS["semicolon"] = re.compile("(?<!&amp)(?<!&[lg]t)(?<!&quot)(?<!&#39);")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def labels_in(cell: Any, column: str, separator: str) -> list[str]:
    """Return the labels in a cell of `column`, or raise `ValueError` if it holds something else."""
    if separator == "flags":
        if (flag := as_text(cell).strip().lower()) not in _YES | _NO:
            raise ValueError(f"has {flag[:40]!r} under {column!r}; write 1 or 0")
        return [column] if flag in _YES else []
    items = as_list(cell)
    if items is None:
        items = _split(as_text(cell), separator)
    elif len(items) > 2 and {as_text(item).removesuffix(".0") for item in items} == {"0", "1"}:
        raise ValueError("has a list of zeros and ones; list the labels' names or numbers instead")
    names = (unicodedata.normalize("NFC", _name(item)).strip() for item in items)
    return [name for name in names if name]


def as_list(cell: Any) -> list[Any] | None:
    """Return the items of a cell that is a list, and None for any other cell.

    A string counts as a list if it is one written out, as in JSON, Python, NumPy or PostgreSQL.
    """
    if not isinstance(cell, str):
        return [cell] if isinstance(cell, dict) else cell if isinstance(cell, list) else None
    cell = cell.strip()
    if re.fullmatch(r"(<[^<>]+>)+", cell):  # as Stack Exchange writes tags
        return cell[1:-1].split("><")
    if cell[:1] + cell[-1:] not in ("[]", "()", "{}"):
        return None
    inner = cell[1:-1]
    try:
        if isinstance(items := json.loads(cell, parse_float=str), list):
            return items
    except (ValueError, RecursionError):
        pass
    if (quoted := _QUOTED.findall(inner)) and not _QUOTED.sub("", inner).strip(", \n"):
        try:
            return [ast.literal_eval(item) for item in quoted]
        except (ValueError, SyntaxError):
            return [item[1:-1] for item in quoted]
    if re.fullmatch(r"[\d\s,]*", inner):
        return inner.replace(",", " ").split()
    if cell[0] != "(" and not re.search(r"[\[\]{}]", inner):  # unquoted, or from PostgreSQL
        return next(csv.reader([" ".join(inner.split())], escapechar="\\", skipinitialspace=True))
    return None


def choose_separator(cells: Counter[str], n_columns: int) -> str:
    """Return the separator that the cells use, or raise `Unclear` if more than one could be meant.

    Args:
        cells: Every cell of the label columns that is not a list, with how often it occurs.
        n_columns: The number of label columns.
    """
    if n_columns > 1 and cells and {cell.lower() for cell in cells} <= _YES | _NO:
        return "flags"
    users = {name: _having(cells, name) for name in SEPARATORS}
    chosen = next((name for name in SEPARATORS if users[name]), "none")
    if chosen == "none":
        return chosen
    if chosen == "semicolon" and users["bar"]:
        raise _unclear(users["bar"], "semicolon", "bar")
    if chosen == "space" and not _separates(cells, "space"):
        if _share_of_free_parts(cells, "space") < 0.2:
            return "none"
        raise _unclear(users["space"], "space", "none")
    if chosen == "comma" and _commas_are_in_names(cells):
        raise _unclear(users["comma"], "comma", "none")
    # A stray semicolon in a few labels must not outvote, say, the commas in most other cells.
    others = cells - users[chosen]
    for rival in list(SEPARATORS)[list(SEPARATORS).index(chosen) + 1 :]:
        if _having(others, rival).total() > 4 * users[chosen].total() and _separates(others, rival):
            raise _unclear(users[chosen], chosen, rival)
    return chosen


def _split(text: str, separator: str) -> list[str]:
    if separator == "space":
        return text.split()
    lines = re.split(r"[\r\n]", text)  # as typed with Alt+Enter
    sign = _SIGNS.get(separator)
    return [part for line in lines for part in sign.split(line)] if sign else lines


def _name(item: Any) -> str:
    if isinstance(item, list | dict | bool):
        shown = json.dumps(item, default=str)[:60]
        raise ValueError(f"has the label {shown}; use strings or whole numbers")
    return as_text(item)


def _having(cells: Counter[str], separator: str) -> Counter[str]:
    """Return the cells that contain the separator, with their counts."""
    return Counter({cell: n for cell, n in cells.items() if _SIGNS[separator].search(cell)})


def _parts(cell: str, separator: str) -> list[str]:
    return [part.strip() for part in _split(cell, separator) if part.strip()]


def _share_of_free_parts(cells: Counter[str], separator: str) -> float:
    """Return the share of the cells' parts that also occur alone, or both first and later.

    Separate labels often do. The words of a single name, such as "cast iron", seldom do.
    """
    rows = [(_parts(cell, separator), n) for cell, n in _having(cells, separator).items()]
    leading = {parts[0] for parts, _ in rows if parts}
    free = cells.keys() | (leading & {part for parts, _ in rows for part in parts[1:]})
    n_free = sum(n * sum(part in free for part in parts) for parts, n in rows)
    return n_free / max(sum(n * len(parts) for parts, n in rows), 1)


def _separates(cells: Counter[str], separator: str) -> bool:
    """Return whether splitting at `separator` gives parts that are clearly separate labels."""
    joined = _having(cells, separator)
    parts = {part for cell in joined for part in _parts(cell, separator)}
    if separator == "space" and _share(parts, r"\d+$|\S*\w[:_/=]\S|[A-Za-z]{1,3}\d") > 0.9:  # codes
        return True
    # Tags that cannot hold a space have hyphens in its place.
    are_tags = _share(parts, r"[a-z]+-[a-z]") > 0.1 and all(map(str.islower, joined))
    are_combined = separator != "space" or len(joined) >= len(parts) or are_tags
    return are_combined and _share_of_free_parts(cells, separator) >= 0.5


def _commas_are_in_names(cells: Counter[str]) -> bool:
    """Return whether the commas seem to be part of the labels' names.

    Examples are "Twain, Mark, 1835-1910" and "Health, safety and environment".
    """
    joined = _having(cells, "comma")
    if any(re.search(r"[^\W\d]\.?, \d{4}-(\d{4})?($|[.,\s])", cell) for cell in joined):
        return True
    free = _share_of_free_parts(cells, "comma")
    are_capitalised = _share(joined, r"[^a-z\d][^,]*(, [^a-z][^,]*)+$") > 0.5
    are_few = 3 * len(joined) < len(cells) and _share(joined, ".*, ") == 1
    return (are_capitalised and free < 0.5) or (are_few and free < 0.1)


def _share(texts: Iterable[str], pattern: str) -> float:
    """Return the share of the texts whose start matches `pattern`."""
    matches = [bool(re.match(pattern, text)) for text in texts]
    return sum(matches) / max(len(matches), 1)


def _unclear(examples: Counter[str], *choices: str) -> Unclear:
    settings = " or ".join(f"dataset.label_separator={choice}" for choice in choices)
    example = examples.most_common(1)[0][0][:80]
    return Unclear(
        f"cannot tell how labels are separated in cells like {example!r}; set {settings}"
    )
