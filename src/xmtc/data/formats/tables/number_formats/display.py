"""This module chooses the section of a format that applies to a value, and shows the value."""

import math
import operator
import re
from datetime import date, time, timedelta
from decimal import Decimal

from xmtc.data.formats.tables.number_formats.dates import show_date
from xmtc.data.formats.tables.number_formats.digits import show_number
from xmtc.data.formats.tables.number_formats.syntax import PLACES, Section, Token, parse

_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">": operator.gt,
    ">=": operator.ge,
    "<>": operator.ne,
}


def displayed(value: str | float | date | time | timedelta, code: str) -> str:
    """Return `value` as a spreadsheet shows it in the number format `code`."""
    if isinstance(value, str):
        return _text(value, code) if "@" in code and code != "@" else value
    if not isinstance(value, int | float):
        return show_date(value, parse(code)[0].tokens).strip() or str(value)
    if code == "General" or (isinstance(value, float) and not math.isfinite(value)):
        return _general(value)
    tokens, has_sign = _section_for(value, parse(code))
    text = show_number(abs(Decimal(_general(value))), tokens).strip()
    return f"-{text}" if has_sign and re.search("[1-9]", text) else text


def _general(value: float) -> str:
    """Return a number with the 15 digits that a spreadsheet keeps, and never with an exponent."""
    if isinstance(value, int) or value.is_integer():
        return str(int(value))
    text = f"{value:.15g}"
    return f"{Decimal(text):f}" if "e" in text else text


def _text(value: str, code: str) -> str:
    tokens = parse(code)[-1].tokens
    codes = [token.code for token in tokens]
    if "@" not in codes or any(code[:1] in (*PLACES, *"ymdhs") for code in codes):
        return value
    return "".join(value if token.code == "@" else token.text for token in tokens)


def _section_for(value: float, sections: list[Section]) -> tuple[list[Token], bool]:
    """Return the section that shows `value`, and whether a minus sign must be put before it.

    Unless they state conditions, the sections are for positive numbers, negative ones and zero.
    """
    sections = [s for s in sections[:3] if Token("@", "@") not in s.tokens]
    usual = {2: [(">=", 0.0)], 3: [(">", 0.0), ("<", 0.0)]}.get(len(sections), [])
    for at, (tokens, stated) in enumerate(sections):
        condition = stated or (usual[at] if at < len(usual) else None)
        if condition is None:
            is_for_negatives = at == 1 and not sections[0].condition
            return tokens, value < 0 and not is_for_negatives
        if _COMPARISONS[condition[0]](value, condition[1]):
            is_for_negatives = condition[0] in ("<", "<=") and condition[1] <= 0
            return tokens, value < 0 and not is_for_negatives
    return [Token("general", "")], value < 0
