"""This module gives each method one colour, one marker and one style of line for every figure.

A look follows from the method's name, and not from its scores or from the other methods. So it is
also the same in other reports, unless two methods of a study would share it.
"""

import zlib
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

from xmtc.analysis.entries import Entry
from xmtc.analysis.titles import MODEL_TITLES

# These are the darker colours of Okabe and Ito's and of Tol's palettes for colour-blind readers.
_COLOURS = (
    *("#D55E00", "#0072B2", "#009E73", "#000000", "#CC79A7", "#E69F00"),
    *("#332288", "#882255", "#3C9BD4", "#999933", "#777777"),
)
# In grey the markers alone tell the methods apart, since each shape comes with each filling once.
_SHAPES, _FILLINGS = "os^DvPX<>*", ("full", "none", "left")
_LINES = ("-", "--", "-.", ":")
_N_MARKERS = len(_SHAPES) * len(_FILLINGS)
_N_OUTSIDE = 3  # The first looks are kept for models from outside xmtc.


class Looks:
    """`Looks` hands out the looks of one study's methods.

    Args:
        titles: The title of each of the study's models.
        entries: All its rows.
    """

    def __init__(
        self, titles: Mapping[str, str] | None = None, entries: Sequence[Entry] = ()
    ) -> None:
        self._titles = titles or {}
        self._numbers: dict[tuple[str, str], int] = {}
        for model in sorted(self._titles, key=lambda name: (name not in MODEL_TITLES, name)):
            self.of(model, self._titles[model])
        for model, title in sorted({(entry.first.model, entry.title) for entry in entries}):
            self.of(model, title)

    def of(self, model: str, title: str, has_line: bool = True) -> dict[str, Any]:
        """Return Matplotlib's keywords for the method that has this model and this title."""
        method = model, title.removeprefix(self._titles.get(model, title))
        if method not in self._numbers:
            self._numbers[method] = self._free(_preferred(*method))
        number = self._numbers[method]
        shape = _SHAPES[number % len(_SHAPES)]
        return {
            "color": _COLOURS[number % len(_COLOURS)],
            "marker": shape,
            "markersize": 7.5 if shape == "*" else 5,
            "fillstyle": _FILLINGS[number // len(_SHAPES) % len(_FILLINGS)],
            "linestyle": _LINES[number % len(_LINES)] if has_line else "",
        }

    def _free(self, preferred: int) -> int:
        """Return the next number that no method has. A marker repeats only once all are taken."""
        taken = set(self._numbers.values())
        steps = (n if n >= _N_MARKERS else (preferred + n) % _N_MARKERS for n in count())
        return next(number for number in steps if number not in taken)


def _preferred(model: str, variant: str) -> int:
    if model in MODEL_TITLES and not variant:
        return (_N_OUTSIDE + list(MODEL_TITLES).index(model)) % _N_MARKERS
    digest = zlib.crc32(f"{model}{variant}".encode(errors="replace"))
    return digest % (_N_MARKERS if variant else _N_OUTSIDE)
