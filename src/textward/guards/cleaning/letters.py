"""The plain letters that fancy ones stand for, in the same case."""

import string
import unicodedata
from functools import cache, lru_cache

import regex
from confusable_homoglyphs import confusables

from textward.text.lookalikes import lookalikes
from textward.text.words import cased_like

ENCLOSED = r"\u249c-\u24e9\U0001f110-\U0001f129\U0001f130-\U0001f149\U0001f150-\U0001f169\U0001f170-\U0001f189"
"""Letters in circles and squares, which Unicode counts as symbols."""
STYLED = regex.compile(rf"[{ENCLOSED}\uff21-\uff3a\uff41-\uff5a\U0001d400-\U0001d6a3]")
"""Letters that no language spells with."""

_NAMED = regex.compile(
    r"LATIN (CAPITAL )?(?:SMALL )?LETTER (?:SMALL CAPITAL |DOTLESS |SCRIPT |OPEN )?([A-Z])\b(?! [A-V])"
)
# Alike enough for a reader, though not for Unicode's list.
_ROUGHLY = dict(zip("вгиклмнптцчшьяєёεηικμςτχωβŋðøþ", "brnknmhntuywbreeenikuctxwbndop", strict=True))
_SPELT = {"ß": "ss", "æ": "ae", "œ": "oe", "’": "'"}


def plain(word: str) -> str:
    """Without styles and accents, and with Latin letters for their look-alikes."""
    return word if word.isascii() else "".join(map(_plain_letter, word))


def unstyled(word: str) -> str:
    return "".join(
        _plain_letter(letter) if STYLED.match(letter) or "０" <= letter <= "９" else letter for letter in word
    )


def in_script(word: str, script: str) -> str:
    """With each Latin letter as its twin in "CYRILLIC" or "GREEK", if it has one."""
    return word.translate(_twins(script))


@cache
def _twins(script: str) -> dict[int, str]:
    pairs = ((letter, other) for letter in string.ascii_letters for other in reversed(lookalikes(letter)))
    return {ord(letter): other for letter, other in pairs if unicodedata.name(other).startswith(script)}


@lru_cache(maxsize=8192)
def _plain_letter(letter: str) -> str:
    if letter.isascii() or letter in _SPELT:
        return _SPELT.get(letter, letter)
    if unicodedata.category(letter).startswith("M"):
        return ""
    if named := _NAMED.search(unicodedata.name(letter, "")):
        return named[2] if named[1] else named[2].lower()
    if (parts := unicodedata.normalize("NFKD", letter)) != letter:
        return plain(parts)
    twins = [entry["c"] for entry in confusables.confusables_data.get(letter, ())]
    twin = next((twin for twin in twins if len(twin) == 1 and twin in string.ascii_letters), None)
    if twin == "l" and letter.isupper():  # the list counts I and l as one
        return "I"
    if twin is None and letter.lower() in _ROUGHLY:
        return cased_like(letter, _ROUGHLY[letter.lower()])
    return twin or letter
