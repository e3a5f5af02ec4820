"""Which English words are common, and how favourable each sounds."""

from functools import cache

from textward.text.grammar import Context
from textward.text.tables import read_table

NEUTRAL = 0.15
"""A tone nearer to zero than this takes no side."""
MARKED = 0.45
"""A tone this far from zero clearly praises or blames."""

_WIDEST_GAP = 0.8
_WIDEST_GAP_INTO_A_SIDE = 0.5  # from a neutral word, or one that leans the other way


@cache
def tones() -> dict[str, float]:
    """For each common lower-case word: about 1 for "good", -1 for "bad" and 0 for "table"."""
    return {word: int(tenths) / 10 for word, tenths in read_table("tones").items()}


def is_english(word: str, context: Context) -> bool:
    """Whether a third of the words here are common English ones. Text messages often have little more."""
    words = [other.lower() for other in (word, *context[0], *context[1]) if other.isalpha()]
    return 3 * sum(other in tones() for other in words) >= len(words)


def keeps_tone(before: float, after: float) -> bool:
    """Whether a synonym praises or blames about as the word did."""
    if abs(before) >= MARKED and (after if before > 0 else -after) < NEUTRAL:
        return False
    takes_a_side = abs(before) < MARKED or before * after < 0
    return abs(before - after) <= (_WIDEST_GAP_INTO_A_SIDE if takes_a_side else _WIDEST_GAP)
