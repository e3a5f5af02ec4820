"""How likely a word is, alone and after another: English at large, corrected by counts from the user's data."""

import math
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Annotated, Self

from pydantic import BaseModel, Field

from textward.text.proofreading.pieces import PAUSE, SIGILS, split_pieces
from textward.text.spelling import PAIR_CORPUS, RAREST_PAIR, english, pair_lifts, surprise

FEWEST_TEXTS = 6
"""A word or a pair is stored only if so many distinct texts hold it."""

_MOST_COUNTED = 2_000_000  # words
_SAMPLED_TEXTS, _SAMPLED_CHARACTERS = 500, 1000
_ENGLISH_SHARE = 0.7  # of the words are in the dictionary
_GENERAL_WEIGHT = 30_000  # English at large has the say of so many of the user's words
_LEAST_GENERAL_SHARE = 0.1
_PAIR_WEIGHT = 0.5  # and of so many sightings of a pair
_UNLISTED_PAIR = 0.4  # how often a pair that is not listed occurs, beside chance or the rarest listed one
_MOST_TELLING = 300_000  # words; however much data lacks a word, a new text may have it
_NOT_IN_DICTIONARY = -0.7
_UNKNOWN_WORD = -3.5
_SHORT_CODE = -6.0  # such as "mp3", which no table lists
_PAUSE_ZIPF = 8.0
_CACHED_PAIRS = 1 << 18

_Count = Annotated[int, Field(ge=1, le=2**40)]


class Counts(BaseModel, extra="forbid", strict=True):
    total: Annotated[int, Field(ge=0, le=2**40)] = 0
    words: dict[str, _Count] = {}
    pairs: dict[str, _Count] = {}
    """Each as two words with a space between."""

    @classmethod
    def of(cls, texts: Iterable[str], own_words: Container[str] = ()) -> Self:
        """Besides `own_words`, only the dictionary's are counted: no names, numbers or addresses."""
        dictionary, seen, total = english().words, set(), 0
        times: Counter[str] = Counter()
        holders: Counter[str] = Counter()
        for text in texts:
            words = [piece.word for piece in split_pieces(text)]
            kept = [word if word in dictionary or word in own_words or word == PAUSE else "" for word in words]
            if (key := hash(frozenset(kept))) in seen:  # copies that differ in names or numbers are one text
                continue
            seen.add(key)
            found = [*filter(None, kept[1:]), *(" ".join(pair) for pair in pairwise(kept) if all(pair))]
            times.update(found)
            holders.update(set(found))
            if (total := total + len(kept) - 1) > _MOST_COUNTED:
                break
        common = sorted(key for key, count in holders.items() if count >= FEWEST_TEXTS)
        single = {key: times[key] for key in common if " " not in key}
        return cls(total=total, words=single, pairs={key: times[key] for key in common if key not in single})


def is_english_data(texts: Sequence[str]) -> bool:
    sample = (text[:_SAMPLED_CHARACTERS] for text in texts[:: max(1, len(texts) // _SAMPLED_TEXTS)])
    words = [piece.word for text in sample for piece in split_pieces(text) if piece.word.isalpha()]
    dictionary, names = english().words, english().names
    known = sum(dictionary.get(word, 0) >= 2 for word in words)
    return known > _ENGLISH_SHARE * sum(word not in names for word in words) and 2 * known > len(words)


class Usage:
    """Chances and lifts are logarithms to base 10."""

    def __init__(self, counts: Counts) -> None:
        self.counts = counts
        self._zipfs = _zipfs()
        share = max(_LEAST_GENERAL_SHARE, _GENERAL_WEIGHT / (_GENERAL_WEIGHT + counts.total))
        self._own = {
            word: math.log10(
                (1 - share) * count / max(count, counts.total) + share * 10 ** (self._zipfs.get(word, 0) - 9)
            )
            for word, count in counts.words.items()
        }
        self.chance = lru_cache(_CACHED_PAIRS)(self._chance)
        self._listed = pair_lifts()
        self.lift = lru_cache(_CACHED_PAIRS)(self._lift)
        """How much likelier the second word is after the first than anywhere."""

    def is_known(self, word: str) -> bool:
        return word in self._zipfs or word in self._own

    def _chance(self, word: str) -> float:
        if word in self._own:
            return self._own[word]
        if (zipf := self._zipfs.get(word)) is not None:
            # That it was not counted says little of a rare word, and much of a common one.
            expected = min(self.counts.total, _MOST_TELLING) * 10 ** (zipf - 9)
            doubt = 0.0 if word in english().words else _NOT_IN_DICTIONARY
            return zipf - 9 - math.log10(1 + expected / (FEWEST_TEXTS / 2)) + doubt
        if word[0] in SIGILS and self.is_known(word[1:]):
            return self.chance(word[1:])
        return _SHORT_CODE if len(word) < 4 and not word.isalpha() else _UNKNOWN_WORD - surprise(word)

    def _lift(self, first: str, second: str) -> float:
        lift = self._general_lift(first, second)
        if first not in self._own or second not in self._own:
            return lift
        expected = self.counts.words[first] * 10 ** (self._own[second] + lift)
        uncounted = expected / (1 + expected / (FEWEST_TEXTS - 1))
        seen = self.counts.pairs.get(f"{first} {second}", uncounted)
        return lift + math.log10((seen + _PAIR_WEIGHT) / (expected + _PAIR_WEIGHT))

    def _general_lift(self, first: str, second: str) -> float:
        followers = self._listed.get(first)
        if followers is not None and second in followers:
            return followers[second] / 10
        if followers is None or second not in self._listed:
            return 0.0
        by_chance = PAIR_CORPUS * 10 ** (self._zipfs.get(first, 0) + self._zipfs.get(second, 0) - 18)
        return math.log10(_UNLISTED_PAIR / (1 + by_chance / RAREST_PAIR))


@cache
def _zipfs() -> dict[str, float]:
    table = english()
    return table.others | table.names | table.words | {PAUSE: _PAUSE_ZIPF}
