"""Telling whether two words are opposites."""

from functools import lru_cache

from textward.text.grammar import word_classes
from textward.text.tables import read_table
from textward.text.word_lists import LONGEST_WORD

_NEGATING_PREFIXES = frozenset({"un", "un-", "non", "non-", "anti", "anti-"})
# These begin many unrelated nouns and verbs (impress, display), so they count only on adjectives and adverbs.
_PREFIXES_NEGATING_MODIFIERS = frozenset({"in", "im", "il", "ir", "dis", "mis"})
_LEARNED_ENDINGS = ("al", "ic", "ous", "ally")  # "a" negates atypical and asymmetric, but not alive or aloud
_NOT_NEGATED = frozenset({"inflammable", "invaluable", "inborn", "inbuilt", "unless", "unloosen", "unravel", "until"})
_SHORTEST_STEM = 3


def are_opposites(word: str, other: str) -> bool:
    """Whether WordNet, in any sense and inflection, or a negating affix opposes the two words."""
    if len(word) > LONGEST_WORD or len(other) > LONGEST_WORD:
        return False
    word, other = word.lower(), other.lower()
    if word == other:
        return False
    poles = read_table("opposites")
    if word in poles and other in poles and any(-pole in _poles(other) for pole in _poles(word)):
        return True
    return _negates(word, other) or _negates(other, word)


@lru_cache(maxsize=8192)
def _poles(word: str) -> frozenset[int]:
    """Each of WordNet's antonym pairs has a number: the words at one end hold it, those at the other its negative."""
    return frozenset(map(int, read_table("opposites")[word].split()))


def _negates(negated: str, plain: str) -> bool:
    if len(plain) < _SHORTEST_STEM or negated in _NOT_NEGATED:
        return False
    if negated.endswith(plain):
        prefix = negated.removesuffix(plain)
        if prefix in _PREFIXES_NEGATING_MODIFIERS:
            return bool(word_classes(negated) & word_classes(plain) & {"adjective", "adverb"})
        return prefix in _NEGATING_PREFIXES or (prefix == "a" and plain.endswith(_LEARNED_ENDINGS))
    stem, less, ending = negated.rpartition("less")
    if not less or len(stem) < _SHORTEST_STEM or ending not in ("", "ly", "ness"):
        return False
    return plain == f"{stem}ful{ending}" or (not ending and plain == stem)
