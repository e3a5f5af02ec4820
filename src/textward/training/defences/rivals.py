"""What an attacker can still make a model read in a word's place, when a proofreader stands before it."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA, Levenshtein

from textward.attacks.subject import Subject
from textward.text.lexicon import in_case_of, synonyms_anywhere
from textward.text.proofreading.meanings import Meaning
from textward.text.proofreading.pieces import PAUSE
from textward.text.proofreading.proofreader import Proofreader
from textward.text.word_lists import LONGEST_TARGET

_RAREST_SLIP, _RAREST_MISREADING = 3.5, 1.0  # powers of ten below the word itself
_RAREST = -6.0
_MOST = 32
_MARKS = "?!.,"  # one more character, which no proofreader can call wrong
_DOUBT = 0.5  # the proofreader has seen the training texts, and is less sure of others
_CACHED = 1 << 16


class Rivals:
    def __init__(self, proofreader: Proofreader) -> None:
        self._proofreader, self._usage = proofreader, proofreader.usage
        self._common: dict[int, list[str]] = defaultdict(list)
        """By length, the commonest first."""
        chances = {word: self._usage.chance(word) for word in proofreader.meanings.targets}
        for word in sorted((word for word in chances if chances[word] > _RAREST), key=lambda w: (-chances[w], w)):
            self._common[len(word)].append(word)
        self._synonyms = lru_cache(_CACHED)(synonyms_anywhere)
        self.of = lru_cache(_CACHED)(self._found)
        """A word's synonyms, and the words that a slip in it may spell or be taken for, in any place."""

    def lasts(self, subject: Subject, position: int, rival: str) -> bool:
        """Whether an edit within the limits leaves the model reading `rival` in this place."""
        word, new = subject.words[position].text.lower(), rival.lower()
        if new[-1] in _MARKS:
            return True
        around = _neighbour(subject, position, -1), _neighbour(subject, position, 1)
        distance = OSA.distance(word, new, score_cutoff=2)
        if distance > 1 and new in self._synonyms(word) and subject.allowed(position, [rival]):
            return True
        slip_cost = self._proofreader.meanings.real_slip * (distance == 1)
        if distance > 2 or self._fit(new, around) < self._fit(word, around) - _DOUBT + slip_cost:
            return False
        if distance == 1 and subject.allowed(position, [rival]):
            return True
        slips = (slip for slip in _between(word, new) if self._is_read_as(slip, new, around))
        return any(subject.allowed(position, [slip]) for slip in slips)

    def _found(self, word: str) -> tuple[str, ...]:
        lower = word.lower()
        if not (1 < len(word) <= LONGEST_TARGET and word.isascii()):
            return ()
        chance, slips = self._usage.chance, self._proofreader.meanings.near(lower)
        least, misread = chance(lower) - _RAREST_MISREADING, []
        for length in range(len(lower) - 2, len(lower) + 3):
            words = self._common.get(length, [])
            likely = words[: bisect(words, -least, key=lambda other: -chance(other))]
            misread += [
                match[0] for match in process.extract(lower, likely, scorer=OSA.distance, score_cutoff=2, limit=None)
            ]
        slips = [other for other in slips if chance(other) > chance(lower) - _RAREST_SLIP]
        found = [*self._synonyms(lower), *slips, *sorted(misread, key=chance, reverse=True)[:_MOST]]
        others = in_case_of(word, [other for other in dict.fromkeys(found) if other != lower])
        return (*others, *(word + mark for mark in _MARKS))

    def _fit(self, word: str, around: Sequence[str]) -> float:
        return self._proofreader.fit(Meaning(self._usage.chance(word), (word,)), *around)

    def _is_read_as(self, slip: str, rival: str, around: Sequence[str]) -> bool:
        fits = {
            meaning.words: self._proofreader.fit(meaning, *around) for meaning in self._proofreader.meanings.of(slip)
        }
        return (rival,) in fits and fits[rival,] > max(self._fit(slip, around), *fits.values()) - _DOUBT


def _neighbour(subject: Subject, position: int, step: int) -> str:
    if not 0 <= position + step < len(subject.words):
        return PAUSE
    word, other = subject.words[position], subject.words[position + step]
    is_next = word.field == other.field and (other.start - word.end == 1 or word.start - other.end == 1)
    return other.text.lower()[:LONGEST_TARGET] if is_next else PAUSE


def _between(word: str, rival: str) -> Iterator[str]:
    """Some spellings that are one slip from each."""
    steps = list(Levenshtein.editops(word, rival))
    for step in steps if len(steps) < 3 else ():
        letters = ("x", "q") if len(steps) == 1 else ("",) if step.tag == "delete" else (rival[step.dest_pos],)
        yield from (word[: step.src_pos] + new + word[step.src_pos + (step.tag != "insert") :] for new in letters)
