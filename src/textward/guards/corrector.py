"""TextShield's corrector: each suspect word becomes its most frequent synonym."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from textward.guards.frequencies import CommonestSynonyms, may_change
from textward.guards.settings import Suspects, Synonyms
from textward.guards.view import View
from textward.models.scores import Floats
from textward.text import grammar
from textward.text.edits import Edit, Fields, apply_edits
from textward.text.words import Word, split_words

_NEIGHBOURS = 8
_CONTEXT = 4
_WORD_CLASSES = {"verbs": ("verb",), "nouns": ("noun",), "nouns+verbs": ("noun", "verb")}


class Ranked(NamedTuple):
    words: Sequence[Word]
    scores: Floats
    """Scaled to run from 0 to 1."""


class CorrectorState(BaseModel):
    beta: float
    suspects: Suspects
    synonyms: Synonyms
    counts: dict[str, int]


class Corrector:
    def __init__(self, state: CorrectorState) -> None:
        self.state = state
        self._commonest = CommonestSynonyms(state.counts, _NEIGHBOURS if state.synonyms == "both" else 0)

    def __call__(self, view: View, inputs: Sequence[Fields]) -> list[Fields]:
        ranked = self.ranked(view, inputs)
        return [self.rewritten(*pair, self.state.beta) for pair in zip(inputs, ranked, strict=True)]

    def rewritten(self, fields: Fields, ranked: Ranked, beta: float) -> Fields:
        suspects = (word for word, score in zip(*ranked, strict=False) if score > beta and may_change(word))
        return apply_edits(fields, [Edit(*word[:3], self._commonest(word.text)) for word in suspects])

    def ranked(self, view: View, inputs: Sequence[Fields]) -> Iterator[Ranked]:
        """Scores may stop before the words do, where the model stops reading."""
        suspects = self.state.suspects
        if suspects == "gradient":
            for maps in view.saliency()(inputs, ["gradient"]):
                yield Ranked(maps.words, _scaled(maps.values["gradient"][:, 0].astype(np.float64)))
            return
        texts = list(map(split_words, inputs))
        if suspects == "occlusion":
            answers = view.occluded(inputs, [[word[:3] for word in words] for words in texts])
            for words, scores in zip(texts, answers, strict=True):
                margins = view.model.rule.margin(scores, int(view.model.rule.decide(scores)[0]))
                yield Ranked(words, _scaled(abs(margins[1:] - margins[0])))
        elif suspects == "rare":
            yield from (Ranked(words, _scaled(_rarity(words, self.state.counts))) for words in texts)
        else:
            yield from (Ranked(words, _is_among(words, _WORD_CLASSES[suspects])) for words in texts)


def _scaled(scores: Floats) -> Floats:
    return (scores - scores.min()) / (np.ptp(scores) or 1) if len(scores) else scores


def _rarity(words: Sequence[Word], counts: Mapping[str, int]) -> Floats:
    return -np.log1p([counts.get(word.text.lower(), 0) for word in words])


def _is_among(words: Sequence[Word], classes: Sequence[str]) -> Floats:
    texts = [word.text for word in words]
    tags = (
        grammar.tag(text, (texts[max(0, at - _CONTEXT) : at], texts[at + 1 : at + _CONTEXT]))
        for at, text in enumerate(texts)
    )
    return np.array([tag is not None and grammar.CLASS_OF_TAG[tag] in classes for tag in tags], dtype=np.float64)
