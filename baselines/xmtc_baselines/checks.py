"""Checks of hyper-parameters."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


class InvalidSetting(ValueError):
    """Its message starts with the setting's name."""


def integer(name: str, value: Any, at_least: int = 1) -> None:
    valid = _is(value, Integral) and value >= at_least
    _require(valid, name, value, f"an integer of at least {at_least}")


def positive(name: str, value: Any) -> None:
    _require(_is(value, Real) and 0 < value < math.inf, name, value, "a number above 0")


def non_negative(name: str, value: Any) -> None:
    _require(_is(value, Real) and 0 <= value < math.inf, name, value, "a number of at least 0")


def fraction(name: str, value: Any) -> None:
    between(name, value, 0, 1)


def between(name: str, value: Any, low: float, high: float) -> None:
    valid = _is(value, Real) and low <= value <= high
    _require(valid, name, value, f"a number from {low} to {high}")


def one_of(name: str, value: Any, choices: Collection[Any]) -> None:
    _require(value in choices, name, value, " or ".join(map(repr, choices)))


def _is(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _require(valid: bool, name: str, value: Any, expected: str) -> None:
    if not valid:
        raise InvalidSetting(f"{name} must be {expected}, got {value!r}")
