"""This module says what a run records of a custom metric, and how any metric's scores are read."""

from typing import Any, NamedTuple, Self, TypedDict


class Definition(TypedDict):
    """A `Definition` says what a custom metric measures, so that a report need not import it.

    Attributes:
        target: The dotted name of its class.
        settings: The keywords of that class.
        code: The hash of its source, and of the user's files which that imports.
        higher_is_better: Whether the highest score is the best.
        in_percent: Whether tables multiply its scores by 100.
    """

    target: str
    settings: dict[str, Any]
    code: str
    higher_is_better: bool
    in_percent: bool


class Scale(NamedTuple):
    """A `Scale` says how a metric's scores are compared and shown.

    Attributes:
        sign: 1 if a higher score is better, and -1 if a lower one is.
        in_percent: Whether a score is multiplied by 100 to be shown.
    """

    sign: int = 1
    in_percent: bool = True

    @classmethod
    def of(cls, definition: Definition | None) -> Self:
        """Return the scale of a custom metric, or for None that of the built-in ones."""
        if definition is None:
            return cls()
        return cls(1 if definition["higher_is_better"] else -1, definition["in_percent"])

    @property
    def factor(self) -> int:
        return 100 if self.in_percent else 1

    def show(self, score: float, signed: bool = False) -> str:
        """Return a score as a table shows it. If `signed`, a positive one gets a plus."""
        return f"{self.factor * score:{'+' if signed else ''}.{2 if self.in_percent else 4}f}"
