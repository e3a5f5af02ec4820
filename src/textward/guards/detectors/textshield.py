"""TextShield's detector (Shen et al. 2023): an LSTM reads each saliency map, and a small network joins them."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel

from textward.guards.detectors.detector import Arrays, Detector, Lesson
from textward.guards.detectors.map_reader import Labelled, MapReader, train_reader
from textward.guards.evidence import inputs_of, truth_of
from textward.guards.settings import TextShieldSettings
from textward.guards.view import View
from textward.models.scores import Floats, Scores
from textward.saliency.methods import METHODS, Method
from textward.text.edits import Fields

_TEXTS_AT_ONCE = 256
_TINY = 1e-30
_SMALLEST_SHARE = 0.01


class MapChoice(BaseModel):
    """Which maps are read. They must be made in use exactly as they were in training."""

    maps: list[Method]
    steps: int
    columns: Literal["predicted", "all"]
    score: Literal["probability", "margin"]
    order: Literal["salience", "text"]
    most_words: int

    @classmethod
    def of(cls, settings: TextShieldSettings) -> Self:
        return cls(maps=[method for method in METHODS if method not in settings.without], **settings.model_dump())

    def features(self, view: View, inputs: Sequence[Fields]) -> list[NDArray[np.float32]]:
        saliency, found = view.saliency(steps=self.steps, columns=self.columns, score=self.score), []
        for start in range(0, len(inputs), _TEXTS_AT_ONCE):
            for maps in saliency(inputs[start : start + _TEXTS_AT_ONCE], self.maps):
                found.append(shape_and_level(self._words_read(np.stack([maps.values[name] for name in self.maps], 1))))
        return found

    def _words_read(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        """The most salient come last, where an LSTM's final state keeps most."""
        if self.order == "text":
            return values[: self.most_words]
        return values[np.argsort(values[:, 0, 0], kind="stable")[-self.most_words :]]


def shape_and_level(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """From scores by word, map and class: the logarithm of each one's share of its map's peak, and then of the peak.

    Peaks span many powers of ten. Left in the scores, they drown the shape, and the detector learns only confidence.
    """
    if not len(values):
        values = np.zeros((1, *values.shape[1:]), np.float32)
    peaks = values.max(axis=0) + _TINY
    both = np.concatenate([values / peaks + _SMALLEST_SHARE, np.broadcast_to(peaks, values.shape)], axis=2)
    return np.asarray(np.log(both))


class TextShield(Detector):
    shares = (0.7, 0.2)
    needs = ("scores", "gradient")

    def __init__(self, state: Mapping[str, Any], arrays: Arrays) -> None:
        super().__init__(state, arrays)
        self._choice = MapChoice.model_validate(state)
        with torch.device("meta"):
            self._reader = MapReader(*arrays["mean"].shape)
        self._reader.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()}, assign=True)

    @classmethod
    def fit(cls, lesson: Lesson) -> Self:
        choice = MapChoice.of(lesson.settings)
        training, development = (
            Labelled(choice.features(lesson.view, inputs_of(part)), truth_of(part)) for part in lesson.evidence[:2]
        )
        reader = train_reader(training, development, lesson.settings.epochs, lesson.seed)
        return cls(choice.model_dump(), {name: weights.numpy() for name, weights in reader.state_dict().items()})

    def __call__(self, view: View, inputs: Sequence[Fields], scores: Scores) -> Floats:
        return self._reader.log_odds(self._choice.features(view, inputs))
