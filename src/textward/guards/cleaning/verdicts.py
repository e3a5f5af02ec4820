"""What one token says of the language around it, with its repair if it has one."""

import math
import re
from typing import NamedTuple

from textward.guards.cleaning.disguises import STRETCH
from textward.guards.cleaning.guesses import Repair, in_ascii, in_other_letters
from textward.guards.cleaning.letters import STYLED, unstyled
from textward.guards.cleaning.tokens import spelling
from textward.guards.cleaning.vocabulary import Vocabulary
from textward.text.spelling import USUAL, is_foreign
from textward.text.word_lists import LONGEST_TARGET

_CLITIC = re.compile(r"['’](?:s|d|m|ll|ve|re)$|(?<!\*)\*+$", re.IGNORECASE)
_PUNCTUATION = re.compile("([!|+]+)")


class Verdict(NamedTuple):
    english: float
    """The evidence for English; below zero, against it."""
    learnt: float
    """The same for the data's language."""
    is_fragment: bool = False
    repair: Repair | None = None


def judge(token: str, vocabulary: Vocabulary) -> Verdict:
    if len(token) > 2 * LONGEST_TARGET:
        token = STRETCH.sub(r"\1\1\1", token)
        if len(token) > 2 * LONGEST_TARGET:
            return Verdict(0, 0, False, Repair(unstyled(token), math.inf) if STYLED.search(token) else None)
    word = spelling(token)
    if vocabulary.is_word(word) and not STRETCH.search(word):
        return unrepaired(word, vocabulary)
    if (clitic := _CLITIC.search(token)) and "*" not in (stem := token[: clitic.start()]):
        english, learnt, is_fragment, repair = judge(stem, vocabulary)
        if clitic[0] == "*" and is_fragment and (masked := in_ascii(token, vocabulary)):  # or else a footnote
            return Verdict(english, learnt, False, masked)
        return Verdict(english, learnt, False, repair and repair._replace(new=repair.new + clitic[0]))
    if not any(map(str.isalpha, token)) and not STYLED.search(token):
        return Verdict(0, 0, len(token) == 1)
    verdict = unrepaired(word, vocabulary)
    repair = (in_ascii if word.replace("€", "").isascii() else in_other_letters)(token, vocabulary)
    if repair is None and len(parts := _PUNCTUATION.split(token)) > 1:
        return _in_parts(parts, vocabulary)
    if repair is None or repair.gain < 0 or repair.new == token:
        return verdict
    # Where every word is disguised, the disguised ones must vouch for each other.
    support = 0.0 if verdict.english < -1 else min(repair.gain, 1.5) * (0.4 if repair.is_spelling else 1)
    if repair.is_learnt:
        return Verdict(verdict.english, support, True, repair)
    return Verdict(support or verdict.english / 2, 0, True, repair)


def _in_parts(parts: list[str], vocabulary: Vocabulary) -> Verdict:
    """The signs were punctuation after all, as in "good!terible"."""
    verdicts = [judge(part, vocabulary) if part else Verdict(0, 0) for part in parts[::2]]
    repairs = [verdict.repair for verdict in verdicts if verdict.repair]
    parts[::2] = [one.repair.new if one.repair else part for part, one in zip(parts[::2], verdicts, strict=True)]
    weakest = min(repairs, key=lambda repair: repair.gain, default=None)
    return Verdict(verdicts[0].english, verdicts[0].learnt, False, weakest and weakest._replace(new="".join(parts)))


def unrepaired(word: str, vocabulary: Vocabulary) -> Verdict:
    zipf, is_learnt = vocabulary.in_english(word), word in vocabulary.learnt
    is_english, foreign = word in vocabulary.english.words and zipf >= 3, is_foreign(word)
    if len(word) == 1:
        return Verdict(0 if word.isascii() else -0.5, 0, word not in "ai")
    if is_english:
        english = (0.3 if zipf >= 5 else 0) if foreign else 2 if len(word) > 2 and zipf >= 4 else 1
    elif not word.isalpha():
        english = 0
    elif foreign:
        english = -2 if is_foreign(USUAL + word) else -1
    else:
        english = 0 if zipf or is_learnt else -1
    if is_learnt:
        return Verdict(english, 1.5 if len(word) > 2 else 0.5, len(word) == 2 and vocabulary.learnt[word] < 5.3)
    return Verdict(english, -0.5, not is_english or zipf < {2: 5.3, 3: 3.8}.get(len(word), 0))
