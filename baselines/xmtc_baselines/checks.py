"""These functions check a setting's value, and raise `InvalidSetting` if it is not valid.

Each check takes the setting's name and then the value.
"""

import math
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any


class InvalidSetting(ValueError):
    """This error says that a setting's value is invalid. Its message starts with the name."""


def integer(name: str, value: Any, at_least: int = 1) -> None:
    """Require a whole number of at least `at_least`. True and False do not count as numbers."""
    valid = _is(value, Integral) and value >= at_least
    _require(valid, name, value, f"a whole number of at least {at_least}")


def positive(name: str, value: Any) -> None:
    _require(_is(value, Real) and 0 < value < math.inf, name, value, "a number above 0")


def non_negative(name: str, value: Any) -> None:
    _require(_is(value, Real) and 0 <= value < math.inf, name, value, "a number of at least 0")


def share(name: str, value: Any) -> None:
    """Require a number of at least 0 and below 1. Unlike `fraction`, this refuses 1."""
    _require(
        isinstance(value, Real) and 0 <= float(value) < 1, name, value, "at least 0 and below 1"
    )


def fraction(name: str, value: Any) -> None:
    """Require a number from 0 to 1, both included."""
    between(name, value, 0, 1)


def between(name: str, value: Any, low: float, high: float) -> None:
    """Require a number from `low` to `high`, both included."""
    valid = _is(value, Real) and low <= value <= high
    _require(valid, name, value, f"a number from {low} to {high}")


def one_of(name: str, value: Any, choices: Collection[Any]) -> None:
    """Require one of the `choices`. The error suggests the nearest one."""
    if value not in list(choices):
        listed, hint = ", ".join(map(str, choices)), suggestion(value, choices)
        raise InvalidSetting(f"{name} must be one of {listed}; got {value!r}{hint}")


def suggestion(typed: Any, known: Iterable[Any]) -> str:
    """Return ". Did you mean NAME?" with the known name nearest to `typed`, or "" if none is near.

    A dotted name also matches by its last part, so that `max_epochs` finds `trainer.max_epochs`.
    """
    word = str(typed).lower()
    names = {str(name).lower(): str(name) for name in known if name != typed}
    group, _, last = word.rpartition(".")
    by_last = {name.rpartition(".")[2]: name for name in sorted(names, key=len, reverse=True)}
    beside = {name.rpartition(".")[2]: name for name in names if name.rpartition(".")[0] == group}
    for candidates, cutoff in [(beside, 0.8), (by_last, 0.8), (by_last, 0.72), (beside, 0.6)]:
        if found := get_close_matches(last, candidates, n=1, cutoff=cutoff):
            return f". Did you mean {names[candidates[found[0]]]}?"
    return ""


def _is(value: Any, kind: type) -> bool:
    """Tell whether `value` is a number of this kind, and not a bool."""
    return isinstance(value, kind) and not isinstance(value, bool)


def _require(valid: bool, name: str, value: Any, expected: str) -> None:
    if not valid:
        raise InvalidSetting(f"{name} must be {expected}, got {value!r}")
