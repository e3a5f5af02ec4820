"""What it means to fool the model on one example."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from textward.models.rule import Rule
from textward.models.scores import Floats, Inspection, Scores


@dataclass(frozen=True)
class Goal:
    """The decision `target` or, without one, any decision but `label`."""

    rule: Rule
    label: int
    published: bool
    target: int | None = None
    unflagged: bool = False
    """Whether a text must also get past a guard's detector."""

    def margins(self, scores: Scores) -> Floats:
        """In logits; positive once the decision is the one aimed at."""
        if self.target is None:
            return self.rule.margin(scores, self.label)
        return -self.rule.margin(scores, self.target)

    def values(self, scores: Scores) -> Floats:
        """What searches maximise: the margin or, as in papers, a float32 probability, which stalls on sure models."""
        if not self.published:
            return self._against_guard(scores, scores.inspection) if scores.inspection else self.margins(scores)
        probabilities = scores.probabilities().astype(np.float32)
        values = 1 - probabilities[:, self.label] if self.target is None else probabilities[:, self.target]
        return values.astype(np.float64)

    def reached(self, scores: Scores, by: float = 0.0) -> NDArray[np.bool_]:
        """The rows that fool the model with a margin of `by` to spare; a negative `by` admits near misses."""
        if by:
            wrong = self.margins(scores) >= by
        else:
            decisions = self.rule.decide(scores)
            wrong = decisions != self.label if self.target is None else decisions == self.target
        return np.asarray(wrong & ~scores.flagged if self.unflagged else wrong)

    def _against_guard(self, scores: Scores, inspection: Inspection) -> Floats:
        """First flip the model behind the guard, then go on until the detector is quiet or the correction fails.

        Suspicion peaks at the boundary, so a search that heeded it from the start would never cross.
        """
        last = self.margins(scores)
        if inspection.uncorrected is None:
            return last
        first = self.margins(Scores(inspection.uncorrected, scores.kind))
        scale = 1.0 if inspection.scale is None else inspection.scale
        quiet = -np.inf if inspection.suspicion is None else -inspection.suspicion
        onward = first / scale + (quiet if self.unflagged else np.maximum(quiet, last / scale))
        reached = self.reached(scores)
        return np.where(reached | (first > 0), reached + (1 + onward / (1 + abs(onward))) / 2, first)
