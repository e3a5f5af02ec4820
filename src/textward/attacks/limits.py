"""What counts as a small edit."""

import html
import math
from dataclasses import dataclass

from rapidfuzz.distance import OSA

from textward.errors import InputError
from textward.text.display import listed, quoted
from textward.text.lexicon import Context, Lexicon
from textward.text.lookalikes import looks_the_same
from textward.text.word_lists import is_negation, is_number_word, is_offensive
from textward.text.words import Word

LIMITS_VERSION = 1
"""Raise this whenever the set of allowed texts changes: runs of different versions are not compared."""

_MAX_CHANGED = {"standard": 0.2, "stock": None}


@dataclass(frozen=True)
class Limits:
    name: str
    lexicon: Lexicon
    max_changed: float | None
    protect: tuple[str, ...] = ()
    """Words and phrases that must stay."""

    @property
    def stock(self) -> bool:
        """Whether only each recipe's own published limits apply."""
        return self.name == "stock"

    def most_edits(self, words: int) -> int:
        if self.max_changed is None:
            return words
        return max(1, math.floor(round(self.max_changed * words, 9)))

    def may_edit(self, word: Word) -> bool:
        if self.stock:
            return True
        is_number = any(map(str.isnumeric, word.text)) or is_number_word(word.text)
        return not (word.is_address or is_number or is_negation(html.unescape(word.text)))

    def allows(self, word: str, new: str, context: Context) -> bool:
        if new == word or not new:
            return False
        if self.stock:
            return True
        if is_negation(new) or is_number_word(new) or self.lexicon.are_opposites(word, new):
            return False
        if looks_the_same(word, new) or (len(word) > 1 and OSA.distance(word, new, score_cutoff=1) == 1):
            return _fixed_parts(word) == _fixed_parts(new) and (is_offensive(word) or not is_offensive(new))
        return new in self.lexicon.fitting(word, context)


def _fixed_parts(word: str) -> list[str]:
    """The negations and numbers in a word such as "not-so-good" or "five-star"."""
    return [part for part in word.split("-") if is_negation(part) or is_number_word(part)] if "-" in word else []


def named_limits(
    name: str, lexicon: Lexicon, max_changed: float | None = None, protect: tuple[str, ...] = ()
) -> Limits:
    if name not in _MAX_CHANGED:
        raise InputError(f"Unknown limits {quoted(name)}. Choose from {listed(_MAX_CHANGED)}.")
    if max_changed is not None and not (isinstance(max_changed, int | float) and 0 < max_changed <= 1):
        raise InputError(f"--max-changed is a share above 0 and up to 1, such as 0.2, not {max_changed!r}.")
    return Limits(name, lexicon, _MAX_CHANGED[name] if max_changed is None else max_changed, protect)
