"""This module writes the digits of a number into one section of a format."""

import re
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction
from itertools import takewhile

from xmtc.data.formats.tables.number_formats.syntax import PLACES, Token


def show_number(value: Decimal, tokens: Sequence[Token]) -> str:
    """Return a number that is not negative, in one section of a format."""
    codes = [token.code for token in tokens]
    if "general" in codes:
        return "".join(f"{value:f}" if code == "general" else text for code, text in tokens)
    places = [at for at, code in enumerate(codes) if code in PLACES]
    if not places:
        return "".join(token.text for token in tokens)
    value = value.scaleb(2 * codes.count("%"))
    for at in range(places[0] + 1, len(codes)):
        if codes[at] in ("e+", "e-"):
            return _scientific(value, tokens[:at], tokens[at].text, tokens[at + 1 :])
        if codes[at] == "/" and at - 1 in places:
            return _fraction(value, tokens[:at], tokens[at + 1 :])
    return _decimal(value, tokens)


def _decimal(value: Decimal, tokens: Sequence[Token]) -> str:
    # A comma between digits groups the thousands, and one after them divides by a thousand.
    shape = "".join(code if code in (*PLACES, ",", ".") else " " for code, _ in tokens)
    for commas in re.findall(r"(?<=[0#?]),+(?![0#?,])", shape):
        value = value.scaleb(-3 * len(commas))
    is_grouped = bool(re.search(r"[0#?],+[0#?]", shape))
    hidden = {at for run in re.finditer(r"(?<=[0#?]),+", shape) for at in range(*run.span())}
    whole, fraction = _around_point([t for at, t in enumerate(tokens) if at not in hidden])
    n_decimals = _count_places(fraction)
    digits = f"{_rounded(value.scaleb(n_decimals)):f}".zfill(n_decimals + 1)
    point = len(digits) - n_decimals
    decimals = iter(digits[point:].rstrip("0"))
    return _whole(digits[:point], whole, is_grouped) + "".join(
        next(decimals, "0" if code == "0" else "") if code in PLACES else text
        for code, text in fraction
    )


def _whole(digits: str, tokens: Sequence[Token], is_grouped: bool = False) -> str:
    """Fill the places from the right. The first place takes all the digits that are left over."""
    places = [at for at, token in enumerate(tokens) if token.code in PLACES]
    digits = digits.lstrip("0")
    digits = digits.zfill(sum(tokens[at].code == "0" for at in places))
    cells = list(digits)
    if is_grouped:
        cells[-4::-3] = [f"{digit}," for digit in cells[-4::-3]]
    texts = [token.text for token in tokens]
    for at in reversed(places[1:]):
        texts[at] = cells.pop() if cells else ""
    if not places:
        return "".join(texts + cells)
    texts[places[0]] = "".join(cells)
    return "".join(texts)


def _scientific(
    value: Decimal, mantissa: Sequence[Token], mark: str, exponent: Sequence[Token]
) -> str:
    whole, fraction = _around_point(mantissa)
    step = max(_count_places(whole), 1)  # ##0.0E+0 has exponents that are multiples of 3
    power = value.adjusted() // step * step if value else 0
    n_decimals = _count_places(fraction)
    if _rounded(value.scaleb(n_decimals - power)) >= 10 ** (step + n_decimals):
        power += step
    sign = "-" if power < 0 else mark[1].strip("-")
    shown = _decimal(value.scaleb(-power), mantissa)
    return f"{shown}{mark[0]}{sign}{_whole(str(abs(power)), exponent)}"


def _fraction(value: Decimal, left: Sequence[Token], right: Sequence[Token]) -> str:
    """Return a number as a fraction, in a format such as `# ?/?` or `?/16`."""
    start = len(left) - len(list(takewhile(PLACES.__contains__, (t.code for t in left[::-1]))))
    stated = "".join(takewhile(lambda c: c in PLACES or c.isdecimal(), (t.code for t in right)))
    if stated.isdecimal() and int(stated):
        numerator, denominator = int(_rounded(value * int(stated))), int(stated)
    else:
        nearest = Fraction(value).limit_denominator(max(10 ** len(stated) - 1, 1))
        numerator, denominator = nearest.as_integer_ratio()
    after = "".join(token.text for token in right[len(stated) :])
    if not _count_places(left[:start]):
        return f"{_whole(str(numerator), left) or 0}/{denominator}{after}"
    whole, numerator = divmod(numerator, denominator)
    before = _decimal(Decimal(whole), left[:start])
    if not numerator:
        return (before.strip() or "0") + after
    return f"{before}{numerator}/{denominator}{after}"


def _around_point(tokens: Sequence[Token]) -> tuple[Sequence[Token], Sequence[Token]]:
    point = next((at for at, token in enumerate(tokens) if token.code == "."), len(tokens))
    return tokens[:point], tokens[point:]


def _count_places(tokens: Sequence[Token]) -> int:
    return sum(token.code in PLACES for token in tokens)


def _rounded(value: Decimal) -> Decimal:
    return value.to_integral_value(ROUND_HALF_UP)
