"""Shares of a weighted sample, and their 95% intervals."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from textward.auditing.records import Difference, Interval, Population, Record

Z_95 = 1.959964


def record_weights(records: Sequence[Record], population: Population) -> list[float]:
    """How many rows of the data each record stands for; all equal unless small classes were oversampled."""
    if not population.weighted:
        return [1.0] * len(records)
    sampled = Counter(record.label for record in records)
    return [population.class_rows[record.label] / sampled[record.label] for record in records]


def independent_weights(records: Sequence[Record], weights: Sequence[float]) -> list[float]:
    """For intervals. Texts made from one original tend to stand or fall together, so they count as one."""
    totals: defaultdict[int, float] = defaultdict(float)
    for record, weight in zip(records, weights, strict=True):
        totals[record.original_id] += weight
    return list(totals.values())


def weighted_mean(values: Sequence[float], weights: Sequence[float]) -> float | None:
    return float(np.average(values, weights=weights)) if values else None


def wilson_interval(share: float, weights: Sequence[float]) -> Interval:
    size = effective_size(weights)
    centre = (share * size + Z_95**2 / 2) / (size + Z_95**2)
    reach = Z_95 * math.sqrt(size * share * (1 - share) + Z_95**2 / 4) / (size + Z_95**2)
    return max(0.0, min(share, centre - reach)), min(1.0, max(share, centre + reach))


def paired_difference(
    before: Sequence[bool], after: Sequence[bool], weights: Sequence[float], independent: Sequence[float] = ()
) -> Difference:
    """The change in a share, with Bonett and Price's interval, which stays sound when few examples differ."""
    gained = np.array(after) & ~np.array(before)
    lost = np.array(before) & ~np.array(after)
    size = effective_size(independent or weights)
    up, down = (float(np.average(moved, weights=weights)) for moved in (gained, lost))
    padded_up, padded_down = ((share * size + 1) / (size + 2) for share in (up, down))
    centre = padded_up - padded_down
    reach = Z_95 * math.sqrt((padded_up + padded_down - centre**2) / (size + 2))
    interval = max(-1.0, centre - reach), min(1.0, centre + reach)
    return Difference(change=up - down, interval=interval, gained=int(gained.sum()), lost=int(lost.sum()))


def effective_size(weights: Sequence[float]) -> float:
    """Kish's size: the number of equally weighted examples that would be as precise."""
    return sum(weights) ** 2 / sum(weight**2 for weight in weights)
