"""This module finds the columns that hold a table's ids, text and labels, by their names."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

# Text columns are joined in this order, so that their order in the file does not matter.
TEXT_NAMES = (
    *("title", "titel", "titre", "titulo", "name", "headline", "subtitle", "question", "abstract"),
    *("summary", "description", "beschreibung", "body", "content", "document", "sentence"),
    *("message", "text", "texte", "texto", "fulltext"),
)
# The labels come from the first of these groups that names one of the table's columns.
_LABEL_NAMES = (
    ("labels", "label", "targetind"),
    (
        *("tags", "tag", "subjects", "subjectheadings", "keywords", "categories", "topics"),
        *("classes", "genres", "descriptors", "schlagworter", "schlagworte", "motscles"),
    ),
    ("subject", "keyword", "category", "topic", "class", "genre", "target", "kategorie"),
)
_ID_NAMES = (
    "id",
    "uid",
    "recordid",
    "docid",
    "documentid",
    "identifier",
    "key",
    "isbn",
    "sku",
    "nr",
)
_ALL_NAMES = {*TEXT_NAMES, *_ID_NAMES, *(name for group in _LABEL_NAMES for name in group)}
_LONGEST_NAME = 3  # words


class Unclear(ValueError):
    """A table can be read in more than one way. The message names the setting that decides."""


def as_text(value: Any) -> str:
    """Return a cell's value as a spreadsheet shows it: 7.0 is "7", and a missing value is ""."""
    if isinstance(value, str):
        return value
    if _is_missing(value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _is_missing(value: Any) -> bool:
    """Return whether `value` is None, NaN, or one of pandas' markers NA and NaT."""
    try:
        return value is None or bool(value != value)  # NaN and NaT differ from themselves
    except TypeError:  # comparing NA gives NA, which is neither true nor false
        return True


def count_known(cells: Iterable[str], given: Iterable[str]) -> int:
    """Return how many cells are a usual name of an id, text or label column, or are in `given`."""
    names = _ALL_NAMES | set(map(_key, given))
    return sum(len(c) < 80 and (_key(c) in names or _stem(c) in names) for c in cells if c)


def match(wanted: Iterable[str], columns: Sequence[str]) -> list[str]:
    """Return the columns with the wanted names, ignoring case, accents, spaces and punctuation."""
    by_key = {_key(column): column for column in reversed(columns)}
    found = (name if name in columns else by_key.get(_key(name)) for name in wanted)
    return list(dict.fromkeys(column for column in found if column is not None))


def text_columns(columns: Sequence[str], id_field: str | None, labels: Sequence[str]) -> list[str]:
    """Return the columns that hold the text, in the order in which to join them.

    They are the columns with a usual name. Failing that, they are those whose name ends in one,
    such as "Book title", or else the only column that holds neither ids nor labels. A column that
    starts like a label column, such as "Category description", is left out: it would leak labels.
    """
    firsts = {word for column in labels for word in _words(column)[:1]}
    label_words = firsts | {word.removesuffix("s") for word in firsts}
    free = [column for column in columns if column not in (id_field, *labels)]
    free = [c for c in free if _stem(c) in TEXT_NAMES or label_words.isdisjoint(_words(c)[:1])]
    found = [column for name in TEXT_NAMES for column in free if _stem(column) == name]
    # "Author name" is never taken for text, and "SEO title" is not if there is a plain title.
    is_bare = all(_stem(column) == "name" for column in found)
    endings = [name for name in TEXT_NAMES if name != "name"] if is_bare else ["text"]
    found += [c for name in endings for c in free if _ending(c) == name and c not in found]
    return found or (free if len(free) == 1 else [])


def label_columns(columns: Sequence[str]) -> list[str]:
    """Return the columns that hold the labels, or raise `Unclear` if there are rival candidates.

    Numbered columns, such as "Tag 1" and "Tag 2", are not rivals, and are all returned.
    """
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
    """Return the column with a usual name for ids, or a first column named like "Order no"."""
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
    """Return `name` in lower case, without accents, spaces or punctuation."""
    return "".join(_words(name)) or name


def _stem(name: str) -> str:
    """Return the key of `name` without a number or a remark in brackets at its end."""
    return _key(re.sub(r"(?<=\w)\s*[(\[].*[)\]]\s*$", "", name)).rstrip("0123456789")


def _ending(name: str) -> str:
    """Return the last word of a name of two or three words, and "" for any other name."""
    words = [word for word in _words(name) if not word.isdecimal()]
    return words[-1] if 1 < len(words) <= _LONGEST_NAME else ""
