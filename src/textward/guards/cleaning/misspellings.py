"""The word that a misspelling most likely stands for.

Scores are logarithms to base 10: a word's Zipf frequency, less a cost for how seldom it is so mistyped.
"""

import re
from collections.abc import Mapping

from rapidfuzz.distance import OSA, Prefix

from textward.guards.cleaning.vocabulary import Vocabulary
from textward.text.keyboard import nearby_keys
from textward.text.opposites import are_opposites
from textward.text.tones import MARKED, tones
from textward.text.word_lists import is_negation

Guess = tuple[str, float]

_LIKELY_SLIP, _NEARBY_KEY, _ANY_SLIP, _TWO_SLIPS = 2.0, 2.8, 3.3, 5.6
_AT_AN_EDGE = 0.4
_A_NAME = 1.0  # names differ from each other by a letter more often than words do
_SHORTEST = 3
_SHORTEST_FOR_TWO = 8
_SHORTEST_INFLECTED = 6
_CLEAR_LEAD = 1.0
PREFIX = re.compile(
    "[aex]|un|non|dis|mis|anti|de|re|pre|pro|over|under|sub|super|semi|co|post|ex|mid|neo|bi|tri|eco|bio"
)
SUFFIX = re.compile("[sdy]|e[sdy]|ers?|est|ly|ing|ingly|ish|ness|less|ful|ism|ists?|ized?|abl[ey]|ity|ies?|esque")
_JOINED_UP = {"rn": "m", "vv": "w", "cl": "d"}
_NEGATING = re.compile("^(?:un|non|in|im|ir|il|dis|mis|anti|not?)|less(?:ly|ness)?$|n'?t$")
_AUXILIARIES = "are ca could did does do had has have is must need should was were wo would"
_CONTRACTED = {stem + "nt": stem + "n't" for stem in _AUXILIARIES.split()}
_CONTRACTED_BY_EAR = re.compile("(?:(?:c|w|sh)o*u?l?d|d[iou]?e?[dsz]|w[aou]?[sz]|h?a?[dsvz]|i[sz]|mus)e?n'?t")


def correction(word: str, vocabulary: Vocabulary) -> Guess | None:
    if len(word) < _SHORTEST or (len(word) > 5 and word[-1] == "s" != word[-2] and vocabulary.frequency(word[:-1]) > 2):
        return None  # too short to tell, or the plural of something known
    scores = {
        meant: _prior(meant, vocabulary) - _cost(word, meant)
        for meant in vocabulary.near(word, 1)
        if not vocabulary.is_only_learnt(meant) or _is_inner_slip(word, meant)
    }
    for pair, letter in _JOINED_UP.items():
        if pair in word and len(word) > 4 and (meant := word.replace(pair, letter)) in vocabulary.targets:
            scores[meant] = _prior(meant, vocabulary) - _NEARBY_KEY
    if not scores and len(word) >= _SHORTEST_FOR_TWO - 1 and not is_coined(word, vocabulary):
        scores = {
            meant: _prior(meant, vocabulary) - _TWO_SLIPS
            for meant in vocabulary.near(word, 2)
            if len(meant) >= _SHORTEST_FOR_TWO and not vocabulary.is_only_learnt(meant)
        }
    guess = safest(scores)
    if guess is None or _turns_around(word, guess[0], vocabulary) or _may_be_contracted(word, guess, vocabulary):
        return None
    return guess


def safest(scores: Mapping[str, float]) -> Guess | None:
    """The best, unless a close rival means the opposite or differs in negation."""
    if not scores:
        return None
    best = max(scores, key=scores.__getitem__)
    for rival, score in scores.items():
        if rival == best:
            continue
        lead = scores[best] - score
        if lead < _CLEAR_LEAD and is_negation(best) != is_negation(rival):
            return None
        if lead < 2 * _CLEAR_LEAD and are_opposites(best, rival):
            return None
        if lead < _CLEAR_LEAD / 3 and tones().get(best, 0) * tones().get(rival, 0) < -(MARKED**2):
            return None
    return best, scores[best]


def is_coined(word: str, vocabulary: Vocabulary) -> bool:
    """Whether it is built of known parts, as "unfunnily" and "moviemaking" are."""
    for head, tail in ((word[:cut], word[cut:]) for cut in range(2, len(word))):
        first = len(head) > 3 and vocabulary.targets.get(head, 0) >= 3
        second = len(tail) > 3 and vocabulary.targets.get(tail, 0) >= 3
        if (first and (second or SUFFIX.fullmatch(tail))) or (second and PREFIX.fullmatch(head)):
            return True
    return False


def _turns_around(word: str, meant: str, vocabulary: Vocabulary) -> bool:
    """As "unscary" to "scary", or "notworking" to "networking"."""
    if are_opposites(word, meant) or (is_negation(word) and not is_negation(meant)):
        return True
    if is_negation(meant):
        return False
    for affix in _NEGATING.finditer(word):
        stem = word[: affix.start()] + word[affix.end() :]
        has_stem = (len(stem) > 3 and vocabulary.is_word(stem)) or OSA.distance(stem, meant) < OSA.distance(word, meant)
        if has_stem and not _NEGATING.search(meant):
            return True
        if affix.start() == 0 and word == affix[0][:-1] + meant and meant[0] == affix[0][-1]:  # "unavigable"
            return True
    return False


def _may_be_contracted(word: str, guess: Guess, vocabulary: Vocabulary) -> bool:
    """As "wouldt" and "cudnt". People leave out the apostrophe, so that is no second slip."""
    if is_negation(guess[0]):
        return False
    return bool(_CONTRACTED_BY_EAR.fullmatch(word)) or any(
        vocabulary.frequency(full) - _cost(word, bare) > guess[1] - _CLEAR_LEAD
        for bare, full in _CONTRACTED.items()
        if OSA.distance(word, bare, score_cutoff=1) == 1
    )


def _prior(meant: str, vocabulary: Vocabulary) -> float:
    return vocabulary.targets[meant] - (0 if vocabulary.is_word(meant) else _A_NAME)


def _cost(word: str, meant: str) -> float:
    at = Prefix.similarity(word, meant)
    if len(word) < len(meant):
        cost = _LIKELY_SLIP
    elif len(word) > len(meant):
        around = word[max(0, at - 1) : at] + word[at + 1 : at + 2]
        cost = _LIKELY_SLIP if word[at] in around else _ANY_SLIP
    elif word[at + 1 :] != meant[at + 1 :]:
        return _LIKELY_SLIP - _AT_AN_EDGE  # a swap, which seldom makes a name
    else:
        is_near = word[at : at + 1] in nearby_keys(meant[at : at + 1]) or {word[at], meant[at]} <= set("aeiou")
        cost = _NEARBY_KEY if is_near else _ANY_SLIP
    return cost + _AT_AN_EDGE * (word[0] != meant[0] or word[-1] != meant[-1])


def _is_inner_slip(word: str, meant: str) -> bool:
    """Near either end, a difference may be an inflection that the data did not happen to hold."""
    if sorted(word) == sorted(meant):
        return len(word) > 7 or (len(word) > 4 and word[-1] == meant[-1])
    return len(meant) >= _SHORTEST_INFLECTED and word[:2] == meant[:2] and word[-2:] == meant[-2:]
