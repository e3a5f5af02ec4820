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


class MapChoice(BaseModel):
    """Which maps are read. They must be made in use exactly as they were in training."""

    maps: list[Method]
    steps: int
    columns: Literal["predicted", "all"]
    score: Literal["probability", "margin"]
    most_words: int | None

    @classmethod
    def of(cls, settings: TextShieldSettings) -> Self:
        return cls(maps=[method for method in METHODS if method not in settings.without], **settings.model_dump())

    def features(self, view: View, inputs: Sequence[Fields]) -> list[NDArray[np.float32]]:
        """For each text, the logarithms by word, map and class. A text without words gets one of no weight."""
        saliency, found = view.saliency(steps=self.steps, columns=self.columns, score=self.score), []
        for start in range(0, len(inputs), _TEXTS_AT_ONCE):
            for maps in saliency(inputs[start : start + _TEXTS_AT_ONCE], self.maps):
                values = np.stack([maps.values[method] for method in self.maps], axis=1)
                values = values[values.any(axis=(1, 2))][
                    : self.most_words
                ]  # a word that the model didn't read has none
                found.append(np.log(_TINY + (values if len(values) else np.zeros((1, *values.shape[1:]), np.float32))))
        return found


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
