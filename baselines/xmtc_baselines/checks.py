"""Checks of hyper-parameters. Each raises a ValueError that names the setting."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


def integer(name: str, value: Any, at_least: int = 1) -> None:
    valid = _is(value, Integral) and value >= at_least
    _require(valid, name, value, f"an integer of at least {at_least}")


def positive(name: str, value: Any) -> None:
    _require(_is(value, Real) and 0 < value < math.inf, name, value, "a number above 0")


def non_negative(name: str, value: Any) -> None:
    _require(_is(value, Real) and 0 <= value < math.inf, name, value, "a number of at least 0")


def fraction(name: str, value: Any) -> None:
    _require(_is(value, Real) and 0 <= value <= 1, name, value, "a number from 0 to 1")


def one_of(name: str, value: Any, choices: Collection[Any]) -> None:
    _require(value in choices, name, value, " or ".join(map(repr, choices)))


def _is(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _require(valid: bool, name: str, value: Any, expected: str) -> None:
    if not valid:
        raise ValueError(f"{name} must be {expected}, got {value!r}")
