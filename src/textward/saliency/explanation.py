"""One answer of a model, with how much each word counted towards it."""

from dataclasses import dataclass
from typing import Literal

from textward.saliency.methods import METHODS

SIGNED = ("significance", "occlusion")
EXPLANATIONS = (*METHODS, *SIGNED)


@dataclass(frozen=True)
class ExplainedWord:
    field: Literal["text", "text_pair"]
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Explanation:
    model: str
    label: str
    """The answer of the whole system, guard included."""
    scores: dict[str, float]
    guard: str | None
    flagged: bool
    changed: bool
    """Whether the guard showed the model something other than what it was given."""
    text: str
    """What the model was shown. The words' offsets are in this and `text_pair`."""
    text_pair: str | None
    explained_label: str
    """The bare model's answer to that, which the maps explain."""
    words: list[ExplainedWord]
    maps: dict[str, list[float]]
    """For each method, a value for each word."""
    complete: bool
    """False if a text goes on beyond its last explained word."""
    skipped: dict[str, str]
    """Why a method is missing."""
    significance_total: float | None = None
    """In logits, what the significances are shares of. A very sure model's may be next to nothing."""
