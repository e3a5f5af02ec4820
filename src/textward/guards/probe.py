"""Noticing that a model which is code has changed since its guard's threshold was set."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from textward.models.classifier import Classifier

_TEXTS = ("A good one, thank you.", "This is bad news for the team.", "Call now to get it free!", "What is it for?")
_SAME = 1e-3


class Probe(BaseModel):
    """Its probabilities for a few texts of ours, which give nothing of the user's data away."""

    fields: int
    answers: list[list[float]]

    @classmethod
    def of(cls, model: Classifier, fields: int) -> Self | None:
        """None for a model that fails on them, or that answers differently each time."""
        answers = _answers(model, fields)
        probe = None if answers is None else cls(fields=fields, answers=answers)
        return probe if probe and probe.fits(model) else None

    def fits(self, model: Classifier) -> bool:
        answers = _answers(model, self.fields)
        return answers is not None and np.allclose(answers, self.answers, rtol=0, atol=_SAME)


def _answers(model: Classifier, fields: int) -> list[list[float]] | None:
    scores = model.noise_free().score([(text,) * fields for text in _TEXTS])
    return None if scores.errors else scores.probabilities().tolist()
