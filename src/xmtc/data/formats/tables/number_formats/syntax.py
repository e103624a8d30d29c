"""This module splits a number format into its sections, and those into tokens."""

import re
from functools import lru_cache
from typing import NamedTuple

_LONGEST = 255  # Excel allows no longer format
_TOKEN = re.compile(
    r'"[^"]*"?|\[[^\]]*\]|[\\_*].|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.', re.I | re.S
)
_CONDITION = re.compile(r"\[([<>=]|<=|>=|<>) *(-?\d+(?:\.\d+)?)\]")
# These are openpyxl's codes for built-in formats. The first two follow the system's locale, and the
# others differ from what Excel shows.
_BUILT_IN = {
    "mm-dd-yy": "yyyy-mm-dd",
    "m/d/yy h:mm": "yyyy-mm-dd hh:mm",
    "mmss.0": "mm:ss.0",
    r'_("$"* #,##0.00_)_("$"* \(#,##0.00\)_("$"* "-"??_)_(@_)': '$#,##0.00;($#,##0.00);$"-"',
}
PLACES = ("0", "#", "?")  # each stands for a digit, and only the first shows a needless zero


class Token(NamedTuple):
    """A `Token` is one element of a format.

    Attributes:
        code: The element in lower case, or "" for literal text.
        text: What it shows if the code has no meaning for the value.
    """

    code: str
    text: str


class Section(NamedTuple):
    """A `Section` is one of the parts of a format, which semicolons separate."""

    tokens: list[Token]
    condition: tuple[str, float] | None


@lru_cache(maxsize=1024)
def parse(code: str) -> list[Section]:
    """Return the sections of the format `code`. There is at least one."""
    sections = [Section([], None)]
    code = _BUILT_IN.get(code, code) if 0 < len(code.strip()) <= _LONGEST else "General"
    for element in _TOKEN.findall(code):
        if element == ";":
            sections.append(Section([], None))
        elif match := _CONDITION.fullmatch(element):
            sections[-1] = sections[-1]._replace(condition=(match[1], float(match[2])))
        else:
            sections[-1].tokens.append(_token(element))
    return sections


def _token(element: str) -> Token:
    if element[0] in '"\\':
        return Token("", element.strip('"') if element[0] == '"' else element[1:])
    if element[0] in "_*":  # padding
        return Token("", "")
    if element.startswith("[$"):  # a currency and a locale, as in [$€-407]
        return Token("", element[2:-1].partition("-")[0])
    return Token(element.lower(), "" if element[0] == "[" else element)  # [Red] shows nothing
