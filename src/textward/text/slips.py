"""Telling when a typing error may mislead a reader."""

from textward.text.grammar import Context
from textward.text.readings import pieces
from textward.text.tones import MARKED, NEUTRAL, is_english, tones

_WIDEST_GAP = 0.5
_SHORT_WORD = 4
_SHORTEST_FRAGMENT = 3  # shorter ones are seen as part of their neighbour


def obscures(word: str, new: str) -> bool:
    """Whether the slip loses a letter that a reader needs: the first, or any of a short word ("fu", "lamm")."""
    needed = (word if len(word) <= _SHORT_WORD else word[0]).lower()
    start = new[: len(needed) + 1].lower()
    return any(start.count(letter) < needed.count(letter) for letter in needed)


def spells_a_word(word: str, new: str, context: Context) -> bool:
    """Whether the slip brings in any common word: "then" for "than", "goo d" for "good"."""
    return bool(_new_words(word, new, splits=True)) and is_english(word, context)


def shifts_tone(word: str, new: str, context: Context) -> bool:
    """Whether the slip brings in a common word that praises or blames as the word did not: "pest" for "best"."""
    for old, other in _new_words(word, new, splits=False):
        before, after = tones().get(old, 0.0), tones()[other]
        leaning = before if after > 0 else -before  # of the old word, towards the new one's side
        takes_a_side = abs(after) >= MARKED and leaning < NEUTRAL
        loses_its_side = abs(after) < MARKED and abs(before - after) > _WIDEST_GAP
        if takes_a_side or loses_its_side:
            return is_english(word, context)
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
