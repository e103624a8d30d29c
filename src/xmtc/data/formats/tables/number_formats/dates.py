"""This module writes a date, a time or a duration into one section of a format."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

from xmtc.data.formats.tables.number_formats.syntax import Token

_DAY_ZERO = datetime(1899, 12, 31)  # the date of a value that is only a time
_UNIT = re.compile(r"\[?([ymdhs])\1*\]?")  # in brackets it counts all the time that has elapsed
_SECONDS = {"h": 3600, "m": 60, "s": 1}


def show_date(value: date | time | timedelta, tokens: Sequence[Token]) -> str:
    """Return `value` in a format such as d.m.yyyy h:mm, or "" if the format is not one of dates."""
    units = {at: m[1] for at, token in enumerate(tokens) if (m := _UNIT.fullmatch(token.code))}
    if not units:
        return ""
    elapsed = _since_day_zero(value)
    n_decimals = sum(token.code == "0" for token in tokens)
    ticks = round(abs(elapsed).total_seconds() * 10**n_decimals + 1e-6)
    seconds, fraction = divmod(ticks, 10**n_decimals)
    decimals = iter(str(fraction).zfill(n_decimals))
    day = value if isinstance(value, date) else _DAY_ZERO
    is_before_zero = isinstance(value, date) and elapsed.days < 0
    clock = elapsed.seconds if is_before_zero else seconds % 86400
    if isinstance(value, date) and not clock and elapsed.seconds and day.year < date.max.year:
        day += timedelta(days=1)  # it was rounded up to midnight
    has_12_hours = any(token.code in ("am/pm", "a/p") for token in tokens)
    # "m" is the minute if it follows an hour or comes before a second, and otherwise the month.
    order = ["", *units.values(), ""]
    minutes = {at for n, at in enumerate(units) if order[n] == "h" or order[n + 2] == "s"}

    def show(at: int, code: str, text: str) -> str:
        if code in ("am/pm", "a/p"):
            return text.split("/")[clock >= 43200]
        if at not in units:
            return next(decimals) if code == "0" else "" if code == "@" else text
        unit = units[at]
        if code[0] == "[":
            return str(seconds // _SECONDS.get(unit, 86400)).zfill(len(code) - 2)
        if unit in "yd" or (unit == "m" and (at not in minutes or len(code) > 2)):
            return _calendar(day, code)
        count = clock // _SECONDS[unit] % 60
        count = (count % 12 or 12) if unit == "h" and has_12_hours else count
        return str(count).zfill(min(len(code), 2))

    sign = "-" if isinstance(value, timedelta) and value.days < 0 else ""
    return sign + "".join(show(at, *token) for at, token in enumerate(tokens))


def _since_day_zero(value: date | time | timedelta) -> timedelta:
    if isinstance(value, timedelta):
        return value
    if isinstance(value, time):
        value = datetime.combine(_DAY_ZERO, value, None)
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    return moment.replace(tzinfo=None) - _DAY_ZERO


def _calendar(day: date, code: str) -> str:
    """Return the year, the month or the day, which is the longer the more letters `code` has."""
    if code[0] == "y":
        return f"{day:%Y}" if len(code) > 2 else f"{day:%y}"
    if len(code) <= 2:
        return str(day.month if code[0] == "m" else day.day).zfill(len(code))
    name = f"{day:%B}" if code[0] == "m" else f"{day:%A}"
    return name[:3] if len(code) == 3 else name[0] if code == "mmmmm" else name
