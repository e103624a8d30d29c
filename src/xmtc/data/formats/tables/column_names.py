"""This module recognises the usual names of the columns that hold ids, text and labels."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

# It takes a column and a number, and tells whether the cells differ and have so many words.
IsProse = Callable[[str, float], bool]

_TITLE_NAMES = ("title", "titel", "titre", "titulo", "name", "headline")
# Text columns are joined in this order, so that their order in the file does not matter.
TEXT_NAMES = (
    *(*_TITLE_NAMES, "subtitle", "question", "abstract", "summary"),
    *("description", "beschreibung", "body", "content", "document", "sentence"),
    *("message", "text", "texte", "texto", "fulltext"),
)
# A column with one of these names is text only if its cells are prose.
_LIKE_A_DESCRIPTION = ("desc", "overview", "synopsis")
_BODY_NAMES = {"body", "description", "message", "content", "text"}
# The labels come from the first of these groups that names one of the table's columns.
_LABEL_NAMES = (
    ("labels", "label", "targetind"),
    (
        *("tags", "tag", "subjects", "subjectheadings", "keywords", "categories", "topics"),
        *("classes", "genres", "descriptors", "schlagworter", "schlagworte", "motscles"),
    ),
    ("subject", "keyword", "category", "topic", "class", "genre", "target", "kategorie"),
)
# These may follow a usual name for labels, as in "subject_uris".
_LABEL_FORMS = ("uri", "id", "code", "name", "list", "term")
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
# The wrong delimiter cuts a cell of objects into pieces such as 'id': 3, which are no names.
_PIECE_OF_OBJECT = re.compile(r"""["{}]|'\s*:""")


def count_known(cells: Iterable[str], given: Iterable[str]) -> int:
    """Return how many cells are a usual name of an id, text or label column, or are in `given`."""
    names = _ALL_NAMES | set(map(_key, given))
    short = (cell for cell in cells if 0 < len(cell) < 80 and not _PIECE_OF_OBJECT.search(cell))
    return sum(_key(cell) in names or _stem(cell) in names for cell in short)


def has_usual_word(cells: Iterable[str]) -> bool:
    """Return whether a cell is a name such as "comment_text", which starts or ends as usual."""
    return any({_beginning(c), _ending(c)} & _ALL_NAMES for c in cells if len(c) < 80)


def match(wanted: Iterable[str], columns: Sequence[str]) -> list[str]:
    """Return the columns with the wanted names, ignoring case, accents, spaces and punctuation."""
    by_key = {_key(column): column for column in reversed(columns)}
    found = (name if name in columns else by_key.get(_key(name)) for name in wanted)
    return list(dict.fromkeys(column for column in found if column is not None))


def is_named_text(column: str) -> bool:
    return _stem(column) in TEXT_NAMES


def is_named_labels(column: str) -> bool:
    return _stem(column) in _LABEL_NAMES[0]


def are_numbered(columns: Sequence[str]) -> bool:
    """Return whether the columns' names differ only in a number, as "Tag 1" and "Tag 2" do."""
    return len(set(map(_stem, columns))) == 1


def without_leaks(columns: Sequence[str], labels: Sequence[str]) -> list[str]:
    """Leave out the columns that start like a label column, as "Category description" does."""
    starts = set()
    for label in labels:
        words = _singular(label)
        starts.add(words[:-1] if words[1:] and words[-1] in _LABEL_FORMS else words)

    def is_leak(column: str) -> bool:
        words = _singular(column)
        return any(words[:n] in starts for n in range(1, min(len(words), _LONGEST_NAME) + 1))

    return [column for column in columns if is_named_text(column) or not is_leak(column)]


def subject_line(columns: Sequence[str], is_line: Callable[[str], bool]) -> list[str]:
    """Return the column "Subject" if it stands in place of a title, as it does in a message."""
    names = {name_of(column) for column in columns for name_of in (_stem, _ending)}
    if names & (set(_TITLE_NAMES) - {"name"}) or not names & _BODY_NAMES:
        return []
    return [column for column in columns if _stem(column) == "subject" and is_line(column)]


def text_columns(columns: Sequence[str], is_prose: IsProse) -> list[str]:
    """Return the columns that hold the text, in the order in which to join them.

    They are the columns with a usual name, or failing that, those whose name ends in one, such as
    "Book title". A column of prose whose name only starts or ends in a usual one, such as "Abstract
    note", also counts if no column has that name alone.
    """
    names = {column: _stem(column) for column in columns if is_named_text(column)}
    plain = set(names.values())
    for column in columns:
        first, last = _beginning(column), _ending(column)
        # "Author name" is never taken for text, and "SEO title" is not if there is a plain title.
        usual = [word for word in (last, first) if word in TEXT_NAMES and word != "name"]
        if usual and column not in names:
            is_named = last in usual and (plain <= {"name"} or last == "text")
            if is_named or (usual[0] not in plain and is_prose(column, 3)):
                names[column] = usual[0]
        elif _stem(column) in _LIKE_A_DESCRIPTION and is_prose(column, 4):
            names[column] = "description"
    return sorted(names, key=lambda c: (TEXT_NAMES.index(names[c]), not is_named_text(c)))


def label_columns(columns: Sequence[str], is_exact: bool = False) -> list[str]:
    """Return the columns with the most usual name for labels. They may be rivals.

    Unless `is_exact` is true, a longer name such as "Author keywords" counts if none is plain.
    """
    for name_of in (_stem,) if is_exact else (_stem, _ending, _before_form, _after_prefix):
        for names in _LABEL_NAMES:
            if found := [column for column in columns if name_of(column) in names]:
                return found
    return []


def id_column(columns: Sequence[str]) -> str | None:
    """Return the column with a usual name for ids, or a first column named like "Order no"."""
    leading = [column for column in columns[:1] if _ending(column) in ("id", "no", "number")]
    return next(iter(match(_ID_NAMES, columns) or leading), None)


@lru_cache(maxsize=1 << 18)
def _words(name: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    plain = "".join(
        c for c in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(c)
    )
    return tuple(re.findall(r"[^\W_]+", plain.casefold()))


def _key(name: str) -> str:
    """Return `name` in lower case, without accents, spaces or punctuation."""
    return "".join(_words(name)) or name


def _bare(name: str) -> str:
    """Return `name` without a remark in brackets at its end, such as a language."""
    remark = re.search(r"[(\[]", name)
    is_remark = remark and re.search(r"\w\s*$", name[: remark.start()])
    return name[: remark.start()] if remark and is_remark and name.rstrip()[-1] in ")]" else name


@lru_cache(maxsize=1 << 18)
def _stem(name: str) -> str:
    """Return the key of `name` without a number or a remark in brackets at its end."""
    return _key(_bare(name)).rstrip("0123456789")


def _phrase(name: str) -> list[str]:
    """Return the words of a name of two or three words, and [""] for any other name."""
    words = [word for word in _words(_bare(name)) if not word.isdecimal()]
    return words if 1 < len(words) <= _LONGEST_NAME else [""]


def _singular(name: str) -> tuple[str, ...]:
    """Return the words of `name` without numbers and English plurals."""
    words = (word for word in _words(_bare(name)) if not word.isdecimal())
    return tuple(re.sub("ies$", "y", word).removesuffix("s") for word in words)


def _beginning(name: str) -> str:
    return _phrase(name)[0]


def _ending(name: str) -> str:
    return _phrase(name)[-1]


def _before_form(name: str) -> str:
    """Return "subject" for "subject_uris", and "" if the name does not end in such a form."""
    *rest, last = _phrase(name)
    return "".join(rest) if last.removesuffix("s") in _LABEL_FORMS else ""


def _after_prefix(name: str) -> str:
    """Return "subject" for "dc.subject.other", and "" for a name without dots."""
    return _key([*_bare(name).split("."), ""][1])
