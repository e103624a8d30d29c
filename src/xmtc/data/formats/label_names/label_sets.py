"""This module reads the file of `dataset.label_set`: SKOS, a table, JSON or a plain list."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from xmtc.data.display import language_code
from xmtc.data.formats.label_names import cells, headings, markdown, skos
from xmtc.data.formats.label_names.columns import Columns, find_columns, n_held
from xmtc.data.formats.label_names.grids import grids
from xmtc.data.formats.label_names.matching import bare, folded
from xmtc.data.formats.label_names.table import Table, split_header
from xmtc.data.formats.source import Source
from xmtc.data.label_set import Concept, Thesaurus, is_uri

_NUMBER = re.compile(r"[-+]?\d[\d., ]*%?")


def read_label_set(source: Source, labels: Collection[str]) -> Thesaurus:
    """Return all the concepts in the file.

    `labels` are those of training and validation. They settle which sheet, delimiter and column
    are meant, and a single one that the file has is enough for that.
    """
    if syntax := "json-ld" if skos.is_json_ld(source) else skos.syntax_of(source):
        return skos.read_skos(source, syntax)
    known = set(map(folded, labels))

    def merit(table: Table) -> tuple[int, int]:
        held = (n_held(table, at, known) for at in range(table.width))
        return max(held, default=0), sum(map(headings.is_known, table.header))

    table = max(_tables(source, set(labels), known), key=merit, default=Table([], []))
    if not table.rows:
        raise source.error("lists no labels; give one on each line, or a table of them")
    return _thesaurus(source, table, find_columns(table, labels))


def _tables(source: Source, labels: set[str], known: set[str]) -> Iterator[Table]:
    """Yield each reading of the file, without its empty rows. `known` are `labels`, folded."""
    for grid in grids(source, markdown.unmarked):
        rows = list(filter(any, grid.rows))
        is_guessed = grid.columns is None and bool(rows)
        opens_with_label = is_guessed and not known.isdisjoint(map(folded, rows[0]))
        if opens_with_label and len(rows) == 1 and not _is_one_concept(rows[0]):
            rows = [[cell] for cell in rows[0] if cell]
        header, rows = split_header(grid._replace(rows=rows), labels)
        if is_guessed and not header and not opens_with_label and _looks_headed(rows):
            header, *rows = rows
        if not header and rows and not any(any(row[1:]) for row in rows):  # It is a plain list.
            if all(row[0][0] == row[0][-1] == '"' for row in rows):
                rows = [[row[0][1:-1]] for row in rows]
            if rows[0][0] not in labels and headings.heads_a_list(rows[0][0], or_ids=True):
                header, *rows = rows
        yield Table(header, rows)


def _is_one_concept(row: list[str]) -> bool:
    """Tell whether a file's only row is an id with its name, and not a list of labels."""
    return len(row) in (2, 3) and _is_number_or_uri(row[0]) and not _is_number_or_uri(row[1])


def _looks_headed(rows: list[list[str]]) -> bool:
    """Tell by its shape whether the first row is a header, where its words do not tell.

    It is if it lacks only the heading of the index, as pandas and R write it, or if it is all
    words and one of them stands above a column of numbers or URIs.
    """
    first, below = rows[0], Table(rows[0], rows[1:])
    if len(first) < 2 or not below.rows:
        return False
    if not first[0]:
        return all(below.column(0))
    samples = (below.sample(at) for at, heading in enumerate(first) if heading)
    has_codes = any(len(cells) > 1 and all(map(_is_number_or_uri, cells)) for cells in samples)
    return has_codes and not any(re.search(r"\d|^\W+$", x) or is_uri(bare(x)) for x in first)


def _is_number_or_uri(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or is_uri(bare(cell))


def _thesaurus(source: Source, table: Table, columns: Columns) -> Thesaurus:
    """Gather the concepts. A label may have several rows, as with one for each language."""
    keys = list(map(bare, table.column(columns.key)))
    if n_lacking := keys.count(""):
        source.remark(f"rows without a label in column {columns.key + 1}, skipped: {n_lacking:,}")

    names: dict[str, dict[str, str]] = {key: {} for key in keys if key}
    values: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    languages: dict[str, None] = {}
    for key, language, name in _names(source, table, columns, keys):
        languages[language] = None
        if names[key].setdefault(language, name) != name:
            values["synonyms"][key].append(name)
    for role, at in columns.others:
        for key, items in zip(keys, cells.read(source, table, columns, role, at), strict=True):
            for item in items:
                if role == "narrower":
                    values["broader"][item].append(key)
                else:
                    values[role][key].append(item)

    lists = [values[role] for role in ("synonyms", "notation", "broader", "related")]
    deprecated = {key for role in headings.RETIRING for key in values[role]}
    concepts = {
        key: Concept._make([key, own, *(each.get(key, ()) for each in lists), key in deprecated])
        for key, own in names.items()
    }
    return Thesaurus(concepts, list(languages))


def _names(
    source: Source, table: Table, columns: Columns, keys: list[str]
) -> Iterator[tuple[str, str, str]]:
    """Yield the label, the language and the text of each name."""
    stated = [""] * len(keys) if columns.language is None else list(table.column(columns.language))
    for language, at in columns.names.items():
        for key, name, of_row in zip(keys, table.column(at), stated, strict=True):
            if "\n" in name:
                source.remark("has a name of several lines; check that its quotes are closed")
            if key and name:
                yield key, language or language_code(of_row), name.replace("\n", " ")
