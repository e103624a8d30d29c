"""This module follows a path such as `subjects.uri` into a cell's lists and objects."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from xmtc.data.formats.values import starts_a_structure, structure

_DEEPEST = 6
_MOST_KEYS = 200  # An object with more keys holds data, such as word counts, and not fields.


class Path(NamedTuple):
    """A `Path` names a column, and the keys that lead from its cells to the wanted values.

    A step applies to every item of a list, unless it is a number, which picks one item. The step
    `*` takes all the values of an object.
    """

    column: str
    steps: tuple[str, ...] = ()

    def __str__(self) -> str:
        return ".".join([self.column, *self.steps])

    @property
    def around(self) -> list["Path"]:
        """Return the paths to the values that this one lies in."""
        return [Path(self.column, self.steps[:n]) for n in range(len(self.steps))]

    def value_in(self, row: dict[str, Any]) -> Any:
        """Return the value in `row`, which is a list if the path crosses one, or else None."""
        cell = row.get(self.column)
        return _follow(cell, self.steps) if self.steps else cell


def paths_in(cell: Any, steps: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """Yield the steps to every value in the cell's objects, at any depth."""
    value = structure(cell) if isinstance(cell, str) and starts_a_structure(cell) else cell
    for item in value[:_MOST_KEYS] if isinstance(value, list) else [value]:
        if isinstance(item, dict) and len(item) <= _MOST_KEYS and len(steps) < _DEEPEST:
            for key, inner in item.items():
                yield (*steps, str(key))
                yield from paths_in(inner, (*steps, str(key)))


def _follow(value: Any, steps: Sequence[str]) -> Any:
    """Follow the steps. A plain value where an object could stand is taken as it is."""
    if not steps:
        return value
    value = structure(value)
    if isinstance(value, dict):
        if steps[0] == "*":
            return _joined(_follow(item, steps[1:]) for item in value.values())
        for n in range(1, len(steps) + 1):  # A key may hold dots itself.
            if (key := ".".join(steps[:n])) in value:
                return _follow(value[key], steps[n:])
        alike = (item for key, item in value.items() if str(key).lower() == steps[0].lower())
        return _follow(next(alike, None), steps[1:])
    if isinstance(value, list):
        if steps[0].isdecimal() and len(steps[0]) < 10:
            return _follow(next(iter(value[int(steps[0]) :]), None), steps[1:])
        return _joined(_follow(item, steps) if isinstance(item, dict) else item for item in value)
    return value


def _joined(values: Iterator[Any]) -> list[Any]:
    lists = (value if isinstance(value, list) else [value] for value in values)
    return [item for items in lists for item in items if item is not None]
