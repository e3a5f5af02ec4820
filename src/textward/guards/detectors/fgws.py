"""FGWS (Mozes et al. 2021): the fall in the answer's probability when rare words become their commonest synonyms."""

import math
from collections.abc import Mapping, Sequence
from itertools import compress
from statistics import fmean
from typing import Any, Self

import numpy as np
from pydantic import BaseModel

from textward.guards.alarm import threshold_for
from textward.guards.detectors.detector import Arrays, Detector, Lesson
from textward.guards.evidence import inputs_of, truth_of
from textward.guards.frequencies import CommonestSynonyms, may_change
from textward.guards.view import View
from textward.models.scores import Floats, Scores
from textward.text.edits import Edit, Fields, apply_edits
from textward.text.lexicon import load_lexicon
from textward.text.words import split_words

_PERCENTILES = range(0, 101, 10)


class _State(BaseModel):
    percentile: int
    rare_below: float
    neighbours: int
    counts: dict[str, int]


class Fgws(Detector):
    shares = (0.0, 0.8)

    def __init__(self, state: Mapping[str, Any], arrays: Arrays) -> None:
        super().__init__(state, arrays)
        self._state = _State.model_validate(state)
        self._commonest = CommonestSynonyms(self._state.counts, self._state.neighbours)

    @classmethod
    def fit(cls, lesson: Lesson) -> Self:
        """The percentile that catches most attacked texts at the asked share of false alarms."""
        view, asked = lesson.view, lesson.settings.percentile
        inputs, attacked = inputs_of(lesson.evidence.development), truth_of(lesson.evidence.development)
        words = {word.text.lower() for fields in compress(inputs, ~attacked) for word in split_words(fields)}
        neighbours = math.ceil(fmean([len(load_lexicon().wordnet(word)) for word in words] or [0]))
        shared = {"neighbours": neighbours, "counts": lesson.counts.kept}
        frequencies = lesson.counts.every or [0]
        percentiles = _PERCENTILES if asked == "tuned" else [asked]
        cutoffs = {float(np.percentile(frequencies, percentile)): percentile for percentile in reversed(percentiles)}
        scores = view.score(inputs)

        def caught(detector: Self) -> float:
            found = np.nan_to_num(detector(view, inputs, scores))
            return float((found[attacked] > threshold_for(found[~attacked], lesson.false_alarms)).mean())

        states = ({"percentile": cutoffs[cutoff], "rare_below": cutoff} | shared for cutoff in sorted(cutoffs))
        return max((cls(state, {}) for state in states), key=caught)

    def __call__(self, view: View, inputs: Sequence[Fields], scores: Scores) -> Floats:
        changed = {row: new for row, fields in enumerate(inputs) if (new := self.plainer(fields)) != fields}
        falls = np.zeros(len(inputs))
        if rows := list(changed):
            after, decisions = view.score(list(changed.values())), view.model.rule.decide(scores)[rows]
            falls[rows] = scores.probabilities()[rows, decisions] - after.probabilities()[range(len(rows)), decisions]
            falls[[rows[row] for row in after.errors]] = np.nan
        return np.maximum(falls, 0)

    def plainer(self, fields: Fields) -> Fields:
        counts, cutoff = self._state.counts, self._state.rare_below
        rare = (word for word in split_words(fields) if counts.get(word.text.lower(), 0) < cutoff and may_change(word))
        return apply_edits(fields, [Edit(*word[:3], self._commonest(word.text)) for word in rare])
