"""Putting together words that were spelt out or broken up."""

from collections.abc import Sequence

import regex

from textward.guards.cleaning.disguises import LEET
from textward.guards.cleaning.letters import cased_like, plain
from textward.guards.cleaning.tables import USUAL, is_foreign
from textward.guards.cleaning.tokens import spelling
from textward.guards.cleaning.verdicts import GAIN_OVER_FOREIGN, Repair, most_gain
from textward.guards.cleaning.vocabulary import Vocabulary
from textward.text.word_lists import is_negation

SPACER = regex.compile(r"[^\n\r\p{L}\p{N}]{1,3}")
"""What may stand between the letters of a word that is spelt out."""
BREAK = regex.compile(r"[ .,?_~^·•\-\u00a0\u2000-\u200a\u2010\u2011\u202f\x80-\x84\x86-\x9f]|\p{So}\ufe0f?")
"""What may stand at a break in a word."""

_ALL_WORDS = 9  # the Zipf frequency of a certainty
_A_BREAK = 3.0
_A_LOST_LETTER = 1.5
_A_RANDOM_LETTER = 1.7
_LONGEST_SPELT = 20
_PREFIXES = frozenset(
    "a e x re co de bi un ex pre pro non mid mis dis sub anti semi neo uni tri eco bio geo inter".split()
)
_SUFFIXES = frozenset("s y d ed er ers ing ish ist ism ly ness esque able est ite ize".split())
_TOKENISED = frozenset({"n't", "na", "ta"})


def spelt_out(letters: Sequence[str], gap: str, is_closed: bool, vocabulary: Vocabulary) -> Repair | None:
    """The words of "f r e e" or "a v e r y b a d". `is_closed` says that a full stop follows."""
    written = "".join(letters)
    if 2 * sum(letter.isalpha() for letter in written) < len(written) or len(set(written)) < 2:
        return None
    bare = written if spelling(written) in vocabulary.learnt else plain(written)
    bare = "".join(LEET.get(letter, letter)[0] for letter in bare)
    if len(bare) != len(written):
        return None
    score, cuts = _likeliest_words(bare.lower(), vocabulary, several=gap.isspace() or len(bare) > 7)
    spans = list(zip(cuts, cuts[1:], strict=False))
    if not spans or max(end - start for start, end in spans) < 3:
        return None
    if "." in gap and (is_closed or written.isupper()) and len(bare) < 5:  # as abbreviations are written
        if score + _ALL_WORDS < (4.5 if len(bare) > 3 or written.islower() else _ALL_WORDS):
            return None
    words = [
        cased_like(written[start:end], bare[start:end].lower()) if end - start > 1 else written[start]
        for start, end in spans
    ]
    gain = min(score + _A_RANDOM_LETTER * len(bare), most_gain(bare) + 1.5) + 1.5 * (len(spans) == 1)
    is_learnt = any(vocabulary.is_only_learnt(word.lower()) for word in words if len(word) > 1)
    return Repair(" ".join(words), gain, is_learnt) if score > -_A_RANDOM_LETTER * len(bare) else None


def _likeliest_words(letters: str, vocabulary: Vocabulary, several: bool) -> tuple[float, list[int]]:
    """The logarithm of their chance, and where they start and end. No cuts if the letters spell nothing."""
    best: dict[int, tuple[float, list[int]]] = {0: (0, [0])}
    for start in range(len(letters) if several else 1):
        if start not in best:
            continue
        for end in range(start + 1, min(len(letters), start + _LONGEST_SPELT) + 1):
            word = letters[start:end]
            zipf = vocabulary.targets.get(word, 0)
            if zipf >= {1: 5, 2: 5.5, 3: 4}.get(len(word), 2) and (len(word) > 1 or word in "aiu"):
                score = best[start][0] + zipf - _ALL_WORDS
                if end not in best or score > best[end][0]:
                    best[end] = score, [*best[start][1], end]
    return best.get(len(letters), (0, []))


def joined(parts: Sequence[str], vocabulary: Vocabulary) -> tuple[Repair, float] | None:
    """The word of "fr ee" or "terr-ible", from its pieces with the gaps between; and how much better it explains them."""
    tokens, gaps = parts[::2], parts[1::2]
    pieces = [spelling(token) for token in tokens]
    word, cost = "".join(pieces), _A_BREAK + 2 * (len(gaps) - 1)
    if word not in vocabulary.targets:
        word = _behind(pieces, vocabulary)
        cost += _A_LOST_LETTER
    if not word or not _may_join(tokens, pieces, gaps[0], word, vocabulary):
        return None
    if gaps[0] not in " -":  # seldom written between two words
        cost -= 1.5
    apart = sum((vocabulary.frequency(piece) or 0.5) - _ALL_WORDS for piece in pieces) + _ALL_WORDS
    lead = vocabulary.targets[word] - cost - apart
    is_phrase = all(vocabulary.in_english(piece) > 5.5 or is_foreign(USUAL + piece) for piece in pieces)
    is_phrase |= gaps[0] == " " and all(len(piece) > 2 and is_foreign(piece) for piece in pieces)
    gain = min(lead, GAIN_OVER_FOREIGN if is_phrase else most_gain(word) + 0.5)
    return Repair(cased_like("".join(tokens), word), gain, vocabulary.is_only_learnt(word)), lead


def _behind(pieces: Sequence[str], vocabulary: Vocabulary) -> str:
    """The word, if its pieces are disguised too, or the gap took the place of a letter."""
    written = "".join(pieces)
    if not written.isalpha() or not written.isascii():
        if any(piece.isdecimal() or vocabulary.in_english(piece) > 3 and not piece.isascii() for piece in pieces):
            return ""
        word = "".join(LEET.get(letter, letter)[0] for letter in plain(written))
        return (
            word
            if len(word) > 3
            and word in vocabulary.targets
            and not any(is_foreign(piece) for piece in pieces if not piece.isascii())
            else ""
        )
    if (
        len(pieces) > 2
        or len(written) < 5
        or any(len(piece) > 3 and vocabulary.frequency(piece) > 3.5 for piece in pieces)
    ):
        return ""
    if min(map(vocabulary.frequency, pieces)) > 3 or max(map(vocabulary.frequency, pieces)) > 5.8:
        return ""
    found = [word for letter in "aeioubcdfghklmnprstvwy" if (word := letter.join(pieces)) in vocabulary.targets]
    return max(found, key=vocabulary.targets.__getitem__, default="")


def _may_join(tokens: Sequence[str], pieces: Sequence[str], gap: str, word: str, vocabulary: Vocabulary) -> bool:
    if len(word) < 3 or pieces[-1] in _TOKENISED or (word not in vocabulary.english.words and len(word) < 5):
        return False
    if any(token[0].isupper() for token in tokens[1:]) and not all(map(str.isupper, tokens)):
        return False
    if any(map(is_negation, pieces)) and not is_negation(word):  # "no vel", but not "not u"
        return all(len(piece) > 2 and vocabulary.frequency(piece) < 3.3 for piece in pieces if not is_negation(piece))
    are_words = [
        len(piece) > 2 and (vocabulary.is_word(piece) or piece in vocabulary.english.names) for piece in pieces
    ]
    if gap in " -." and all(
        is_word and vocabulary.frequency(piece) >= 2.5 for is_word, piece in zip(are_words, pieces, strict=True)
    ):
        return False
    if len(pieces) == 2 and gap in " -":
        is_prefixed = pieces[0] in _PREFIXES and are_words[1] and vocabulary.frequency(pieces[1]) >= 2
        return not (is_prefixed or (gap == "-" and are_words[0] and pieces[1] in _SUFFIXES))
    return True
