"""What it means to fool the model on one example."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from textward.models.rule import Rule
from textward.models.scores import Floats, Scores


@dataclass(frozen=True)
class Goal:
    """The decision `target` or, without one, any decision but `label`."""

    rule: Rule
    label: int
    published: bool
    target: int | None = None

    def margins(self, scores: Scores) -> Floats:
        """In logits; positive once the goal is reached."""
        if self.target is None:
            return self.rule.margin(scores, self.label)
        return -self.rule.margin(scores, self.target)

    def values(self, scores: Scores) -> Floats:
        """What searches maximise: the margin or, as in papers, a float32 probability, which stalls on sure models."""
        if not self.published:
            return self.margins(scores)
        probabilities = scores.probabilities().astype(np.float32)
        values = 1 - probabilities[:, self.label] if self.target is None else probabilities[:, self.target]
        return values.astype(np.float64)

    def reached(self, scores: Scores, by: float = 0.0) -> NDArray[np.bool_]:
        """The rows that fool the model with a margin of `by` to spare; a negative `by` admits near misses."""
        if by:
            return self.margins(scores) >= by
        decisions = self.rule.decide(scores)
        return np.asarray(decisions != self.label if self.target is None else decisions == self.target)
