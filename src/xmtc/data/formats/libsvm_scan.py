"""This module is the compiled scanner for the lines of a LIBSVM file.

Its input must end in a line feed. That stops every inner loop, so none has to check the bounds.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from xmtc_baselines.jit import kernel

ROW, BLANK, COMMENT = 0, 1, 2

_FEED, _SPACE, _HASH, _PLUS, _COMMA, _MINUS, _POINT, _ZERO, _NINE, _COLON = b"\n #+,-.09:"
_EXPONENT_MARKS = tuple(b"eE")
_SPACES = tuple(b" \t\r")
_POWERS_OF_TEN = 10.0 ** np.arange(-300, 301)
_SATURATED = 10**17  # digits stop being added here, well before 64 bits overflow


class Fault(IntEnum):
    """A `Fault` is the kind of error that stopped a scan."""

    NONE = 0
    LABEL = 1
    PAIR = 2
    VALUE = 3
    LARGE_LABEL = 4
    LARGE_INDEX = 5


class Scan(NamedTuple):
    """A `Scan` holds the labels and features of a run of lines, as two sets of CSR arrays."""

    kinds: np.ndarray  # (lines,) ROW, BLANK or COMMENT
    label_offsets: np.ndarray  # (lines + 1,)
    labels: np.ndarray
    feature_offsets: np.ndarray  # (lines + 1,)
    indices: np.ndarray
    values: np.ndarray


def scan(chunk: bytes, last_feature: int, last_label: int) -> tuple[Fault, int, Scan]:
    """Parse whole lines, and return the fault if any, its byte offset, and what was parsed.

    An index above `last_feature` or a label above `last_label` is a fault. The offset is that of
    the start of the faulty word.
    """
    text = np.frombuffer(chunk, np.uint8)
    n_lines, n_pairs, n_commas = (np.count_nonzero(text == c) for c in (_FEED, _COLON, _COMMA))
    out = Scan(
        kinds=np.empty(n_lines, np.int8),
        label_offsets=np.zeros(n_lines + 1, np.int32),
        labels=np.empty(n_lines + n_commas, np.int32),
        feature_offsets=np.zeros(n_lines + 1, np.int32),
        indices=np.empty(n_pairs, np.int32),
        values=np.empty(n_pairs, np.float32),
    )
    fault, at = _scan(text, last_feature, last_label, *out)
    n_labels, n_pairs = out.label_offsets[-1], out.feature_offsets[-1]
    used = out._replace(
        labels=out.labels[:n_labels], indices=out.indices[:n_pairs], values=out.values[:n_pairs]
    )
    return Fault(fault), at, used


@kernel()
def _scan(
    text: np.ndarray,
    last_feature: int,
    last_label: int,
    kinds: np.ndarray,
    label_offsets: np.ndarray,
    labels: np.ndarray,
    feature_offsets: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
) -> tuple[Fault, int]:
    at = n_labels = n_pairs = 0
    for line in range(len(kinds)):
        # Programs write a row without labels or features as a single space.
        is_row = text[at] == _SPACE and text[at + 1] < _SPACE
        expects_label = True
        while True:
            while text[at] in _SPACES:
                at += 1
            if text[at] == _FEED or text[at] == _HASH:
                break
            start, is_row = at, True
            number, at = _digits(text, at, 0)
            if at > start and text[at] == _COLON:
                value, at = _real(text, at + 1)
                if not np.isfinite(value) or (text[at] > _SPACE and text[at] != _HASH):
                    return Fault.VALUE, start
                if number > last_feature:
                    return Fault.LARGE_INDEX, start
                indices[n_pairs], values[n_pairs] = number, value
                n_pairs += 1
                expects_label = False
            elif not expects_label:
                return Fault.PAIR, start
            elif at == start or (text[at] > _SPACE and text[at] != _COMMA):
                return Fault.LABEL, start
            elif number > last_label:
                return Fault.LARGE_LABEL, start
            else:
                labels[n_labels] = number
                n_labels += 1
                expects_label = text[at] == _COMMA
                at += expects_label
        kinds[line] = ROW if is_row else COMMENT if text[at] == _HASH else BLANK
        label_offsets[line + 1], feature_offsets[line + 1] = n_labels, n_pairs
        while text[at] != _FEED:
            at += 1
        at += 1
    return Fault.NONE, 0


@kernel(inline="always")
def _digits(text: np.ndarray, at: int, number: int) -> tuple[int, int]:
    while _ZERO <= text[at] <= _NINE:
        if number < _SATURATED:
            number = number * 10 + (text[at] - _ZERO)
        at += 1
    return number, at


@kernel(inline="always")
def _sign(text: np.ndarray, at: int) -> tuple[int, int]:
    return (-1 if text[at] == _MINUS else 1), at + (text[at] == _MINUS or text[at] == _PLUS)


@kernel(inline="always")
def _real(text: np.ndarray, at: int) -> tuple[np.float32, int]:
    """Return the decimal number at `at`, or NaN if there is none, and the offset after it."""
    sign, at = _sign(text, at)
    mantissa = exponent = n_digits = 0
    after_point = False
    while _ZERO <= text[at] <= _NINE or (text[at] == _POINT and not after_point):
        if text[at] == _POINT:
            after_point = True
        else:
            n_digits += 1
            if mantissa < _SATURATED:
                mantissa = mantissa * 10 + (text[at] - _ZERO)
                exponent -= after_point
            else:
                exponent += not after_point
        at += 1
    if text[at] in _EXPONENT_MARKS:
        power_sign, start = _sign(text, at + 1)
        power, at = _digits(text, start, 0)
        exponent += power_sign * power
        n_digits *= at > start
    scale = _POWERS_OF_TEN[min(max(exponent, -300), 300) + 300]
    return np.float32(sign * mantissa * scale if n_digits else np.nan), at
