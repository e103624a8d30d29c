"""This module finds what each column of a label set's table holds."""

from collections.abc import Collection
from typing import NamedTuple

from xmtc.data.formats.label_names import headings
from xmtc.data.formats.label_names.matching import bare, folded
from xmtc.data.formats.label_names.table import Table, name_columns
from xmtc.data.label_set import is_uri


class Columns(NamedTuple):
    """`Columns` are the places of a table's columns, by what they hold.

    Attributes:
        key: The column of the labels.
        names: The column of preferred names for each language.
        language: The column that says in which language each row's name is, if there is one.
        others: The role and the place of each other column, as `headings.role_of` gives it.
        handles: The columns by whose values one row may refer to another.
    """

    key: int
    names: dict[str, int]
    language: int | None
    others: list[tuple[str, int]]
    handles: list[int]


def find_columns(table: Table, labels: Collection[str]) -> Columns:
    """Return the table's columns. `labels` are those of training and validation.

    The ids are the labels as long as the documents write ids, notations or preferred names. If
    another column holds more of `labels`, as one of slugs may, that column has the labels.
    """
    known, exact = set(map(folded, labels)), set(map(bare, labels))

    def fit(*places: int) -> tuple[int, int]:
        cells = {cell for at in places for cell in table.column(at)}
        return len(known & set(map(folded, cells))), len(exact & set(map(bare, cells)))

    header = table.header
    roles = {at: role for at, heading in enumerate(header) if (role := headings.role_of(heading))}
    columns = _around(table, _key(table, roles, known), roles)
    notations = (at for role, at in columns.others if role == "notation")
    matched = {columns.key, *notations, *columns.names.values()}
    rest = [at for at in range(table.width) if at not in matched and at not in roles]
    if rest and fit(used := max(rest, key=fit)) > fit(*matched):
        return _around(table, used, roles)
    return columns


def _around(table: Table, key: int, roles: dict[int, str]) -> Columns:
    """Return the table's columns, given that of the labels."""
    header = table.header
    roles = {at: role for at, role in roles.items() if at != key}
    if not header and table.width == 3 and key == 0 and not table.has_words(2):
        roles[2] = "notation"  # Annif writes a URI, a name and a notation.
    names = _name_columns(table, key, roles)
    ids = (at for at, h in enumerate(header) if headings.is_id(h) and at not in roles)
    notations = (at for at, role in roles.items() if role == "notation")
    return Columns(
        key,
        names,
        next((at for at, heading in enumerate(header) if headings.is_language(heading)), None),
        [(role, at) for at, role in roles.items()],
        list(dict.fromkeys([key, *ids, *notations, *names.values()])),
    )


def n_held(table: Table, at: int, known: set[str]) -> int:
    """Return how many of the data's folded labels a column holds."""
    return len(known.intersection(map(folded, set(table.column(at)))))


def _key(table: Table, roles: dict[int, str], known: set[str]) -> int:
    """Return the column of the labels.

    That is a column of ids if there is one, even if the documents write names or notations. Of
    several, it is the one that the documents use.
    """
    free = [at for at in range(table.width) if roles.get(at, "notation") == "notation"] or [0]
    held = {at: n_held(table, at, known) for at in free}
    used = max(free, key=held.__getitem__)
    is_coded = bool(held[used]) and not table.has_words(used)
    if not table.header:
        return used if is_coded and not any(map(is_uri, table.sample(0)[:1])) else 0
    ranks = {at: headings.rank_as_key(table.header[at]) for at in free}
    if not table.header[0] and not all(map(str.isdecimal, table.sample(0))):
        ranks[0] = headings.rank_as_key("id")  # These are an object's keys, and no row numbers.
    if held[used] and ranks[used] != 1 and (is_coded or ranks[used]):
        return used
    # Where a tenth of the rows have no id, the ids are those of some other vocabulary.
    n_needed = 0.9 * len(table.rows)
    ids = (at for at in free if ranks[at] and sum(map(bool, table.column(at))) > n_needed)
    return max(ids, key=ranks.__getitem__, default=used)


def _name_columns(table: Table, key: int, roles: dict[int, str]) -> dict[str, int]:
    """Return the column of names for each language. Labels that are words may need none."""
    rest = [at for at in range(table.width) if at not in roles]
    header = [table.header[at] for at in rest] if table.header else []
    plain = Table(header, list(map(list, zip(*map(table.column, rest), strict=True))))
    names = {language: rest[at] for language, at in name_columns(plain, rest.index(key)).items()}
    if (at := names.get("")) is not None:
        is_headed = bool(header) and headings.language_of(table.header[at]) == ""
        # Beside a tag, a column such as "description" is no name. Beside a code, it is.
        is_needless = bool(header) and table.has_words(key)
        if at == key or (not is_headed and (is_needless or not table.has_words(at))):
            del names[""]
    return names
