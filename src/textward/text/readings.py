"""What a reader makes of a broken or disguised spelling."""

import re
import string
import unicodedata
from functools import cache, lru_cache

import regex

from textward.text.lookalikes import lookalikes

_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\x00-\x08\x7f]+")
_PIECE = regex.compile(r"[\p{L}\p{M}\p{N}@$]+")
_ASCII_PIECE = re.compile("[a-z0-9@$]+")
_LEET = str.maketrans("0134578@$!|+", "oieastbasilt", " .,_-/")
_AMBIGUOUS = {"1": "l", "*": "aeiou", "#": "aeiou"}  # other letters that each may stand for


def pieces(spelling: str) -> list[str]:
    """The parts between spaces, punctuation and emoji, in lower case. Invisible characters part nothing."""
    spelling = spelling.lower()
    if spelling.isascii() and spelling.isprintable():
        return _ASCII_PIECE.findall(spelling)
    return _PIECE.findall(_INVISIBLE.sub("", spelling))


def readings(spelling: str) -> list[str]:
    """The plain Latin words that it passes for, likeliest first: "n0t", "n.o.t" and "nοt" all read as "not"."""
    plain = spelling.lower() if spelling.isascii() else "".join(map(_plain_letter, spelling))
    found = [plain.translate(_LEET)]
    for sign, letters in _AMBIGUOUS.items():
        if sign in plain:
            found += [plain.replace(sign, letter).translate(_LEET) for letter in letters]
    return found


@lru_cache(maxsize=4096)
def _plain_letter(character: str) -> str:
    if character in _imitated():
        return _imitated()[character]
    parts = unicodedata.normalize("NFKD", character)
    kept = (part for part in parts if part.isalnum() or part.isascii())  # without accents, emoji or invisibles
    return "".join(_imitated().get(part, part) for part in kept).lower()


@cache
def _imitated() -> dict[str, str]:
    """From a look-alike to the Latin letter that it passes for."""
    pairs = ((other, letter) for letter in string.ascii_letters for other in lookalikes(letter))
    return {other: letter.lower() for other, letter in pairs if not other.isascii()} | {"’": "'"}
