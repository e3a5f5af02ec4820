"""From the words that may be swapped in a text to the ids that each of its tokens may then have."""

import math
import re
from collections import defaultdict
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from textward.models.proofs import Swaps
from textward.models.tokens import Encoder
from textward.text.edits import Fields

_CHUNK = re.compile(r"[^ \t\r\n]+")
_REMEMBERED_CHUNKS = 100_000
_MOST_CHARACTERS = 200_000  # in all the spellings of one chunk

Sets = list[tuple[int, ...]]


class Reading(NamedTuple):
    sets: Sets
    """For each token that the model reads: its id, then those that swaps can put in its place."""
    complete: bool
    """Whether every combination of the swaps is among them. One that moves the later tokens is not."""


class SwapReader:
    """For an encoder whose tokens depend on nothing beyond the nearest spaces. Every spelling of a chunk between
    two spaces is tokenised whole, so nothing is assumed of how a word and its punctuation come apart."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._room = encoder.max_length - encoder.tokenizer.num_special_tokens_to_add()
        self._chunk = lru_cache(_REMEMBERED_CHUNKS)(self._read_chunk)

    def read(self, fields: Fields, swaps: Swaps) -> Reading:
        spans = defaultdict(list)
        for (field, start, end), news in sorted(swaps.items(), reverse=True):
            spans[field].append((start, end, tuple(news)))
        readings = [self._field(text, spans[field]) for field, text in enumerate(fields)]
        [tokens], [places] = self._encoder.located([fields])
        upcoming = [iter(reading.sets) for reading in readings]
        owners = places[:, 0].tolist()
        sets = [(own,) if at < 0 else next(upcoming[at], ()) for own, at in zip(tokens.ids, owners, strict=True)]
        if [ids[:1] for ids in sets] != [(own,) for own in tokens.ids]:
            return Reading([(own,) for own in tokens.ids], False)
        # How two overlong texts share the window depends on which is longer, and their ends were not read.
        overlong = sum(len(reading.sets) >= self._room for reading in readings)
        return Reading(sets, overlong < 2 and all(reading.complete for reading in readings))

    def _field(self, text: str, spans: list[tuple[int, int, tuple[str, ...]]]) -> Reading:
        """`spans` are in reverse order, and are used up."""
        sets: Sets = []
        complete = True
        for chunk in _CHUNK.finditer(text):
            if len(sets) >= self._room:
                break
            parts: list[tuple[str, ...]] = []
            done = chunk.start()
            while spans and spans[-1][0] < chunk.end():
                start, end, news = spans.pop()
                parts += [(text[done:start],), (text[start:end], *news)]
                done = end
            reading = self._chunk((*parts, (text[done : chunk.end()],)))
            sets += reading.sets
            complete &= reading.complete
        return Reading(sets, complete)

    def _read_chunk(self, parts: tuple[tuple[str, ...], ...]) -> Reading:
        """Each part is its own spelling, then the others that it may have."""
        original, spellings = "".join(part[0] for part in parts), math.prod(map(len, parts))
        affordable = spellings == 1 or spellings * len(original) <= _MOST_CHARACTERS
        every = self._encoder.pieces(list(map("".join, product(*parts))) if affordable else [original])
        aligned = [ids for ids in every if len(ids) == len(every[0])]
        sets = [tuple(dict.fromkeys(ids)) for ids in zip(*aligned, strict=True)]
        return Reading(sets, len(aligned) == spellings)
