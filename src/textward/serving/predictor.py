"""`Classifier.predict` on the quickest engines that keep its labels."""

import copy
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from textward.data import sample
from textward.data.reading import read
from textward.errors import InputError
from textward.guards.guarded import Guarded
from textward.guards.view import View
from textward.models.classifier import Classifier, Prediction, Screen
from textward.models.scores import Scores
from textward.text.edits import Fields

_REDUCED = "bfloat16"  # not int8, whose scales fit only texts like those that it was calibrated on
_SAMPLE_TEXTS = 48
_NARROWEST_BAND = 0.25  # in logits
_ERRORS_IN_BAND = 4
_SPECIAL_TOKENS = 4  # at most, around a pair
_ERROR_TYPE = re.compile(r"\w+(Error|Exception)(?=: )", re.ASCII)


class TextFailed(Exception):
    """The model gave no scores for a text. Its reason may quote the text, so only the type of error is kept."""

    def __init__(self, row: int, reason: str) -> None:
        self.number = row + 1
        self.kind = found[0] if (found := _ERROR_TYPE.match(reason)) else "no usable scores"


class Answer(NamedTuple):
    prediction: Prediction
    truncated: bool
    """Whether the text's end lies beyond the model's window."""


class Predictor:
    def __init__(self, model: Classifier, precision: str) -> None:
        self._bare = model.model if isinstance(model, Guarded) else model
        samples = [row.fields for row in read(sample.REVIEWS)[:_SAMPLE_TEXTS]]
        exact = model.screen(samples[:2], "float32")
        self._exact = self._quick = _scoring_by(model, exact.score)
        if precision == "auto" and exact.name == "float32" and _only_rounding_matters(model):
            with suppress(InputError):  # this processor or model has no such engine
                reduced = model.screen(samples, precision, _REDUCED)
                if reduced.tolerance <= _NARROWEST_BAND:
                    self._quick = _scoring_by(model, Rechecking(model, reduced, exact))
        if model.steady:  # loads what a guard loads on first use. A user's code or endpoint is sent nothing.
            model.score(samples[:1])

    def __call__(self, inputs: Sequence[Fields], shared: bool) -> list[Answer]:
        """Precision is reduced only under load, when the batch is `shared` by several requests."""
        predictions = (self._quick if shared else self._exact).predict(inputs)
        return [
            Answer(each, is_truncated(self._bare, (each.text, *fields[1:])))
            for each, fields in zip(predictions, inputs, strict=True)
        ]


class Rechecking:
    """Scores in reduced precision, and again in float32 for the texts within a band around another decision."""

    def __init__(self, model: Classifier, reduced: Screen, exact: Screen) -> None:
        self._confidence = View(model).confidence
        self._reduced, self._exact = reduced.score, exact.score
        self._band = max(_NARROWEST_BAND, _ERRORS_IN_BAND * reduced.tolerance)

    def __call__(self, inputs: Sequence[Fields]) -> Scores:
        scores = self._reduced(inputs)
        if scores.errors:
            return self._exact(inputs)
        close = np.flatnonzero(self._confidence(scores) < self._band).tolist()
        if not close:
            return scores
        again = self._exact([inputs[row] for row in close])
        # The tolerance was measured on the bundled sample. These errors are on the user's own texts.
        error = float(np.ptp(again.logits() - scores.logits()[close], axis=1).max())
        if not again.errors and _ERRORS_IN_BAND * error > self._band:
            self._band = _ERRORS_IN_BAND * error
            return self(inputs)
        return replace(scores.with_rows(close, again), inspection=scores.inspection)


def is_truncated(model: Classifier, fields: Fields) -> bool:
    """Short texts are not tokenised again: ASCII takes at most a token a character, and zero-shot half the window."""
    whole = "".join(fields)
    if model.max_length is None or (whole.isascii() and len(whole) + _SPECIAL_TOKENS < model.max_length // 2):
        return False
    return any(text[end:].strip() for text, end in zip(fields, model.visible(fields), strict=True))


def _only_rounding_matters(model: Classifier) -> bool:
    """Detectors, correctors and votes turn a small error into another answer, and asking again would redraw noise."""
    stepped = isinstance(model, Guarded) and (model.stages.glances or model.stages.corrector)
    return not stepped and model.noise_free() is model


def _scoring_by(model: Classifier, score: Callable[[Sequence[Fields]], Scores]) -> Classifier:
    """A copy, so that all else about a prediction is the model's own."""
    other = copy.copy(model)
    vars(other)["score"] = partial(_checked, score)
    return other


def _checked(score: Callable[[Sequence[Fields]], Scores], inputs: Sequence[Fields]) -> Scores:
    scores = score(inputs)
    if scores.errors:
        raise TextFailed(*min(scores.errors.items()))
    return scores
