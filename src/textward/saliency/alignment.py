"""Which of a model's tokens belong to which word."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textward.models.masking import MaskedEncoder
from textward.models.scores import Floats
from textward.models.tokens import Encoder, Tokens
from textward.text.edits import Fields
from textward.text.words import Word, split_words

_LOOK_AHEAD = 600  # characters: enough to tell whether the last word read is part of an address or of markup
_FIELD_STEP = 1 << 40


class Aligned(NamedTuple):
    tokens: Tokens
    """Never empty: a text without tokens gets one of padding."""
    blank: bool
    own: NDArray[np.bool_]
    """Whether each token comes from the text, and is neither a special one nor masked."""
    words: list[Word]
    """Those of each field, up to the last that the model reads."""
    firsts: NDArray[np.intp]
    stops: NDArray[np.intp]
    """Each word's range among the text's own tokens."""

    def merged(self, scores: Floats) -> Floats:
        """Sums of rows for tokens, as rows for words."""
        totals = np.zeros((int(self.own.sum()) + 1, scores.shape[1]))
        np.cumsum(scores[self.own], axis=0, out=totals[1:])
        return totals[self.stops] - totals[self.firsts]


def align(encoder: Encoder, inputs: Sequence[Fields]) -> list[Aligned]:
    tokens, places = encoder.located(inputs)
    return [_aligned(encoder, *each) for each in zip(inputs, tokens, places, strict=True)]


def _aligned(encoder: Encoder, fields: Fields, tokens: Tokens, places: NDArray[np.intp]) -> Aligned:
    blank = not tokens.ids
    if blank:
        tokens = Tokens((encoder.tokenizer.pad_token_id or 0,), None if tokens.types is None else (0,))
        places = np.array([[-1, 0, 0]])
    own = places[:, 0] >= 0
    if isinstance(encoder, MaskedEncoder):  # the answer does not move with a word that is hidden
        own &= ~encoder.masks_in(tokens)
    spans, words = [], []
    for field, text in enumerate(fields):
        inside = places[:, 0] == field
        spans.append(places[inside & own, 1:].astype(np.int64) + field * _FIELD_STEP)
        words += _words_before(text, field, int(places[inside, 1:].max(initial=0)))
    starts, ends = np.concatenate(spans).T
    firsts = ends.searchsorted([word.field * _FIELD_STEP + word.start for word in words], side="right")
    stops = starts.searchsorted([word.field * _FIELD_STEP + word.end for word in words])
    return Aligned(tokens, blank, own, words, firsts, np.maximum(firsts, stops))


def _words_before(text: str, field: int, end: int) -> list[Word]:
    reach = end + _LOOK_AHEAD
    while True:
        words = [word for word in split_words(("",) * field + (text[:reach],)) if word.start < end]
        if reach >= len(text) or not words or words[-1].end <= reach - _LOOK_AHEAD // 2:
            return words
        reach *= 4
