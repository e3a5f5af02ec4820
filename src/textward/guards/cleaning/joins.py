"""Putting together words that were spelt out or broken up."""

import string
from collections.abc import Sequence
from itertools import pairwise

import regex

from textward.guards.cleaning.disguises import LEET
from textward.guards.cleaning.guesses import GAIN_OVER_FOREIGN, Repair, most_gain
from textward.guards.cleaning.letters import plain
from textward.guards.cleaning.misspellings import PREFIX, SUFFIX, safest
from textward.guards.cleaning.tokens import spelling
from textward.guards.cleaning.vocabulary import Vocabulary
from textward.text.spelling import USUAL, is_foreign
from textward.text.word_lists import CLITICS, is_negation
from textward.text.words import cased_like

SPACER = regex.compile(r"[^\n\r\p{L}\p{N}]{1,3}")
"""What may stand between the letters of a word that is spelt out."""
BREAK = regex.compile(r"[ .,?_~^·•\-\u00a0\u2000-\u200a\u2010\u2011\u202f\x80-\x84\x86-\x9f]|\p{So}\ufe0f?")
"""What may stand at a break in a word."""

_ALL_WORDS = 9  # the Zipf frequency of a certainty
_A_BREAK, _A_RARE_BREAK, _A_FURTHER_BREAK, _A_SECOND_FAULT = 3.0, 1.5, 2.0, 1.5  # costs, as for misspellings
_A_STRAY_LETTER = 4.0
_A_RANDOM_LETTER = 1.7
_LONGEST_SPELT = 20
_TOKENISED = frozenset({"n't", "na", "ta"})


def spelt_out(letters: Sequence[str], gap: str, is_closed: bool, vocabulary: Vocabulary) -> Repair | None:
    """The words of "f r e e" or "a v e r y b a d". `is_closed` says that a full stop follows."""
    written = "".join(letters)
    bare = spelling(written) if spelling(written) in vocabulary.learnt else _undisguised(written)
    if 2 * sum(map(str.isalpha, written)) < len(written) or len(set(bare)) < 2 or len(bare) != len(written):
        return None
    score, cuts = _likeliest_words(bare, vocabulary, several=gap.isspace() or len(bare) > 7)
    spans = list(pairwise(cuts))
    if score <= -_A_RANDOM_LETTER * len(bare) or all(end - start < 3 for start, end in spans):
        return None
    is_abbreviation = "." in gap and (is_closed or written.isupper()) and len(bare) < 5
    if is_abbreviation and (score + _ALL_WORDS < 4.5 or (len(bare) < 4 and written.isupper())):
        return None
    if gap == ", " and written.isupper() and len(bare) < 5:  # a list of grades, options or vitamins
        return None
    words = [cased_like(written[a:b], bare[a:b]) if b - a > 1 else written[a] for a, b in spans]
    gain = min(score + _A_RANDOM_LETTER * len(bare), most_gain(bare) + 1.5) + 1.5 * (len(words) == 1)
    return Repair(" ".join(words), gain, any(vocabulary.is_only_learnt(word.lower()) for word in words))


def _likeliest_words(letters: str, vocabulary: Vocabulary, several: bool) -> tuple[float, list[int]]:
    """The logarithm of their chance, and where they start and end. No cuts if the letters spell nothing."""
    best: dict[int, tuple[float, list[int]]] = {0: (0, [0])}
    for start in range(len(letters) if several else 1):
        for end in range(start + 1, min(len(letters), start + _LONGEST_SPELT) + 1):
            word = letters[start:end]
            zipf = _A_STRAY_LETTER if len(word) == 1 and word not in "ai" else vocabulary.targets.get(word, 0)
            if zipf >= {2: 5.5, 3: 4}.get(len(word), 2):
                score = best[start][0] + zipf - _ALL_WORDS
                if end not in best or score > best[end][0]:
                    best[end] = score, [*best[start][1], end]
    return best.get(len(letters), (0, []))


def joined(parts: Sequence[str], vocabulary: Vocabulary) -> tuple[Repair, float] | None:
    """The word of "fr ee" or "terr-ible", from its pieces and gaps in turn; and how much likelier it is than they."""
    tokens, gap = parts[::2], parts[1]
    pieces = [spelling(token) for token in tokens]
    cost = (_A_BREAK if gap in " -" else _A_RARE_BREAK) + _A_FURTHER_BREAK * (len(pieces) - 2)
    if "".join(pieces) not in vocabulary.targets:
        cost += _A_SECOND_FAULT
        if not all(any(map(str.isalpha, piece)) for piece in pieces):
            return None
        pieces = [
            piece if vocabulary.frequency(piece) or is_foreign(piece) else _undisguised(piece) for piece in pieces
        ]
    word = "".join(pieces) if "".join(pieces) in vocabulary.targets else _with_lost_letter(pieces, vocabulary)
    if not word or not _may_join(tokens, pieces, gap, word, vocabulary):
        return None
    apart = sum((vocabulary.frequency(piece) or 0.5) - _ALL_WORDS for piece in pieces) + _ALL_WORDS
    if gap == " " and len(pieces[-1]) == 1 and vocabulary.frequency(pieces[0]) > 6:  # "the y axis"
        cost += _A_SECOND_FAULT
    lead = vocabulary.targets[word] - cost - apart
    may_be_foreign = all(vocabulary.in_english(piece) > 5.5 or is_foreign(USUAL + piece) for piece in pieces) or (
        gap == " " and all(len(piece) > 2 and is_foreign(piece) for piece in pieces)
    )
    gain = min(lead, GAIN_OVER_FOREIGN if may_be_foreign else min(most_gain(word) + 0.5, 2))
    return Repair(cased_like("".join(tokens), word), gain, vocabulary.is_only_learnt(word)), lead


def _undisguised(piece: str) -> str:
    return "".join(LEET.get(letter, letter)[0] for letter in plain(piece).lower())


def _with_lost_letter(pieces: Sequence[str], vocabulary: Vocabulary) -> str:
    """The word, if the gap took the place of a letter."""
    zipfs = [vocabulary.frequency(piece) for piece in pieces]
    if len(pieces) > 2 or len("".join(pieces)) < 5 or min(zipfs) > 3 or max(zipfs) > 5.8:
        return ""
    if any(len(piece) > 3 and zipf > 3.5 for piece, zipf in zip(pieces, zipfs, strict=True)):
        return ""
    words = (letter.join(pieces) for letter in string.ascii_lowercase)
    guess = safest({word: vocabulary.targets[word] for word in words if word in vocabulary.targets})
    return guess[0] if guess else ""


def _may_join(tokens: Sequence[str], pieces: Sequence[str], gap: str, word: str, vocabulary: Vocabulary) -> bool:
    if (
        len(set(word)) < 2
        or len(word) < 3
        or pieces[-1] in _TOKENISED
        or (word not in vocabulary.english.words and len(word) < 5)
    ):
        return False
    if any(token[0].isupper() for token in tokens[1:]) and not all(map(str.isupper, tokens)):
        return False
    if any(map(is_negation, pieces)) and not is_negation(word):  # "no vel", but not "not u"
        return all(len(piece) > 2 and vocabulary.frequency(piece) < 3.3 for piece in pieces if not is_negation(piece))
    are_words = [
        len(piece) > 2 and (vocabulary.is_word(piece) or piece in vocabulary.english.names) for piece in pieces
    ]
    if gap in " -." and all(
        is_word and vocabulary.frequency(piece) >= (2.5 if len(piece) > 3 else 3.5)
        for is_word, piece in zip(are_words, pieces, strict=True)
    ):
        return False
    if gap != " " and pieces[-1] in CLITICS and vocabulary.frequency(pieces[0]) > 5.5:  # a mistyped apostrophe
        return False
    if len(pieces) == 2 and gap in " -":
        is_prefixed = PREFIX.fullmatch(pieces[0]) and (
            are_words[1] or (gap == "-" and vocabulary.frequency(pieces[1]) >= 2)
        )
        return not (is_prefixed or (gap == "-" and are_words[0] and SUFFIX.fullmatch(pieces[1])))
    return True
