"""What a screen may offer for texts that are nearly alike: estimates, at a small part of the cost of scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from textward.models.scores import Scores
from textward.text.edits import Edit, Fields, apply_edits

SHORTLIST = 2
"""How many of the best estimates are then scored."""


class Variants(NamedTuple):
    fields: Fields
    candidates: Sequence[Sequence[Edit]]
    """They share all their edits but one each."""

    def base_and_inputs(self) -> list[Fields]:
        shared = set(self.candidates[0]).intersection(*self.candidates)
        return [apply_edits(self.fields, edits) for edits in (shared, *self.candidates)]


Sketch = Callable[[Sequence[Variants]], Sequence[Scores | None]]
"""None where estimates would save too little."""


@dataclass(frozen=True)
class SketchingScore:
    """A screen's `score` that can sketch too. A guard wraps it in a plain function, and so is never sketched."""

    score: Callable[[Sequence[Fields]], Scores]
    sketch: Sketch

    def __call__(self, inputs: Sequence[Fields]) -> Scores:
        return self.score(inputs)


def sketch_of(score: object) -> Sketch:
    return score.sketch if isinstance(score, SketchingScore) else lambda requests: [None] * len(requests)
