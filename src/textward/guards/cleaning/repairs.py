"""Choosing the repairs that the words around them bear out."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate

from textward.guards.cleaning.disguises import STRETCH
from textward.guards.cleaning.guesses import GAIN_OVER_COGNATE, Repair
from textward.guards.cleaning.joins import BREAK, SPACER, joined, spelt_out
from textward.guards.cleaning.spans import Span
from textward.guards.cleaning.tokens import KEPT, split_tokens
from textward.guards.cleaning.verdicts import Verdict, judge, unrepaired
from textward.guards.cleaning.vocabulary import Vocabulary
from textward.text.proofreading.meanings import Meanings
from textward.text.readings import readings
from textward.text.word_lists import CLITICS, LONGEST_TARGET, LONGEST_WORD, is_negation, is_offensive

_CACHED = 32768
_WINDOW = 8
_SURE = 3.0  # this much evidence settles the language
_MOST_PIECES = 4
_LONGEST_RUN = 200

_Found = tuple[int, int, Repair]
"""A repair of the tokens from the first to just before the second."""


class Repairer:
    def __init__(self, vocabulary: Vocabulary, *, spelling: bool = True, later: Meanings | None = None) -> None:
        """The slips that are known to a proofreader who comes `later` are left to it."""
        self._vocabulary, self._spelling, self._later = vocabulary, spelling, later
        self._judge = lru_cache(_CACHED)(self._verdict)
        self._joined = lru_cache(_CACHED // 2)(partial(joined, vocabulary=vocabulary))

    def __call__(self, text: str) -> list[Span]:
        parts = split_tokens(text, self._vocabulary.leet_handles if "@" in text else frozenset())
        tokens = parts[1::2]
        verdicts = [
            self._judge(token) if len(token) <= LONGEST_WORD else judge(token, self._vocabulary) for token in tokens
        ]
        suspects = [index for index, verdict in enumerate(verdicts) if verdict.is_fragment or verdict.repair]
        found: list[_Found] = []
        done = 0
        for index in suspects:
            if index < done:
                continue
            for first, last, repair in self._options(parts, verdicts, index, done):
                if _is_borne_out(repair, verdicts, first, last):
                    found.append((first, last, repair))
                    done = last
                    break
        offsets = list(accumulate(map(len, parts))) if found else []
        return [(offsets[2 * first], offsets[2 * last - 1], repair.new) for first, last, repair in found]

    def _verdict(self, token: str) -> Verdict:
        """What is best read as an insult or a negation is never left to the proofreader."""
        if not (self._later and self._may_be_left(token, self._later)):
            return judge(token, self._vocabulary)
        if any(map(_must_not_be_lost, self._later.near(token.lower()))):
            verdict = judge(token, self._vocabulary)
            if verdict.repair and _must_not_be_lost(verdict.repair.new):
                return verdict
        return unrepaired(token.lower(), self._vocabulary)

    def _may_be_left(self, token: str, later: Meanings) -> bool:
        """Whether it is a slip that the proofreader knows, and no plain disguise."""
        word = token.lower()
        if not token.isascii() or "'" in token or STRETCH.search(word):
            return False
        seen = [] if word.isalpha() else [other for other in readings(word) if other in later.targets]
        if any(not word.isalnum() or is_negation(other) or is_offensive(other) for other in seen):
            return False
        return not self._vocabulary.is_word(word) and any(len(meaning.words) == 1 for meaning in later.of(word))

    def _options(self, parts: Sequence[str], verdicts: Sequence[Verdict], index: int, done: int) -> Iterator[_Found]:
        """The repairs that take in the token, best first."""
        token = parts[2 * index + 1]
        if len(token) == 1:
            yield from self._spelt_out(parts, index, done)
        if verdicts[index].is_fragment and len(token) < LONGEST_TARGET:
            yield from self._joins(parts, index, done)
        repair = verdicts[index].repair
        if repair and not (repair.is_spelling and (not self._spelling or self._is_joined_later(parts, index))):
            yield index, index + 1, repair

    def _is_joined_later(self, parts: Sequence[str], index: int) -> bool:
        """The "tificial" of "a-tificial" is no misspelling of "official"."""
        if not self._later:
            return False
        sides = (parts[at : at + 3] for at in (2 * index - 1, 2 * index + 1) if 0 < at < len(parts) - 3)
        return any(len(gap) == 1 and self._later.joined(a.lower(), b.lower()) for a, gap, b in sides)

    def _spelt_out(self, parts: Sequence[str], index: int, done: int) -> Iterator[_Found]:
        gap = parts[2 * index + 2]
        if not SPACER.fullmatch(gap):
            return

        def goes_on(token: int) -> bool:  # from this one to the next
            at = 2 * token + 1
            return at + 2 < len(parts) and parts[at + 1] == gap and len(parts[at]) == len(parts[at + 2]) == 1

        first, last = index, index + 1
        while first > done and goes_on(first - 1):
            first -= 1
            if parts[2 * first + 1] not in "aAiI":  # the run was tried from there
                return
        while last - first < _LONGEST_RUN and goes_on(last - 1):
            last += 1
        letters, is_closed = parts[2 * first + 1 : 2 * last : 2], parts[2 * last].lstrip(" ").startswith(".")
        if len(letters) > 2 and (repair := spelt_out(letters, gap, is_closed, self._vocabulary)):
            yield first, last, repair

    def _joins(self, parts: Sequence[str], index: int, done: int) -> Iterator[_Found]:
        found = []
        for first in range(max(done, index - 1), index + 1):
            if parts[2 * first + 1] in CLITICS and parts[2 * first].endswith(("'", "’", KEPT)):
                continue
            for last in range(first + 2, min(first + _MOST_PIECES, len(parts) // 2) + 1):
                pieces = tuple(parts[2 * first + 1 : 2 * last])
                gap = pieces[-2]
                if (
                    gap != pieces[1]
                    or (gap != " " and not BREAK.fullmatch(gap))
                    or len("".join(pieces)) > LONGEST_TARGET
                ):
                    break
                if len(pieces[0]) == len(pieces[2]) == 1:  # spelt out, or an abbreviation
                    break
                if last > first + 2 and "".join(pieces[::2]).lower() not in self._vocabulary.targets:
                    continue
                if (join := self._joined(pieces)) and join[1] > 0:
                    found.append((-join[1], first, last, join[0]))
        return (option[1:] for option in sorted(found))


def _must_not_be_lost(word: str) -> bool:
    """A short negation is a slip from so many words ("nto", "noo") that only its context can tell."""
    return is_offensive(word) or (is_negation(word) and len(word) > 4)


def _is_borne_out(repair: Repair, verdicts: Sequence[Verdict], first: int, last: int) -> bool:
    """The less the neighbours are of the repair's language, the more it must gain."""
    before, after = (
        sum([verdict.learnt if repair.is_learnt else verdict.english for verdict in side])
        for side in (verdicts[max(0, first - _WINDOW) : first], verdicts[last : last + _WINDOW])
    )
    if max(before, after) >= 2 * _SURE and repair.gain >= GAIN_OVER_COGNATE:  # foreign words on one side are no shield
        return True
    return repair.gain + min(0, before + after - _SURE) / 2 >= 0
