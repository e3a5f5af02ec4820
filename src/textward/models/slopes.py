"""What a model with gradients can tell about swapping words, before any swap is tried."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from textward.models.scores import Floats
from textward.text.edits import Fields


class Swaps(NamedTuple):
    fields: Fields
    label: int
    toward: bool
    """Whether the aim is to make `label` lead, rather than fall behind."""
    spans: Sequence[tuple[int, int, int]]
    """The field, start and end of each word."""
    replacements: Sequence[Sequence[str]]


class Slopes(NamedTuple):
    importance: Floats
    """For each word, the L1 norm of its tokens' mean gradient."""
    gains: Sequence[Floats]
    """For each word, what each replacement would add to the margin, to first order."""


Differentiate = Callable[[Sequence[Swaps]], Sequence[Slopes]]
