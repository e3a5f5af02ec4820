"""Setting a detector's threshold for a share of false alarms."""

import math

import numpy as np
from pydantic import BaseModel

from textward.models.scores import Floats


def fewest_rows(false_alarms: float) -> int:
    return math.ceil(round(1 / false_alarms, 9)) - 1


def threshold_for(clean: Floats, false_alarms: float) -> float:
    """A new clean text scores above it with at most that chance (the split-conformal quantile)."""
    rank = math.ceil(round((len(clean) + 1) * (1 - false_alarms), 9))
    return float(np.sort(clean)[min(rank, len(clean)) - 1])


class Alarm(BaseModel):
    false_alarms: float
    threshold: float
    tied_at_top: float = 0.0
    """The share of clean texts with the highest score, if the threshold is that score and others lie below it."""
    spread: float
    """Of the detector's scores on clean text."""
    typical_margin: float
    """Of the model on clean text. With `spread`, it lets an attack weigh one against the other."""

    @classmethod
    def set_on(cls, clean: Floats, margins: Floats, false_alarms: float) -> Alarm:
        threshold = threshold_for(clean, false_alarms)
        tied = int((clean == threshold).sum()) if threshold == clean.max() else 0
        return cls(
            false_alarms=false_alarms,
            threshold=threshold,
            tied_at_top=tied / len(clean) if 1 < tied < len(clean) else 0.0,
            spread=float(clean.std()) or 1.0,
            typical_margin=float(np.median(abs(margins))) or 1.0,
        )

    def suspicion(self, scores: Floats) -> Floats:
        return (scores - self.threshold) / self.spread
