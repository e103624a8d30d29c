"""Which of a table's columns hold the id, the text and the labels."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

# In the order in which they are joined, so that the order of a file's columns does not matter.
TEXT_NAMES = (
    *("title", "titel", "titre", "titulo", "name", "headline", "subtitle", "question", "abstract"),
    *("summary", "description", "beschreibung", "body", "content", "document", "sentence"),
    *("message", "text", "texte", "texto", "fulltext"),
)
# The first group that a table has any of gives its labels.
_LABEL_NAMES = (
    ("labels", "label", "targetind"),
    (
        *("tags", "tag", "subjects", "subjectheadings", "keywords", "categories", "topics"),
        *("classes", "genres", "descriptors", "schlagworter", "schlagworte", "motscles"),
    ),
    ("subject", "keyword", "category", "topic", "class", "genre", "target", "kategorie"),
)
_ID_NAMES: tuple[str, ...] = (
    "id",
    "uid",
    "recordid",
    "docid",
    "documentid",
    "identifier",
    "key",
    "isbn",
    "sku",
)
_ID_NAMES += ("nr",)
_ALL_NAMES = {*TEXT_NAMES, *_ID_NAMES, *(name for group in _LABEL_NAMES for name in group)}
_LONGEST_NAME = 3  # words


class Unclear(ValueError):
    """A table does not say for itself what is where. The message names the setting that does."""


def as_text(value: Any) -> str:
    """A cell as a spreadsheet shows it."""
    if isinstance(value, str):
        return value
    if value is None or str(value != value) != "False":  # NaN, and pandas' NA
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def count_known(cells: Iterable[str], given: Iterable[str]) -> int:
    """How many of a row's cells read as the names of columns that matter."""
    names = _ALL_NAMES | set(map(_key, given))
    return sum(len(c) < 80 and (_key(c) in names or _stem(c) in names) for c in cells if c)


def match(wanted: Iterable[str], columns: Sequence[str]) -> list[str]:
    """The columns that have the wanted names, in any case and spelling."""
    by_key = {_key(column): column for column in reversed(columns)}
    found = (name if name in columns else by_key.get(_key(name)) for name in wanted)
    return list(dict.fromkeys(column for column in found if column is not None))


def text_columns(columns: Sequence[str], id_field: str | None, labels: Sequence[str]) -> list[str]:
    """Those with the usual names; or that end in one, as "Book title"; or the only one left.

    One such as "Category description" would give the labels away.
    """
    telling = {word for column in labels for word in _words(column)[:1]}
    telling |= {word.removesuffix("s") for word in telling}
    free = [column for column in columns if column not in (id_field, *labels)]
    free = [c for c in free if _stem(c) in TEXT_NAMES or telling.isdisjoint(_words(c)[:1])]
    found = [column for name in TEXT_NAMES for column in free if _stem(column) == name]
    # "Author name" is no text, nor is "SEO title" beside a title.
    is_bare = all(_stem(column) == "name" for column in found)
    endings = [name for name in TEXT_NAMES if name != "name"] if is_bare else ["text"]
    found += [c for name in endings for c in free if _ending(c) == name and c not in found]
    return found or (free if len(free) == 1 else [])


def label_columns(columns: Sequence[str]) -> list[str]:
    """Numbered columns, as "Tag 1" and "Tag 2", go together."""
    for name_of in (_stem, _ending):
        for names in _LABEL_NAMES:
            found = [column for column in columns if name_of(column) in names]
            if len({_stem(column) for column in found}) > 1:
                raise Unclear(
                    f"its labels could be in {' or '.join(map(repr, found))}; name one or more "
                    "with dataset.label_fields=[a,b]"
                )
            if found:
                return found
    return []


def id_column(columns: Sequence[str]) -> str | None:
    leading = [column for column in columns[:1] if _ending(column) in ("id", "no", "number")]
    return next(iter(match(_ID_NAMES, columns) or leading), None)


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    plain = "".join(
        c for c in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(c)
    )
    return tuple(re.findall(r"[^\W_]+", plain.casefold()))


def _key(name: str) -> str:
    return "".join(_words(name)) or name


def _stem(name: str) -> str:
    """Without a number, or a remark in brackets."""
    return _key(re.sub(r"(?<=\w)\s*[(\[].*[)\]]\s*$", "", name)).rstrip("0123456789")


def _ending(name: str) -> str:
    words = [word for word in _words(name) if not word.isdecimal()]
    return words[-1] if 1 < len(words) <= _LONGEST_NAME else ""
