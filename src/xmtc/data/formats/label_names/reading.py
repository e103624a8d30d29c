"""This module reads the names that a file gives each label, in all of its languages."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from xmtc.data.display import language_code
from xmtc.data.formats.label_names import headings, skos
from xmtc.data.formats.label_names.grids import grids
from xmtc.data.formats.label_names.table import (
    Table,
    as_label,
    key_column,
    name_columns,
    split_header,
)
from xmtc.data.formats.source import Source


class Names(NamedTuple):
    """`Names` hold all that a file calls its labels.

    Attributes:
        by_label: Each label's names by language. The language is "" if the file states none.
        languages: The file's languages, in its own order.
        is_numbered: True if the file holds no labels, and its row n names the label n.
    """

    by_label: Mapping[str, Mapping[str, str]]
    languages: list[str]
    is_numbered: bool = False

    def key(self, label: str) -> str:
        """Return the key in `by_label` of one of the data's labels. Row 7 names 007 too."""
        return label.lstrip("0") or "0" if self.is_numbered and label.isdecimal() else label

    def of(self, label: str) -> Mapping[str, str]:
        """Return the names of one of the data's labels, by language. It may have none."""
        return self.by_label.get(self.key(label), {})


def read_names(source: Source, labels: Collection[str]) -> Names:
    """Return the names of all the labels in the file, also of those that are not in `labels`.

    The column that holds most of `labels`, which are the data's, is the key. If there is none,
    the rows are numbered from 0. Of two names for one label and language, the last is kept.
    """
    known = set(labels)
    if syntax := skos.syntax_of(source):
        return _of_skos(source, syntax, known)
    listed: Table | None = None  # the reading to use if no column holds the labels
    for grid in grids(source):
        table = split_header(grid, known)
        key = key_column(table, known)
        if key is not None and (columns := name_columns(table, key)):
            return _collect(source, table, key, columns, known)
        if key is not None and len(table.header) > 1:
            raise source.error(
                f"has no column of names among {', '.join(map(repr, table.header[:20]))}; add one "
                "called name, or label_en for English"
            )
        if grid.columns is None and table.header and not _is_surely_headed(table, known):
            table = Table([], grid.rows)
        if grid.is_ordered and (listed is None or (table.header and not listed.header)):
            listed = table
    return _numbered(source, listed or Table([], []), known)


def _of_skos(source: Source, syntax: str, labels: set[str]) -> Names:
    concepts, languages = skos.read_skos(source, syntax)
    by_label = {as_label(f"<{uri}>", labels): each.names for uri, each in concepts.items()}
    if labels.isdisjoint(by_label):
        raise source.error(
            f"names none of the labels, which look like {min(labels, default='')!r} and not like "
            f"{min(concepts)!r}; as dataset.label_set, it also finds them by name or notation"
        )
    return Names(by_label, languages)


def _is_surely_headed(table: Table, labels: set[str]) -> bool:
    """Return whether a header is more than the first of a list of names, such as "Key, Ellen"."""
    return sum(map(headings.is_known, table.header)) > 1 or len(table.rows) >= _n_numbers(labels)


def _n_numbers(labels: set[str]) -> int:
    """Return how many rows it takes to name all the labels that are numbers."""
    return 1 + max((int(x) for x in labels if x.isdecimal() and len(x) < 20), default=0)


def _collect(
    source: Source, table: Table, key: int | None, columns: dict[str, int], labels: set[str]
) -> Names:
    """Gather the names by label. If `key` is None, a row's label is its number."""
    keys = map(str, range(len(table.rows))) if key is None else table.column(key)
    stated = [at for at, heading in enumerate(table.header) if headings.is_language(heading)]
    by_label: dict[str, dict[str, str]] = {}
    languages = dict.fromkeys(language for language in columns if language or not stated)
    rivals: dict[str, tuple[str, str]] = {}
    for cell, row in zip(keys, table.rows, strict=True):
        if not (label := as_label(cell, labels)):
            continue
        names = by_label.setdefault(label, {})
        for language, at in columns.items():
            if at < len(row) and (name := row[at]):
                if not language and stated and stated[0] < len(row):
                    language = language_code(row[stated[0]])
                if "\n" in name:
                    source.remark("has a name of several lines; check that its quotes are closed")
                    name = name.replace("\n", " ")
                if names.get(language, name) != name and label in labels:
                    rivals[label] = (names[language], name)
                names[language] = name
                languages[language] = None
    if rivals:
        label, (earlier, last) = next(iter(rivals.items()))
        source.remark(
            f"labels with more than one name, of which the last is used: {len(rivals):,}; "
            f"{label!r} is called {last!r}, and not {earlier!r}"
        )
    return Names(by_label, list(languages), is_numbered=key is None)


def _numbered(source: Source, table: Table, labels: set[str]) -> Names:
    """Read a file without keys, whose row n names the label n."""
    if not table.header:
        lines = ["\t".join(row).strip() for row in table.rows]
        table = _under_heading(source, lines, labels)
        language = headings.language_of(table.header[0]) or ""
        return _collect(source, table, None, {language: 0}, labels)
    columns = name_columns(table, None)
    if not columns:
        listing = ", ".join(map(repr, table.header[:20]))
        raise source.error(f"has no names in {listing}; call their column name or title")
    ids = (at for at, heading in enumerate(table.header) if headings.is_id(heading))
    if any(cell.isdecimal() for at in ids for cell in table.sample(at)[:1]):
        source.remark("its ids are not the data's labels, so label n is named by row n, from 0")
    return _collect(source, table, None, columns, labels)


def _under_heading(source: Source, lines: Sequence[str], labels: set[str]) -> Table:
    """Return a list of names as a table. A first line such as "name" may be its heading."""
    rows = [[line] for line in lines]
    n_needed = _n_numbers(labels)
    if len(lines) <= n_needed or not headings.heads_a_list(lines[0]):
        return Table(["name"], rows)
    if len(lines) > n_needed + 1:
        source.remark(f"its first line, {lines[0]!r}, is taken for a heading and not for label 0")
    return Table(rows[0], rows[1:])
