"""This module describes a table's columns by what their first cells hold."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice
from typing import Any

from xmtc.data.formats.tables import column_names
from xmtc.data.formats.tables.paths import Path, paths_in
from xmtc.data.formats.values import NO, YES, as_text, starts_a_structure, structure, words_in

FIRST_RECORDS = 1000  # So many records show a table's columns, and what they hold.
_JUDGED = 100  # So many cells show whether a column holds prose, or what is nested in it.
_MOST_PATHS = 300


class Repeat(str):
    """A `Repeat` is the name of a column whose heading an earlier column has too."""

    heading: str


@dataclass
class Column:
    """A `Column` is a column of a table, or a path into one, with its first rows.

    Args:
        having: Those of the `rows` that have the column. In JSON, they may be few.
    """

    path: Path
    rows: Sequence[dict[str, Any]]
    having: Sequence[dict[str, Any]]

    @property
    def name(self) -> str:
        return str(self.path)

    @cached_property
    def parsed(self) -> list[dict[str, Any]]:
        """Return `having` with any written-out cell parsed, once for all the paths into it."""
        return [{self.path.column: structure(row[self.path.column])} for row in self.having]

    @cached_property
    def cells(self) -> list[Any]:
        """Return the values that are not empty."""
        values = map(self.path.value_in, self.having)
        return [v for v in values if (v if isinstance(v, list | dict) else as_text(v).strip())]

    @cached_property
    def texts(self) -> list[str]:
        """Return the strings among the values, and in those that are lists."""
        lists = (cell if isinstance(cell, list) else [cell] for cell in self.cells)
        return [item for items in lists for item in items if isinstance(item, str)]

    @cached_property
    def words(self) -> list[list[str]]:
        """Return the words of the first strings that are not a written-out structure."""
        plain = (text for text in self.texts if not starts_a_structure(text))
        return list(map(words_in, islice(plain, _JUDGED)))

    @cached_property
    def vocabulary(self) -> set[str] | None:
        """Return the column's values in lower case, or None if it has more than a few."""
        found: set[str] = set()
        for value in map(self.path.value_in, self.having):
            if isinstance(value, list | dict) or len(found) > len(YES):
                return None
            found.add(as_text(value).strip().lower())
        return found

    @property
    def holds_flags(self) -> bool:
        """Tell whether every cell says yes or no, or is empty."""
        return self.vocabulary is not None and self.vocabulary - {""} <= YES | NO

    @property
    def holds_objects(self) -> bool:
        return any(isinstance(structure(cell), dict) for cell in self.cells[:_JUDGED])

    @property
    def share_of_distinct(self) -> float:
        return len(set(self.texts)) / max(len(self.texts), 1)

    def is_prose(self, n_words: float) -> bool:
        """Tell whether the cells are mostly different, and have `n_words` words on average."""
        is_long = bool(self.words) and sum(map(len, self.words)) >= n_words * len(self.words)
        return is_long and self.share_of_distinct > 0.3


class Sample:
    """A `Sample` holds the first rows of a table. A JSON file's columns are their keys."""

    def __init__(self, rows: Sequence[dict[str, Any]]) -> None:
        self.rows = rows
        having: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for row in rows:
            for name in row:
                having[name].append(row)
        self.names = list(having)
        self._columns = {name: Column(Path(name), rows, having[name]) for name in having}
        self._repeats: dict[str, list[str]] = defaultdict(list)
        for name in self.names:
            if isinstance(name, Repeat):
                self._repeats[name.heading].append(name)
            elif numbered := re.fullmatch(r"(.+)\.\d+", name):  # as pandas renames a repeat
                self._repeats[numbered[1]].append(name)

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def __getitem__(self, name: str) -> Column:
        """Return a column that `names`, `nested` or `find` has named."""
        return self._columns[name]

    @cached_property
    def nested(self) -> list[str]:
        """Return the paths into the cells' objects, the shortest first."""
        paths: dict[Path, None] = {}
        for row in self.rows[:: 1 + len(self.rows) // _JUDGED]:
            for name, cell in row.items():
                if isinstance(cell, list | dict) or (type(cell) is str and cell[:1] in "[{"):
                    paths.update((Path(name, s), None) for s in islice(paths_in(cell), _MOST_PATHS))
        shortest = sorted(paths, key=lambda path: len(path.steps))[:_MOST_PATHS]
        return [self._add(path) for path in shortest if str(path) not in self.names]

    def find(self, wanted: str, with_repeats: bool = False) -> list[str]:
        """Return the fields that a name, a path or a pattern such as `tag_*` stands for."""
        is_column = wanted in self and not self[wanted].path.steps
        if found := [wanted] if is_column else self._named_like(wanted):
            return found + self._repeats[found[0]] if with_repeats else found
        parts = wanted.split(".")
        for n in range(len(parts) - 1, 0, -1):
            for name in column_names.match([".".join(parts[:n])], self.names):
                path = Path(name, tuple(parts[n:]))
                nested = (row for row in self[name].parsed if type(row[name]) in (list, dict))
                if any(path.value_in(row) not in (None, []) for row in nested):
                    return [self._add(path)]
        pattern = re.sub(r"[\[?]", r"[\g<0>]", wanted.casefold())
        return [name for name in self.names if fnmatchcase(name.casefold(), pattern)]

    def is_prose(self, name: str, n_words: float) -> bool:
        return self[name].is_prose(n_words)

    def free(self, names: Iterable[str], taken: Iterable[str]) -> list[str]:
        """Return the names that are neither taken, nor inside or around a field that is."""
        used = {self[name].path for name in taken}
        around = {outer for path in used for outer in path.around}
        paths = ((name, self[name].path) for name in names)
        return [n for n, p in paths if p not in around and used.isdisjoint([p, *p.around])]

    def _named_like(self, wanted: str) -> list[str]:
        return [] if "*" in wanted else column_names.match([wanted], self.names)

    def _add(self, path: Path) -> str:
        self._columns.setdefault(str(path), Column(path, self.rows, self[path.column].parsed))
        return str(path)
