"""The misspellings of TextBugger, Pruthi et al. and Charmer."""

import string
from collections.abc import Iterator, Sequence
from random import Random

from textward.attacks.candidates import swapped
from textward.attacks.subject import Subject
from textward.text.keyboard import nearby_keys
from textward.text.lookalikes import lookalikes
from textward.text.word_lists import LONGEST_WORD

_SHORTEST_FOR_TYPOS = 4


def textbugger_bugs(subject: Subject, position: int) -> Iterator[str]:
    """A random inner space, deletion and swap; and for each character a look-alike or, failing that, a nearby key."""
    word, random = subject.words[position].text, subject.random(position)
    if len(word) > 2:
        space, drop = (random.randrange(1, len(word) - 1) for _ in range(2))
        yield from (f"{word[:space]} {word[space:]}", word[:drop] + word[drop + 1 :])
    if len(word) > 3:
        yield swapped(word, random.randrange(1, len(word) - 2))
    for index, letter in enumerate(word[:LONGEST_WORD]):
        if others := lookalikes(letter)[:1] or _keys_around(letter):
            yield word[:index] + random.choice(others) + word[index + 1 :]


def inner_typos(subject: Subject, position: int) -> Iterator[str]:
    """Every swap, deletion and nearby key, and a random letter in each gap. The first and last character stay."""
    word, random = subject.words[position].text, subject.random(position)
    if len(word) < _SHORTEST_FOR_TYPOS:
        return
    last = min(len(word) - 1, LONGEST_WORD)
    yield from (swapped(word, index) for index in range(1, last - 1))
    yield from (word[:index] + word[index + 1 :] for index in range(1, last))
    yield from (word[:index] + _any_letter(word, random) + word[index:] for index in range(1, last + 1))
    yield from (word[:index] + key + word[index + 1 :] for index in range(1, last) for key in _keys_around(word[index]))


def spaces_in_slots(subject: Subject, position: int) -> Sequence[str]:
    """Charmer's probes. A lone character has no typing errors, so only published limits let it change."""
    word = subject.words[position].text
    return [probed(word, slot) for slot in slots(word)] if len(word) > 1 or subject.limits.published else []


def slots(word: str) -> range:
    """The even ones are the gaps around its characters, and the odd ones the characters."""
    return range(2 * min(len(word), LONGEST_WORD) + 1)


def written(word: str, slot: int, symbol: str) -> str:
    """An insertion, a substitution or, if `symbol` is empty, a deletion."""
    return word[: slot // 2] + symbol + word[(slot + 1) // 2 :]


def probed(word: str, slot: int) -> str:
    """With a space in the slot, or without the one that is there."""
    return written(word, slot, "" if slot % 2 and word[slot // 2] == " " else " ")


def _keys_around(letter: str) -> str:
    keys = nearby_keys(letter.lower())
    return keys.upper() if letter.isupper() else keys


def _any_letter(word: str, random: Random) -> str:
    """Of a to z or, in another alphabet, of the word's own."""
    return random.choice(string.ascii_lowercase if word[0].isascii() else word)
