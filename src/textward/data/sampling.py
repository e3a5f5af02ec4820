"""Seeded samples from a whole file, with enough rows of every class."""

from collections import Counter
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from textward.data.dataset import Example
from textward.data.leakage import row_hash

ENOUGH_ROWS = 30
"""What each class gets, as far as the file and the sample's size allow."""


class Sample(NamedTuple):
    examples: list[Example]
    label_rows: Counter[str | None]
    """The rows that could have been drawn."""
    weighted: bool
    """Whether some class was drawn beyond its share."""


def draw_sample(
    examples: Sequence[Example], size: int, seed: int, *, by_class: bool, leave_out: Container[int] = ()
) -> Sample:
    """Rows are taken in one seeded order, so samples that differ in size or in `leave_out` overlap all they can."""
    allowed = [row_hash(example.fields) not in leave_out for example in examples] if leave_out else None
    label_rows = Counter(example.label for index, example in enumerate(examples) if not allowed or allowed[index])
    size = min(size, label_rows.total())
    quotas = label_rows.copy()
    weighted = False
    if by_class and size >= len(label_rows) > 0:
        quotas = _quotas(label_rows, size, least=min(ENOUGH_ROWS, size // len(label_rows)))
        weighted = any(abs(quotas[label] - size * rows / label_rows.total()) >= 1 for label, rows in label_rows.items())
    chosen: list[int] = []
    for index in map(int, np.random.default_rng(seed).permutation(len(examples))):
        if len(chosen) == size:
            break
        if (not allowed or allowed[index]) and quotas[examples[index].label]:
            quotas[examples[index].label] -= 1
            chosen.append(index)
    return Sample([examples[index] for index in chosen], label_rows, weighted)


def _quotas(label_rows: Counter[str | None], size: int, least: int) -> Counter[str | None]:
    """From the smallest class up, each gets its share of what is left, or `least` if that is more."""
    quotas: Counter[str | None] = Counter()
    rows_left = label_rows.total()
    for label, rows in reversed(label_rows.most_common()):
        quotas[label] = min(rows, max(least, round(size * rows / rows_left)))
        size -= quotas[label]
        rows_left -= rows
    return quotas
