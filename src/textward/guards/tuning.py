"""Choosing the corrector's beta, and what smoothing masks with."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from textward.data.dataset import Example
from textward.guards.alarm import threshold_for
from textward.guards.corrector import Corrector
from textward.guards.detectors.detector import Detector
from textward.guards.evidence import Specimen, inputs_of, truth_of
from textward.guards.settings import SmoothSettings
from textward.guards.smoothing import Smoother
from textward.guards.view import View

BETAS = [tenths / 10 for tenths in range(10)]
_TRIED_ROWS, _TRIED_VOTES = 200, 9
_CLEAR_GAIN = 0.04


def best_beta(
    view: View, detector: Detector | None, corrector: Corrector, texts: Sequence[Specimen], false_alarms: float
) -> float:
    """The one that gets most flagged texts right, clean and attacked alike. Of equals, the one that rewrites least."""
    if detector:
        found = np.nan_to_num(detector(view, inputs_of(texts), view.score(inputs_of(texts))))
        threshold = threshold_for(found[~truth_of(texts)], false_alarms)
        texts = [text for text, score in zip(texts, found, strict=True) if score > threshold] or texts
    inputs = inputs_of(texts)
    ranked, labels = list(corrector.ranked(view, inputs)), [view.model.classes.index(text.label) for text in texts]

    def right(beta: float) -> int:
        scores = view.score([corrector.rewritten(*pair, beta) for pair in zip(inputs, ranked, strict=True)])
        return int((view.model.rule.decide(scores) == labels).sum())

    return max(reversed(BETAS), key=right)


def suited_smoother(view: View, settings: SmoothSettings, rows: Sequence[Example], seed: int) -> Smoother:
    """Some models read the unknown token as a sign of one class. For them, masked words are dropped."""
    rows, mask_with = rows[:_TRIED_ROWS], settings.mask_with
    labels = [view.model.classes.index(str(row.label)) for row in rows]

    def accuracy(kind: Literal["unknown", "nothing"]) -> float:
        trial = Smoother(mask_rate=settings.mask_rate, votes=_TRIED_VOTES, seed=seed, mask_with=kind)
        return float((trial(view, [row.fields for row in rows])[0].values.argmax(axis=1) == labels).mean())

    if mask_with == "tuned":
        mask_with = "nothing" if accuracy("nothing") - accuracy("unknown") > _CLEAR_GAIN else "unknown"
    return Smoother(mask_rate=settings.mask_rate, votes=settings.votes, seed=seed, mask_with=mask_with)
