"""What an audit asks of a model that can bound its own logits. It needs no torch."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from textward.text.edits import Fields

Swaps = Mapping[tuple[int, int, int], Sequence[str]]
"""What may replace each (field, start, end) of a text. The spans hold no space, and don't overlap."""


class Certifier(Protocol):
    def __call__(self, fields: Fields, swaps: Swaps) -> set[int]:
        """Every class that some combination of the swaps makes the decision, and any that can't be ruled out."""
