"""Where the marks of the accuracy curve go, in percent of the plot from its top left, so that it fits any width."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from textward.report.tallies import Step

_MOST_INTERVALS = 8


class Point(NamedTuple):
    x: float
    y: float
    step: Step
    labelled: bool


class Curve(NamedTuple):
    points: list[Point]
    path: str
    ticks: list[tuple[float, int]]


def curve(steps: Sequence[Step]) -> Curve:
    """A staircase, since accuracy holds between one number of edits and the next."""
    most = steps[-1].edits
    width = most + max(1, most / _MOST_INTERVALS)  # the last stair needs a tread to carry its label
    points = [
        Point(
            x=round(100 * step.edits / width, 2),
            y=round(100 * (1 - step.accuracy), 2),
            step=step,
            labelled=most <= _MOST_INTERVALS or step.edits in (0, most),
        )
        for step in steps
    ]
    path = f"M0 {points[0].y}" + "".join(f"H{point.x}V{point.y}" for point in points[1:]) + "H100"
    spacings = (digit * 10**power for power in count() for digit in (1, 2, 5))
    spacing = next(spacing for spacing in spacings if most <= spacing * _MOST_INTERVALS)
    return Curve(points, path, [(round(100 * edits / width, 2), edits) for edits in range(0, most + 1, spacing)])
