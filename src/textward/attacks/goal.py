"""What it means to fool the model on one example."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from textward.models.rule import Rule
from textward.models.scores import Floats, Scores


@dataclass(frozen=True)
class Goal:
    """Any decision but `label`."""

    rule: Rule
    label: int
    stock: bool

    def values(self, scores: Scores) -> Floats:
        """What searches maximise: the margin or, as in the papers, 1 - p in float32, which stalls on sure models."""
        if self.stock:
            return (1 - scores.probabilities()[:, self.label].astype(np.float32)).astype(np.float64)
        return self.rule.margin(scores, self.label)

    def reached(self, scores: Scores, by: float = 0.0) -> NDArray[np.bool_]:
        """The rows that fool the model with a margin of `by` to spare; a negative `by` admits near misses."""
        if by:
            return self.rule.margin(scores, self.label) >= by
        return np.asarray(self.rule.decide(scores) != self.label)
