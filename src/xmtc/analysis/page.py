"""This module describes the page of the paper that tables and figures are sized for."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from xmtc.errors import require

_NARROWEST, _WIDEST = 150, 1500


class Page(NamedTuple):
    """A `Page` gives the widths of one column and of the whole text, in TeX's points.

    The defaults are no wider than those of the common two-column styles.
    """

    column: float = 219
    text: float = 455

    @classmethod
    def of(cls, widths: float | Sequence[float] | None) -> Self:
        """Return the page with these two widths. A paper in one column has a single width."""
        if widths is None:
            return cls()
        given = [widths] if isinstance(widths, int | float) else list(widths)
        require(
            len(given) in (1, 2) and _NARROWEST <= given[0] <= given[-1] <= _WIDEST,
            f"widths must be that of a column and that of the text, in points from {_NARROWEST} to "
            f"{_WIDEST}, or one width for a paper in one column; got {widths!r}",
        )
        return cls(given[0], given[-1])
