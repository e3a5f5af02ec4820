"""A table that writes each word of a cluster of synonyms as the same word, and what it does to a text."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

CODABLE = re.compile("[a-z]{3,40}")
"""Shorter words are mostly fragments, such as the "ca" of "ca n't"."""

_ADDRESS = r"https?://\S+|www\.\S+|@\w+"
_WORD = r"(?<!\w)(?<!\w['’])([A-Za-z]{3,40})(?!\w|['’][tT]\b)"  # not the "won" of "won't"


class SynonymCode:
    """What becomes of a word never depends on anything beyond the nearest spaces."""

    def __init__(self, clusters: Mapping[str, Sequence[str]], symbols: Iterable[str] = ()) -> None:
        """`clusters` gives the words that each word stands for. `symbols`, such as [MASK], stay as they are."""
        self.clusters = clusters
        self._codes = {word: code for code, words in clusters.items() for word in words}
        self._pattern = re.compile("|".join([*map(re.escape, filter(None, symbols)), _ADDRESS, _WORD]))

    @classmethod
    def from_json(cls, text: str, symbols: Iterable[str]) -> Self:
        return cls({code: words.split() for code, words in json.loads(text).items()}, symbols)

    def to_json(self) -> str:
        return json.dumps({code: " ".join(words) for code, words in self.clusters.items()}, indent=0, sort_keys=True)

    def written(self, text: str) -> str:
        return self._pattern.sub(self._replacement, text)

    def original_spans(self, text: str, spans: NDArray[np.intp]) -> NDArray[np.intp]:
        """From rows of start and end in `written(text)` to those in `text`. A part of a code gets part of its word."""
        before, after, growth, reach = [-1], [-1], 0, spans.max(initial=0)
        for match in self._pattern.finditer(text):
            start, end = match.span()
            if start + growth > reach:
                break
            if longer := len(self._replacement(match)) - (end - start):
                before += start, end
                after += start + growth, end + growth + longer
                growth += longer
        places = np.interp(spans, [*after, len(text) + growth + 1], [*before, len(text) + 1])
        return np.column_stack([np.floor(places[:, 0]), np.ceil(places[:, 1])]).astype(np.intp)

    def _replacement(self, match: re.Match[str]) -> str:
        word = match[1]
        if word is None or (code := self._codes.get(word.lower())) is None:
            return match[0]
        return code if word[0].islower() else code.upper() if word.isupper() else code.capitalize()
