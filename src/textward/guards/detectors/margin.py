"""The control: a text is suspicious if the model is unsure of it."""

from collections.abc import Sequence

from textward.guards.detectors.detector import Detector
from textward.guards.view import View
from textward.models.scores import Floats, Scores
from textward.text.edits import Fields


class Margin(Detector):
    def __call__(self, view: View, inputs: Sequence[Fields], scores: Scores) -> Floats:
        return -view.confidence(scores)
