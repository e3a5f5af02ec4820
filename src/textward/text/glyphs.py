"""Letters that a reader takes for another, though they are visibly not the same."""

import unicodedata
from functools import cache

from textward.text.lookalikes import lookalikes

_ALPHABETS = range(0x80, 0x2D00)  # later blocks are missing from most fonts


@cache
def similar_glyphs(letter: str) -> tuple[str, ...]:
    """The letter with any accent, stroke or hook, as Unicode's names tell, and its look-alikes."""
    return tuple(dict.fromkeys((*_decorated().get(unicodedata.name(letter, ""), ()), *lookalikes(letter))))


@cache
def _decorated() -> dict[str, list[str]]:
    """By the plain letter's name: "LATIN SMALL LETTER A WITH ACUTE" is under "LATIN SMALL LETTER A"."""
    found: dict[str, list[str]] = {}
    for glyph in filter(str.isalpha, map(chr, _ALPHABETS)):
        plain, _, decoration = unicodedata.name(glyph, "").partition(" WITH ")
        if decoration and "LETTER" not in decoration:  # "D WITH SMALL LETTER Z" is two letters
            found.setdefault(plain, []).append(glyph)
    return found
