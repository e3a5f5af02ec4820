"""What one token may stand for, and how much likelier that is than the token as written."""

import math
import re
from typing import NamedTuple

import regex
from rapidfuzz.distance import OSA

from textward.guards.cleaning.disguises import STRETCH, leet_readings, unleeted, unmasked, unstretched
from textward.guards.cleaning.letters import STYLED, in_script, plain, unstyled
from textward.guards.cleaning.misspellings import Guess, correction, is_coined
from textward.guards.cleaning.tokens import spelling
from textward.guards.cleaning.vocabulary import Vocabulary
from textward.text.lookalikes import looks_the_same
from textward.text.spelling import USUAL, is_foreign, surprise
from textward.text.word_lists import is_offensive
from textward.text.words import cased_like

GAIN_OVER_FOREIGN = 0.3
"""The most that a repair can gain over a real word of another language: it needs English all around."""
GAIN_OVER_COGNATE = 0.6
"""The same over what may be an unlisted one: it needs English on one side at least."""
_GAIN_ALONE = 1.5  # enough with no neighbours, but not among foreign ones

_ELISION = re.compile(r"(?:[cdjlmnost]|qu|all|dell|nell)'[aeiouhy].*|o'.*|.*'(?:[a-z]{1,2}|ing)")
_CAMEL_CASE = re.compile("(?:[ei]|[A-Z]?[a-z]{2,})([A-Z][a-z]{2,})")
_TICKER = re.compile(r"\$[A-Z]{1,5}")
_LATIN = regex.compile(r"\p{Latin}")
_NOT_LATIN = regex.compile(r"[\p{L}--\p{Latin}--\p{Common}]|[\d--\p{ASCII}]", regex.VERSION1)
_SYMBOL = regex.compile(r"\d*[αβγδεκλμµνπρστχωΔΩ][a-zA-Z]{0,2}|[A-Z]+[α-ξπ-ω][A-Z]?|\d*[a-zA-Z]?[Ω\u2126]")
_SCRIPTS = {"CYRILLIC": regex.compile(r"\p{Cyrillic}+"), "GREEK": regex.compile(r"\p{Greek}+")}
_GREEK_SYMBOLS = frozenset("αγινρσΙ")
_ACCENT = 1.8
_ODDEST_NAME, _SHORT_NAME = -1.5, 0.6
_CAPITAL, _ACRONYM, _COINAGE = 1.5, 2.5, 1.8


class Repair(NamedTuple):
    new: str
    gain: float
    """How much likelier it is than the token as written, amid words of its language, as a logarithm to base 10."""
    is_learnt: bool = False
    """Whether its language is the data's rather than English."""
    is_spelling: bool = False


def most_gain(word: str) -> float:
    """A short string is a word in some language that no list covers, so it is not repaired without context."""
    return max(0.2, 0.5 * (len(word) - 2))


def in_ascii(token: str, vocabulary: Vocabulary, cost: float = 0) -> Repair | None:
    word = spelling(token)
    if "*" in word:
        return _repair(token, unmasked(word, vocabulary), 2, vocabulary, slack=1)
    if _TICKER.fullmatch(token) and not is_offensive("s" + word[1:]):
        return None
    if not word.replace("'", "").isalpha():
        return _repair(token, unleeted(word, vocabulary), 1, vocabulary, slack=1.5) or _leet_and_more(token, vocabulary)
    if STRETCH.search(word):
        if (len(word) < 5 and token.isupper()) or len(set(word)) < 2:
            return None
        is_long = len(word) > len(STRETCH.sub(r"\1\1", word)) + 1  # some languages do treble a letter
        if repair := _repair(token, unstretched(word, vocabulary), 1, vocabulary, slack=1.5 if is_long else 0.5):
            return repair if is_long else _unless_foreign(word, repair)
    if _ELISION.fullmatch(word) and "n't" not in word:
        return None
    if (name := _CAMEL_CASE.fullmatch(token)) and vocabulary.targets.get(name[1].lower(), 0) > 4:
        return None
    bar = _as_written(token, vocabulary) + cost
    if bar > 5 or (guess := correction(word, vocabulary)) is None:
        return None
    if guess[1] > bar and not word.endswith(guess[0][-2:] + guess[0][-1]) and is_coined(word, vocabulary):
        bar += _COINAGE
    repair = _repair(token, guess, bar, vocabulary)
    if repair is None:
        return None
    # Other languages share thousands of words with English, but for an ending or a couple of letters.
    may_be_cognate = cost or word[-2:] != guess[0][-2:] or word[0] != guess[0][0] or OSA.distance(word, guess[0]) > 1
    gain = min(repair.gain, GAIN_OVER_COGNATE if may_be_cognate else _GAIN_ALONE)
    return _unless_foreign(word, repair._replace(gain=gain, is_spelling=True))


def _leet_and_more(token: str, vocabulary: Vocabulary) -> Repair | None:
    """Leet with a slip or a stretch, or a stray sign for a letter. Numbers at either end mark a code."""
    word = spelling(token)
    signs = sum(not letter.isalpha() for letter in word)
    readings = leet_readings(word)
    if readings and STRETCH.search(readings[0]) and word[0].isalpha() and len(word) > 4:
        return _repair(token, unstretched(readings[0], vocabulary), 3.5, vocabulary)
    if len(word) < 6 or not (word[0].isalpha() and word[-1].isalpha()) or 3 * signs > len(word):
        return None
    if all(vocabulary.is_word(part) for part in re.findall("[a-z']+", word)):  # "good4you", "fun!a"
        return None
    spellings = [word] if signs == 1 else []
    guesses = [correction(new, vocabulary) for new in (*spellings, *readings[:1]) if new not in vocabulary.targets]
    return _repair(token, max(filter(None, guesses), key=lambda guess: guess[1], default=None), -0.5, vocabulary)


def in_other_letters(token: str, vocabulary: Vocabulary) -> Repair | None:
    if STYLED.search(token):
        if len(token) > 1:
            return Repair(unstyled(token), math.inf)
        return Repair(plain(token), 0) if token.isalpha() and plain(token) in "aI" else None  # else a symbol
    word, bare = spelling(token), plain(token)
    meant = bare.lower()
    is_mixed = bool(_LATIN.search(token) and _NOT_LATIN.search(token))
    if _SYMBOL.fullmatch(token) or (len(word) == 1 and meant not in ("a", "i")):
        return None
    if is_mixed and len(word) > 2 and (native := _in_one_script(token, vocabulary)):
        return native
    if not bare.isascii() or not bare:
        return None
    zipf = vocabulary.frequency(meant)
    if is_mixed:
        if zipf >= 3 or vocabulary.is_word(meant):
            return Repair(bare, 2.5 + most_gain(meant))
        further = None if zipf else in_ascii(bare, vocabulary)
        return further if further and further.gain >= 1 else Repair(bare, 1)
    if _NOT_LATIN.search(token):  # wholly in another alphabet
        if meant not in vocabulary.targets or zipf < 3 or not (len(word) > 4 or _are_twins(token, bare)):
            return None
        if len(word) < 3:
            return Repair(bare, 0) if zipf > 6 else None
        return None if is_foreign(word) else Repair(bare, most_gain(meant))
    seen = vocabulary.in_english(word)
    if seen >= 2.5 or vocabulary.is_word(word):  # a loan or a name
        return None
    if is_foreign(word) or seen:
        if meant not in vocabulary.english.words:
            return None
        return Repair(bare, min(GAIN_OVER_FOREIGN, zipf - _ACCENT - max(seen + 1, _as_written(token, vocabulary))))
    if not zipf and not vocabulary.is_word(meant):
        return in_ascii(bare, vocabulary, cost=_ACCENT + 1) if len(meant) > 5 else None
    most = most_gain(meant) + 0.7 if _has_odd_letter(word) else min(most_gain(meant), _GAIN_ALONE)
    # A name may be known in English only without its accents.
    doubt = 0 if vocabulary.is_word(meant) or _has_odd_letter(word) else 1 + _CAPITAL * token.istitle()
    return Repair(bare, min(zipf - doubt - 1, most), vocabulary.is_only_learnt(meant))


def _has_odd_letter(word: str) -> bool:
    """Whether a letter lies beyond those of Europe's languages and Vietnamese."""
    return any(letter > "\u017f" and not "\u1ea0" <= letter <= "\u1ef9" and letter not in "ơưșțə" for letter in word)


def _are_twins(token: str, bare: str) -> bool:
    return looks_the_same(bare, token) and not _GREEK_SYMBOLS.issuperset(token)


def _in_one_script(token: str, vocabulary: Vocabulary) -> Repair | None:
    """A Russian or Greek word in which some letters were swapped for Latin ones."""
    for script, letters in _SCRIPTS.items():
        new = in_script(token, script)
        is_known = is_foreign(spelling(new)) or spelling(new) in vocabulary.learnt
        if letters.fullmatch(new) and is_known and vocabulary.frequency(plain(token).lower()) < 3:
            return Repair(new, math.inf)
    return None


def _as_written(token: str, vocabulary: Vocabulary) -> float:
    """The Zipf frequency of the token as a name, a coinage or a foreign word."""
    word = spelling(token)
    zipf = vocabulary.in_english(word) or min(0.8, 5.8 - surprise(word))
    if word in vocabulary.english.names or zipf >= 3.3:
        zipf += 1.5
    elif word in vocabulary.english.others:
        zipf += 0.5
    if is_foreign(word):
        zipf = max(zipf, 3.8 if is_foreign(USUAL + word) else 1.2)
    if token.isupper() and len(token) < 6:
        return max(zipf, 0) + _ACRONYM
    if token[0].isupper():  # most short names are one letter from a word, and few long ones are
        return max(zipf, _ODDEST_NAME) + _CAPITAL + _SHORT_NAME * (len(word) < 7)
    return zipf


def _repair(token: str, guess: Guess | None, bar: float, vocabulary: Vocabulary, slack: float = 0) -> Repair | None:
    if guess is None:
        return None
    new, score = guess
    gain = min(score - bar, most_gain(new) + slack)
    shown = new.replace("'", "’") if "’" in token else new
    return Repair(cased_like(token, shown), gain, vocabulary.is_only_learnt(new))


def _unless_foreign(word: str, repair: Repair) -> Repair | None:
    if not is_foreign(word):
        return repair
    return None if repair.is_learnt else repair._replace(gain=min(repair.gain, GAIN_OVER_FOREIGN))
