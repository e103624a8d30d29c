"""This module finds the labels in a list or an object, by its shape."""

import ast
import csv
import json
import re
import warnings
from collections.abc import Sequence
from typing import Any

from xmtc.data.formats.options import as_list
from xmtc.data.formats.values import (
    Fraction,
    as_text,
    excerpt,
    starts_a_structure,
    structure,
    truth,
)

# The label of an object is under the first of these keys that it has.
_NAMING_KEYS = (
    *("uri", "label", "name", "preflabel", "display_name", "title", "term", "tag", "text"),
    *("keyword", "subject", "category", "topic", "value", "slug", "code"),
)
_VERDICT_KEYS = ("value", "score", "weight", "selected", "checked", "applies", "relevant")
# An object that has a name is still a wrapper if it has a list under one of these keys.
_WRAPPING_KEYS = {"labels", "tags", "choices", "value", "values", "items", "terms", "selected"}
_WRAPPING_KEYS |= {"subjects", "keywords", "categories", "topics"}
_DEEPEST_WRAPPER = 8
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")

_ALL_QUOTED = re.compile(rf"[, \n]*(?:(?:{_QUOTED.pattern})[, \n]*)++")
_IN_DOUBLE_QUOTES = re.compile(r'(?<![^,;| ])"(?:[^"\\]|\\.)*+"')


class NoneApplies(tuple[()]):
    """A cell that says no to every label gives this. Unlike an empty cell, it has been judged."""


class NotALabel(ValueError):
    """A cell holds something other than labels. The message has a `{field}` to fill in."""

    def naming(self, field: str) -> str:
        return str(self).replace("{field}", field)


def as_structure(cell: Any) -> list[Any] | dict[Any, Any] | None:
    """Return a cell that is a list or an object, and None for any other cell.

    A string counts if it writes one out, as JSON, Python, NumPy, R or PostgreSQL does.
    """
    if not isinstance(cell, str):
        return cell if isinstance(cell, list | dict) else None
    cell = cell.strip()
    cell = cell[1:] if cell.startswith('c("') else cell
    if not cell or cell[0] not in "<[({":
        return None
    if re.fullmatch(r"(<[^<>]+>\s*)+", cell):  # as Stack Exchange writes tags, and Annif URIs
        return re.findall(r"<([^<>]+)>", cell)
    if starts_a_structure(cell):
        if isinstance(parsed := structure(cell), list | dict):
            return parsed
        if re.search(r"""["']\s*:""", cell):
            raise NotALabel(f"has {excerpt(cell)} under '{{field}}', which is cut short or damaged")
    return _flat_list(cell) if cell[0] + cell[-1] in ("[]", "()", "{}") else None


def labels_of(value: list[Any] | dict[Any, Any], depth: int = 0) -> Sequence[str]:
    """Return the labels in a list, a mapping of label to truth value, or a wrapper of either."""
    if depth > _DEEPEST_WRAPPER:
        raise _not_a_label(value)
    if isinstance(value, list):
        found = [_labels_of_item(item, depth) for item in value]
        is_judged = bool(found) and all(isinstance(labels, NoneApplies) for labels in found)
        return NoneApplies() if is_judged else [label for labels in found for label in labels]
    if not value:
        return []
    truths = [truth(item) for item in value.values()]
    if None not in truths and (not isinstance(value.get("id"), int) or False in truths):
        return [as_text(k) for k, yes in zip(value, truths, strict=True) if yes] or NoneApplies()
    return _labels_of_object(value, depth)


def _labels_of_item(item: Any, depth: int) -> Sequence[str]:
    """Return the label of one item of a list: a name, an object, or a pair of name and weight."""
    if isinstance(item, dict):
        return _labels_of_object(item, depth)
    if isinstance(item, list | tuple):
        is_pair = len(item) == 2 and isinstance(item[1], int | float | Fraction)
        if not is_pair or not (type(item[0]) is str or type(item[1]) is not int):
            raise _not_a_label(item)
        return _labels_of_item(item[0], depth) if truth(item[1]) else NoneApplies()
    if isinstance(item, bool | set):
        raise _not_a_label(item)
    return [as_text(item)]


def _labels_of_object(item: dict[Any, Any], depth: int) -> Sequence[str]:
    filled = {str(key).lower(): value for key, value in item.items() if value not in (None, "")}
    plain = {k: v for k, v in filled.items() if not isinstance(v, list | dict | tuple | bool)}
    wrapped = [v for k, v in filled.items() if k in _WRAPPING_KEYS and isinstance(v, list)]
    if len(wrapped) == 1 and "uri" not in plain:
        return labels_of(wrapped[0], depth + 1)
    key = next((key for key in _NAMING_KEYS if key in plain), None)
    is_span = {"start", "end"} <= plain.keys() and key != "label"
    is_property = key == "name" and "value" in plain and truth(plain["value"]) is None
    if is_span or is_property:
        raise _not_a_label(item)
    if key:
        verdicts = (filled[other] for other in _VERDICT_KEYS if other in filled and other != key)
        return NoneApplies() if False in map(truth, verdicts) else [as_text(plain[key])]
    inner = [value for value in filled.values() if isinstance(value, list | dict)]
    if len(inner) == 1:
        return labels_of(inner[0], depth + 1)
    names = [value for value in plain.values() if type(value) is str]
    if not inner and len(names) == 1:
        return names
    if not inner and not names and "id" in plain:
        return [as_text(plain["id"])]
    if not filled:
        return []
    raise _not_a_label(item)


def _flat_list(cell: str) -> list[Any] | None:
    """Return the items between a cell's outer brackets, if they are a list of plain values."""
    inner = cell[1:-1]
    try:
        if isinstance(items := json.loads(cell, parse_float=Fraction), list):
            return items
    except (ValueError, RecursionError):
        pass
    if _ALL_QUOTED.fullmatch(inner):
        quoted = _QUOTED.findall(inner)
        try:
            with warnings.catch_warnings(action="ignore"):  # about unknown escapes
                return [ast.literal_eval(item) if "\\" in item else item[1:-1] for item in quoted]
        except (ValueError, SyntaxError):
            return [item[1:-1] for item in quoted]
    if re.fullmatch(r"[\d\s,]*|([01]\.0*\s+)+[01]\.0*\s*", inner):
        return inner.replace(",", " ").split()
    bare = _IN_DOUBLE_QUOTES.sub("", inner)
    if cell[0] != "(" and not re.search(r"[\[\]{}]", bare):  # unquoted, or from PostgreSQL
        line = " ".join(inner.split())
        sign = next((sign for sign in ",;|" if sign in bare), ",")
        try:
            return next(csv.reader([line], delimiter=sign, escapechar="\\", skipinitialspace=True))
        except csv.Error:
            return None
    return None


def _not_a_label(value: Any) -> NotALabel:
    problem = f"has {excerpt(value)} under '{{field}}', which is not a label"
    if isinstance(value, dict):
        keys = [str(key) for key in value if isinstance(value[key], str)] or ["KEY"]
        key = "value" if "value" in keys else keys[0] if keys[0].isidentifier() else "*"
        setting = as_list([f"FIELD.{key}"]).replace("FIELD", "{field}")
        return NotALabel(f"{problem}; name the path to it, as in dataset.label_fields={setting}")
    return NotALabel(f"{problem}; use strings or whole numbers")
