"""The words that a written one may stand for, before its neighbours are looked at."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from string import ascii_lowercase
from typing import NamedTuple

from textward.text.opposites import are_opposites
from textward.text.proofreading.pieces import SIGILS
from textward.text.proofreading.usage import Usage
from textward.text.readings import readings
from textward.text.slips import shifts_tone
from textward.text.spelling import english
from textward.text.spelling.near_words import NearWords
from textward.text.word_lists import LONGEST_TARGET, is_negation, is_number_word, is_offensive

BOLD, CAUTIOUS = 0.01, 0.001
"""The odds that one dictionary word was written for another: for a model that was trained to bear wrong guesses,
and for any other."""

# Each is a logarithm to base 10 of how likely a writer is to do that, beside writing the word that was meant.
_SLIP = -2.0
_DELICATE = -0.3  # a negation or a number that is read into a text changes what it says
_LEET = 1.0
_RUN_TOGETHER = -1.5

_RAREST_WORD, _RAREST_SHORT_WORD, _RAREST_NAME = 1.5, 5.0, 3.0  # as Zipf frequencies
_COMMON_INSULT = 4.3
_HOPELESS = 4.0  # no neighbours make up for being so much less likely
_MOST = 12
_CACHED = 1 << 16
_QUANTITY = re.compile(
    r"\d*(?:1st|2nd|3rd)|\d+(?:th|[ap]m|[kmg]b|k[gm]|[cm][ml]|lbs?|oz|ft|hrs?|mins?|bn|[bcdgklmpxu])?|[a-z]\d"
)
_NO_CONTEXT: tuple[list[str], list[str]] = ([], [])


class Meaning(NamedTuple):
    chance: float
    words: tuple[str, ...]


class Meanings:
    def __init__(self, usage: Usage, odds: float) -> None:
        self._usage, self.real_slip = usage, math.log10(odds)
        table = english()
        general = (
            *(word for word, zipf in table.words.items() if zipf >= _RAREST_WORD),
            *(name for name, zipf in table.names.items() if zipf >= _RAREST_NAME and len(name) > 3),
        )
        self.targets = {word for word in general if len(word) > 2 or table.words[word] >= _RAREST_SHORT_WORD}
        self.targets |= {word for word in usage.counts.words if 1 < len(word) <= LONGEST_TARGET}
        self.targets -= set(ascii_lowercase) - {"a", "i"}
        """The words that may be written in another's place."""
        self._near = NearWords(self.targets, 1)
        self.near = lru_cache(_CACHED)(self._near_words)
        """The other targets within one slip."""
        self._of = lru_cache(_CACHED)(self._found)

    def of(self, word: str) -> tuple[Meaning, ...]:
        """Those besides the lower-case word itself, likeliest first."""
        return self._of(word) if len(word) <= LONGEST_TARGET else ()

    def _near_words(self, word: str) -> list[str]:
        return [other for other in self._near(word, shortest=1) if other != word]

    def joined(self, first: str, second: str) -> list[Meaning]:
        """If the one character between two pieces is a slip."""
        if len(first) + len(second) > LONGEST_TARGET:
            return []
        words = self.targets.intersection([first + letter + second for letter in ("", "'", *ascii_lowercase)])
        if not words or is_negation(first) or (is_negation(second) and second != "nt"):
            return []
        kept = (word for word in sorted(words) if not are_opposites(word, second))  # "in capable hands"
        return [Meaning(self._as_meant(word), (word,)) for word in kept]

    def _found(self, word: str) -> tuple[Meaning, ...]:
        usage, letters = self._usage, sum(letter in ascii_lowercase for letter in word)
        if letters < max(1, len(word) - 1) or _QUANTITY.fullmatch(word):
            return ()
        if _is_delicate(word) or is_offensive(word):
            return ()
        table, near = english(), self.near(word)
        cost = self.real_slip if word in table.words or word in table.names else _SLIP
        least = usage.chance(word) - _HOPELESS - cost
        likely = [other for other in near if usage.chance(other) > least and other != word.lstrip(SIGILS)]
        found: dict[tuple[str, ...], float]
        if word in table.words or word in usage.counts.words:
            found = {(other,): usage.chance(other) + cost for other in likely if may_hide(word, other)}
        elif any(table.words.get(other, 0) >= _COMMON_INSULT and is_offensive(other) for other in near):
            return ()  # a wrong guess would make an insult, or let one through
        else:
            seen = () if word.isalpha() else readings(word)
            found = {
                _with_number(word, other): self._as_meant(other) - _SLIP + cost + _LEET * (other in seen)
                for other in _unopposed(likely)
            }
            found |= {} if usage.is_known(word) else dict(self._splits(word))
        least = max([usage.chance(word), *found.values()]) - _HOPELESS
        meanings = (Meaning(chance, words) for words, chance in found.items() if chance > least)
        return tuple(sorted(meanings, reverse=True)[:_MOST])

    def _as_meant(self, word: str) -> float:
        return self._usage.chance(word) + _SLIP + _DELICATE * _is_delicate(word)

    def _splits(self, word: str) -> Iterator[tuple[tuple[str, ...], float]]:
        """A hyphen or a space was left out, or became another character."""
        for cut in range(2, len(word) - 1):
            if (first := word[:cut]) in self.targets:
                for second in (word[cut:], *[word[cut + 1 :]] * (2 < cut < len(word) - 3)):
                    if second in self.targets:
                        chance = self._as_meant(first) + self._as_meant(second) - _SLIP + _RUN_TOGETHER
                        yield (first, second), chance + self._usage.lift(first, second)


def _with_number(word: str, meant: str) -> tuple[str, ...]:
    """The digit of "2kids" is kept."""
    if word[0].isdigit() and word[1:] == meant:
        return word[0], meant
    return (meant, word[-1]) if word[-1].isdigit() and word[:-1] == meant else (meant,)


def _unopposed(words: Sequence[str]) -> list[str]:
    """Between "funny" and "unfunny", no guess at "nfunny" is safe."""
    pairs = (pair for pair in combinations(words, 2) if pair[0][-3:] == pair[1][-3:] and len(pair[0]) > 3)
    opposed = {word for pair in pairs if are_opposites(*pair) for word in pair}
    return [word for word in words if word not in opposed]


def _is_delicate(word: str) -> bool:
    return is_negation(word) or is_number_word(word)


def may_hide(word: str, meant: str) -> bool:
    """Whether one real word may be a slip for another. One that would mislead a reader is taken as it stands."""
    return not (
        _is_delicate(meant)
        or is_offensive(meant)
        or are_opposites(word, meant)
        or shifts_tone(meant, word, _NO_CONTEXT)
    )
