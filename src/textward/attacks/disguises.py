"""Spellings that a reader sees through and a model may not. Their recipes vouch for them."""

import string
import unicodedata
from collections.abc import Iterator, Sequence

import regex

from textward.attacks.subject import Subject
from textward.text.glyphs import similar_glyphs
from textward.text.lookalikes import lookalikes
from textward.text.word_lists import LONGEST_WORD

GLYPH_DRAWS = 120
_GLYPH_CHANCE = 0.3
_SPELLINGS_OF_A_TEXT = 320
_FEWEST_SPELLINGS = 8

_MOST_SPOTS = 12
_ZERO_WIDTH = "\u200b\u200c\u200d"
_REORDERED = "\u202d\u2066\u202e\u2066{1}\u2069\u2066{0}\u2069\u202c\u2069\u202c"

_LEET = str.maketrans("aeiostAEIOST", "431057431057")
_SIGNS = str.maketrans("aisoAISO", "@!$0@!$0")
_SEPARATORS = " .-_"
_EMOJI = "🔹🌀"  # they neither praise nor blame
_VOWELS = frozenset("aeiouáéíóúàèìòùâêîôûäöüаеиоуыэюяαεηιουω")
_SHORTEST_MASKED = 3
_GRAPHEME = regex.compile(r"\X")


def glyph_chance(word: str) -> float:
    """That VIPER, which redraws each character independently, changes the word at all."""
    return 1 - (1 - _GLYPH_CHANCE) ** len(_with_glyphs(word))


def redrawn_glyphs(subject: Subject, position: int) -> Iterator[str]:
    """A sample of VIPER's spellings of the word. Draws share it, as checking each draw anew would outlast the model."""
    word, random = subject.words[position].text, subject.random(position)
    spots = _with_glyphs(word)
    wanted = min(GLYPH_DRAWS, max(_FEWEST_SPELLINGS, _SPELLINGS_OF_A_TEXT // len(subject.words)))
    while spots and wanted:
        glyphs = {i: random.choice(similar_glyphs(word[i])) for i in spots if random.random() < _GLYPH_CHANCE}
        if glyphs:
            wanted -= 1
            yield "".join(glyphs.get(i, letter) for i, letter in enumerate(word[:LONGEST_WORD])) + word[LONGEST_WORD:]


def bad_characters(subject: Subject, position: int) -> Iterator[str]:
    """At each letter: a zero-width character, a homoglyph, a character and a backspace, or a reordered pair."""
    (letters, tail), random = _letters(subject.words[position].text), subject.random(position)
    for index in random.sample(range(len(letters)), min(_MOST_SPOTS, len(letters))):
        before, letter, after = "".join(letters[:index]), letters[index], "".join(letters[index + 1 :]) + tail
        erased = random.choice(string.ascii_letters + string.punctuation) + "\b"
        yield from (before + letter + unseen + after for unseen in (*_ZERO_WIDTH, erased))
        yield from (before + other + after for other in lookalikes(letter)[:1])
        pair = letters[index : index + 2]
        if len(set(pair)) == 2 and all(unicodedata.bidirectional(one[0]) == "L" for one in pair):
            yield before + _REORDERED.format(*pair) + after[len(pair[1]) :]


def broken_up(subject: Subject, position: int) -> Sequence[str]:
    """As in "s p a m", "s.p.a.m", "sp.am" and "sp🔹am". A Chinese character is parted from the next."""
    letters, tail = _letters(subject.words[position].text)
    if len(letters) < 2:
        is_ideograph = unicodedata.category(letters[0][0]) == "Lo"
        return [letters[0] + tail + mark for mark in _SEPARATORS + _EMOJI if is_ideograph]
    start, end = "".join(letters[: len(letters) // 2]), "".join(letters[len(letters) // 2 :]) + tail
    throughout = [mark.join(letters) + tail for mark in _SEPARATORS + _EMOJI[0]]
    return throughout + [start + mark + end for mark in _SEPARATORS + _EMOJI]


def leet(subject: Subject, position: int) -> Sequence[str]:
    """As in "5p4m", "$p@m" and "sp4m". A letter must be left, or "too" would be a number."""
    word = subject.words[position].text
    spellings = []
    for table in (_LEET, _SIGNS):
        spots = [index for index, letter in enumerate(word[:_MOST_SPOTS]) if ord(letter) in table]
        spellings += [word.translate(table), *(word[:i] + word[i].translate(table) + word[i + 1 :] for i in spots)]
    return [new for new in spellings if new != word and any(map(str.isalpha, new))]


def stretched(subject: Subject, position: int) -> Sequence[str]:
    """As in "spaaaam" and "spammmm". Doubling alone could spell another word."""
    letters, tail = _letters(subject.words[position].text)
    spots = [*_vowels(letters), len(letters) - 1] if len(letters) > 1 else []
    return ["".join((*letters[:index], letters[index] * 3, *letters[index:], tail)) for index in spots]


def masked_vowels(subject: Subject, position: int) -> Sequence[str]:
    """As in "sp*m": one vowel, or all. The first letter stays, for the reader's sake."""
    letters, tail = _letters(subject.words[position].text)
    vowels = [index for index in _vowels(letters) if index and len(letters) >= _SHORTEST_MASKED]
    choices = [*([index] for index in vowels), vowels] if vowels else []
    return ["".join("*" if i in masked else letter for i, letter in enumerate(letters)) + tail for masked in choices]


def _with_glyphs(word: str) -> list[int]:
    return [index for index, letter in enumerate(word[:LONGEST_WORD]) if similar_glyphs(letter)]


def _letters(word: str) -> tuple[list[str], str]:
    """Each with its accents; and the rest of a very long word, which is left as it is."""
    return _GRAPHEME.findall(word[:LONGEST_WORD]), word[LONGEST_WORD:]


def _vowels(letters: Sequence[str]) -> list[int]:
    return [index for index, letter in enumerate(letters[:_MOST_SPOTS]) if letter[0].lower() in _VOWELS]
