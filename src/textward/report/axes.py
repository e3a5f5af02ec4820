"""An axis with round ticks."""

import math
from collections.abc import Sequence
from typing import NamedTuple

_MOST_INTERVALS = 5


class Axis(NamedTuple):
    low: float
    high: float
    ticks: list[float]

    def share(self, value: float) -> float:
        """From 0 at the low end to 1 at the high end."""
        return (value - self.low) / (self.high - self.low)


def round_step(span: float) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that crosses `span` in a few steps."""
    power = 10.0 ** math.floor(math.log10(span / _MOST_INTERVALS))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power * _MOST_INTERVALS >= span * (1 - 1e-9))


def axis_over(values: Sequence[float], least_span: float = 0.0) -> Axis:
    """It grows toward zero to reach `least_span` and a tenth of its level, so that a flat line looks flat."""
    low, high = min(values, default=0.0), max(values, default=0.0)
    span = max(high - low, least_span, max(abs(low), abs(high)) / 10) or 1.0
    if low >= 0:
        low = max(0.0, min(low, high - span))
    step = round_step(span)
    first, last = math.floor(low / step + 1e-9), math.ceil((low + span) / step - 1e-9)
    return Axis(first * step, last * step, [index * step for index in range(first, last + 1)])
