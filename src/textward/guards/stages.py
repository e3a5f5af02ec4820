"""A guard's stages, and the path of a batch through them: clean, detect, correct."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from textward.guards.alarm import Alarm
from textward.guards.cleaning.cleaner import Cleaner
from textward.guards.detectors.detector import Detector
from textward.guards.smoothing import Smoother
from textward.guards.view import View
from textward.models.scores import Inspection, Scores
from textward.text.edits import Fields


@dataclass(frozen=True)
class Stages:
    cleaner: Cleaner | None = None
    smoother: Smoother | None = None
    """In place of a detector and a corrector."""
    detector: Detector | None = None
    alarm: Alarm | None = None
    corrector: Callable[[View, Sequence[Fields]], list[Fields]] | None = None
    """Rewrites the flagged texts or, with no detector, all."""

    def cleaned(self, inputs: Sequence[Fields]) -> list[Fields]:
        return [tuple(map(self.cleaner, fields)) for fields in inputs] if self.cleaner else list(inputs)

    def answer(self, view: View, inputs: Sequence[Fields]) -> Scores:
        texts = self.cleaned(inputs)
        if self.smoother:
            scores, first = self.smoother(view, texts)
            return replace(scores, inspection=Inspection(_column(texts), uncorrected=first))
        if self.detector and self.alarm:
            return self._inspected(view, texts, self.detector, self.alarm)
        texts = self.corrector(view, texts) if self.corrector else texts
        return replace(view.score(texts), inspection=Inspection(_column(texts)))

    @property
    def glances(self) -> bool:
        return bool(self.smoother or self.detector)

    def glance(self, view: View, inputs: Sequence[Fields]) -> Scores:
        """The `uncorrected` values of `answer`, for a fraction of its cost."""
        texts = self.cleaned(inputs)
        return self.smoother.glance(view, texts) if self.smoother else view.score(texts)

    def _inspected(self, view: View, texts: list[Fields], detector: Detector, alarm: Alarm) -> Scores:
        first = scores = view.score(texts)
        suspicion, shown = alarm.suspicion(detector(view, texts, first)), _column(texts)
        flagged = np.flatnonzero(suspicion > 0).tolist()
        if flagged and self.corrector:
            corrected = zip(flagged, self.corrector(view, [texts[row] for row in flagged]), strict=True)
            if changed := {row: new for row, new in corrected if new != texts[row]}:
                scores = first.with_rows(list(changed), view.score(list(changed.values())))
                shown[list(changed)] = _column(list(changed.values()))
        unjudged = dict.fromkeys(np.flatnonzero(~np.isfinite(suspicion)).tolist(), "the guard could not inspect it")
        scale = np.full(len(texts), alarm.typical_margin)
        inspection = Inspection(shown, np.nan_to_num(suspicion), first.values, scale)
        return replace(scores, errors=unjudged | first.errors | scores.errors, inspection=inspection)


def _column(texts: Sequence[Fields]) -> NDArray[np.object_]:
    return np.fromiter(texts, dtype=object, count=len(texts))
