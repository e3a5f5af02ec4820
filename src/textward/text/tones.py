"""Which English words are common, and how favourable each sounds."""

from functools import cache

from textward.text.tables import read_table

NEUTRAL = 0.15
"""A tone nearer to zero than this takes no side."""

_MARKED = 0.45
_WIDEST_GAP = 0.8
_WIDEST_GAP_ACROSS_ZERO = 0.5


@cache
def tones() -> dict[str, float]:
    """For each common lower-case word: about 1 for "good", -1 for "bad" and 0 for "table"."""
    return {word: int(tenths) / 10 for word, tenths in read_table("tones").items()}


def keeps_tone(before: float, after: float) -> bool:
    """Whether a synonym praises or blames about as the word did."""
    if abs(before) >= _MARKED and (after if before > 0 else -after) < NEUTRAL:
        return False
    return abs(before - after) <= (_WIDEST_GAP_ACROSS_ZERO if before * after < 0 else _WIDEST_GAP)
