"""A user's own detector or corrector, as stages of a guard."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from textward.errors import InputError
from textward.guards.detectors.detector import Detector
from textward.guards.view import View
from textward.models.scores import Floats, Scores
from textward.text.display import described, quoted
from textward.text.edits import Fields


class OwnStages:
    """An object with `detect`, `correct` or both; or one function, which either `detects` or corrects."""

    @classmethod
    def tried_on(cls, given: Any, name: str, view: View, sample: Fields) -> Self:
        """A lone function is known by what it returns."""
        stages = cls(given, name, detects=True)
        if stages._lone and isinstance(stages._ask(stages._detect, view, [sample])[0], str | tuple | list):
            return cls(given, name, detects=False)
        return stages

    def __init__(self, given: Any, name: str, *, detects: bool) -> None:
        self.name = name
        thing = self._guarding(given) if inspect.isclass(given) else given
        self._detect, self._correct = getattr(thing, "detect", None), getattr(thing, "correct", None)
        self._lone = not (self._detect or self._correct)
        if self._lone:
            if not callable(thing):
                raise InputError(f"The guard {quoted(name)} is not a function, and has neither detect nor correct.")
            self._detect, self._correct = (thing, None) if detects else (None, thing)
        self.detector = _OwnDetector(self._scores) if self._detect else None
        self.corrector = self._texts if self._correct else None

    def _scores(self, view: View, inputs: Sequence[Fields]) -> Floats:
        answers = self._ask(self._detect, view, inputs)
        if not all(
            isinstance(answer, int | float | np.number | np.bool_) and np.isfinite(answer) for answer in answers
        ):
            raise InputError(f"The detector {quoted(self.name)} must return a finite number for each text.")
        return np.array(answers, dtype=np.float64)

    def _texts(self, view: View, inputs: Sequence[Fields]) -> list[Fields]:
        texts = [
            tuple(new) if isinstance(new, tuple | list) else (new,) for new in self._ask(self._correct, view, inputs)
        ]
        if any(
            [isinstance(text, str) for text in new] != [True] * len(old) for old, new in zip(inputs, texts, strict=True)
        ):
            raise InputError(f"The corrector {quoted(self.name)} must return a text for a text, and a pair for a pair.")
        return texts

    def _ask(self, function: Any, view: View, inputs: Sequence[Fields]) -> list[Any]:
        texts = [fields[0] if len(fields) == 1 else fields for fields in inputs]

        def call() -> list[Any]:
            answer = function(
                texts, **{"model": view.model} if "model" in inspect.signature(function).parameters else {}
            )
            return list(answer.tolist() if hasattr(answer, "tolist") else answer)

        answers: list[Any] = self._guarding(call)
        if len(answers) != len(texts):
            raise InputError(f"The guard {quoted(self.name)} gave {len(answers)} answers for {len(texts)} texts.")
        return answers

    def _guarding(self, call: Callable[[], Any]) -> Any:
        try:
            return call()
        except Exception as error:
            raise InputError(f"The guard {quoted(self.name)} failed: {described(error)}") from error


class _OwnDetector(Detector):
    needs = ()

    def __init__(self, scores: Callable[[View, Sequence[Fields]], Floats]) -> None:
        super().__init__({}, {})
        self._scores = scores

    def __call__(self, view: View, inputs: Sequence[Fields], scores: Scores) -> Floats:
        return self._scores(view, inputs)
