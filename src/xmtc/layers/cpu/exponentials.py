"""This module computes the functions of a loss on strips, to the precision of 32-bit floats.

numba would call the C library for each number by itself, which takes many times as long.
"""

from typing import Any

from xmtc.layers.cpu.strips import if_above, power_of_two
from xmtc_baselines.jit import subroutine

# A probability below e ** -30 is far too small to move a weight. The square of its gradient could
# be a denormal number, on which many processors are a hundred times slower.
_FLOOR = -30.0
_ROUNDER = 1.5 * 2**23  # A float of this size has no fraction.
_LOG_2 = 0.6931471805599453


@subroutine()
def exp(x: Any) -> Any:
    """Return e ** max(x, -30), for x up to 88."""
    x = if_above(x, _FLOOR, x, _FLOOR)
    n = (x * (1 / _LOG_2) + _ROUNDER) - _ROUNDER
    r = x - n * _LOG_2
    series = 1 / 24 + r * (1 / 120 + r * (1 / 720))
    return power_of_two(n) * (1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * series))))


@subroutine()
def sigmoid(x: Any) -> Any:
    """Return 1 / (1 + e ** -x)."""
    small = exp(if_above(x, 0, 0 - x, x))
    return if_above(x, 0, 1, small) / (1 + small)


@subroutine()
def softplus(x: Any) -> Any:
    """Return log(1 + e ** x). It uses log(1 + t) = 2 atanh(t / (2 + t)), whose series is short."""
    small = exp(if_above(x, 0, 0 - x, x))
    s = small / (2 + small)
    q = s * s
    series = 2 + q * (2 / 3 + q * (2 / 5 + q * (2 / 7 + q * (2 / 9 + q * (2 / 11)))))
    return if_above(x, 0, x, 0) + s * series
