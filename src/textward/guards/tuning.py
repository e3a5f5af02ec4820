"""Choosing the corrector's beta."""

from collections.abc import Sequence

import numpy as np

from textward.guards.alarm import threshold_for
from textward.guards.corrector import Corrector
from textward.guards.detectors.detector import Detector
from textward.guards.evidence import Specimen, inputs_of, truth_of
from textward.guards.view import View

BETAS = [tenths / 10 for tenths in range(10)]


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
