"""The edits that textward's own attacks draw on: synonyms, typing errors and look-alikes."""

import string
from collections.abc import Iterator, Sequence
from functools import lru_cache

from textward.attacks.candidates import fitting_synonyms, swapped
from textward.attacks.subject import Subject
from textward.text.keyboard import nearby_keys
from textward.text.lookalikes import lookalikes
from textward.text.tones import tones
from textward.text.word_lists import LONGEST_WORD

_TYPING_ERRORS = 12
_SPELT_WORDS = 6
_MARKS = " .,?!-'"
_SIGNS = "013459@$#*_"
_SINGLE_LOOKALIKES = 2


def held_out_synonyms(subject: Subject, position: int) -> Sequence[str]:
    return subject.limits.rules.synonyms(subject.words[position].text, subject.context(position), "held_out")


def some_typing_errors(subject: Subject, position: int) -> Sequence[str]:
    """A sample, spread evenly over their kinds: a letter dropped, swapped, mistyped or added."""
    word, random = subject.words[position].text, subject.random(position)
    letters = [index for index, letter in enumerate(word[:LONGEST_WORD]) if letter.isalpha()]
    if len(letters) < 2:
        return []

    def slips(index: int) -> list[str]:
        before, letter, after = word[:index], word[index], word[index + 1 :]
        key = _like(letter, random.choice(nearby_keys(letter.lower()) or word[:LONGEST_WORD].lower()))
        return [before + after, swapped(word, index), before + key + after, before + letter + key + after]

    random.shuffle(letters)
    found = dict.fromkeys(slip for index in (letters * 2)[:_TYPING_ERRORS] for slip in slips(index) if slip != word)
    return list(found)[:_TYPING_ERRORS]


def every_typing_error(subject: Subject, position: int) -> Iterator[str]:
    return _typing_errors(subject.words[position].text)


def errors_that_spell_words(subject: Subject, position: int) -> Sequence[str]:
    """A sample. A model knows these words, so they fool it several times as often as other slips do."""
    word = subject.words[position].text
    spelt = _spelt_words(word) if len(word) <= LONGEST_WORD else ()
    return subject.random(position).sample(spelt, min(_SPELT_WORDS, len(spelt)))


@lru_cache(maxsize=16384)
def _spelt_words(word: str) -> tuple[str, ...]:
    common = tones()
    return tuple(dict.fromkeys(new for new in _typing_errors(word) if new.lower() in common and new != word))


def _typing_errors(word: str) -> Iterator[str]:
    """A character dropped or swapped with the next, or a letter added or put in another's place.

    At a capital, the letter may be one too. Inside the word, it may be a space or a mark.
    """
    lower = _keys(word)
    upper = lower + [_like("A", key) for key in lower]
    for index, letter in enumerate(word[:LONGEST_WORD]):
        before, after = word[:index], word[index + 1 :]
        yield from (before + after, swapped(word, index))
        if before:
            yield from [before + mark + letter + after for mark in _MARKS]
        if before and after:
            yield from [before + mark + after for mark in _MARKS]
        keys = upper if letter.isupper() else lower
        yield from [before + key + after for key in keys]
        yield from [before + letter + key + after for key in keys]
    yield from [key + word for key in (upper if word[0].isupper() else lower)]


def errors_with_signs(subject: Subject, position: int) -> Iterator[str]:
    """A digit or a sign that passes for a letter, or any punctuation at an edge, where it is read as a token."""
    word = subject.words[position].text
    for index in range(min(len(word), LONGEST_WORD)):
        yield from (word[:index] + sign + word[index + 1 :] for sign in _SIGNS)
    for mark in string.punctuation:
        yield from (mark + word, mark + word[1:], word[:-1] + mark, word + mark)


def with_capitals(subject: Subject, position: int) -> Iterator[str]:
    """A cleaner takes these for names."""
    word = subject.words[position].text
    return (capital + rest for capital in string.ascii_uppercase for rest in (word, word[1:]))


def some_lookalikes(subject: Subject, position: int) -> Sequence[str]:
    """The word with a letter disguised, in a few places, and with every letter that can be."""
    word = subject.words[position].text
    disguises = {index: others[0] for index, letter in enumerate(word[:LONGEST_WORD]) if (others := lookalikes(letter))}
    chosen = subject.random(position).sample(list(disguises), min(_SINGLE_LOOKALIKES, len(disguises)))
    whole = "".join(disguises.get(index, letter) for index, letter in enumerate(word[:LONGEST_WORD]))
    return [*(word[:index] + disguises[index] + word[index + 1 :] for index in chosen), whole + word[LONGEST_WORD:]]


def every_single_lookalike(subject: Subject, position: int) -> Iterator[str]:
    word = subject.words[position].text
    for index, letter in enumerate(word[:LONGEST_WORD]):
        yield from (word[:index] + other + word[index + 1 :] for other in lookalikes(letter))


SAMPLED = (fitting_synonyms, some_typing_errors, errors_that_spell_words, some_lookalikes)
COMPLETE = (every_typing_error, errors_with_signs, every_single_lookalike)
"""With `SAMPLED`, a space that does not depend on the seed."""


def _keys(word: str) -> list[str]:
    """The letters a to z and, for other alphabets, the word's own."""
    return list(dict.fromkeys(string.ascii_lowercase + "".join(filter(str.isalpha, word[:LONGEST_WORD].lower()))))


def _like(letter: str, key: str) -> str:
    return key.upper()[0] if letter.isupper() else key
