"""Telling when a typing error spells another English word, which a reader may take at face value."""

from textward.text.grammar import Context
from textward.text.readings import pieces
from textward.text.tones import NEUTRAL, tones

_MARKED = 0.35
_WIDEST_GAP = 0.5
_SHORTEST_FRAGMENT = 3  # shorter ones are seen as part of their neighbour


def spells_a_word(word: str, new: str, context: Context) -> bool:
    """Whether the slip brings in any common word: "then" for "than", "goo d" for "good"."""
    return bool(_new_words(word, new, splits=True)) and _is_english(word, context)


def shifts_tone(word: str, new: str, context: Context) -> bool:
    """Whether the slip brings in a common word that praises or blames as the word did not: "pest" for "best"."""
    for old, other in _new_words(word, new, splits=False):
        before, after = tones().get(old, 0.0), tones()[other]
        if abs(before - after) > _WIDEST_GAP or (abs(after) >= _MARKED and before * after < NEUTRAL * abs(after)):
            return _is_english(word, context)
    return False


def _new_words(word: str, new: str, splits: bool) -> list[tuple[str, str]]:
    """Each common word that the slip spells, after the word whose place it takes."""
    common = tones()
    word, new = word.lower(), new.lower()
    if new in common:
        return [(word, new)] if new != word else []
    if new.isalpha():
        return []
    before, after = pieces(word), pieces(new)
    if len(before) == len(after):
        return [(old, other) for old, other in zip(before, after, strict=True) if other != old and other in common]
    if not splits and "".join(before) == "".join(after):  # every letter is still there to be read
        return []
    fresh = (piece for piece in after if len(piece) >= _SHORTEST_FRAGMENT and piece not in before)
    return [(word, piece) for piece in fresh if piece in common]


def _is_english(word: str, context: Context) -> bool:
    words = [other.lower() for other in (word, *context[0], *context[1]) if other.isalpha()]
    return 2 * sum(other in tones() for other in words) >= len(words)
