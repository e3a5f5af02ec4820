"""The sentences and the part of a text that the model reads."""

from collections.abc import Iterator

import regex

from textward.attacks.requests import Edits
from textward.attacks.subject import Subject
from textward.text.edits import apply_edits
from textward.text.word_lists import LONGEST_WORD

_END = regex.compile(r"(?<!\b(?:mrs?|ms|dr|st|vs|jr|\p{L}) ?)\.\W*\s|[!?]\W*\s|[。！？\n<>]", regex.IGNORECASE)
_LONGEST_GAP = 16  # characters between two words of a sentence
_MOST_CHARACTERS = 8192  # more than a sentence encoder reads


def sentences(subject: Subject) -> Iterator[list[int]]:
    """The positions of each sentence's words, as far as the model reads. Markup and endless words part them too."""
    current: list[int] = []
    for position in subject.seen:
        word = subject.words[position]
        if len(word.text) > LONGEST_WORD:
            continue
        if current:
            last = subject.words[current[-1]]
            parted = position > current[-1] + 1 or last.field != word.field or word.start - last.end > _LONGEST_GAP
            if parted or _END.search(last.text[-5:] + between(subject, current[-1], position), len(last.text[-5:])):
                yield current
                current = []
        current.append(position)
    if current:
        yield current


def between(subject: Subject, first: int, second: int) -> str:
    """What stands between two words of one field."""
    left, right = subject.words[first], subject.words[second]
    return subject.fields[left.field][left.end : right.start]


def spanned(subject: Subject, first: int, last: int) -> str:
    """From one word to another of the same field, with both."""
    left, right = subject.words[first], subject.words[last]
    return subject.fields[left.field][left.start : right.end]


def read_text(subject: Subject, edits: Edits) -> str:
    """The edited input as one text for the sentence encoder."""
    return " ".join(text[:_MOST_CHARACTERS] for text in apply_edits(subject.fields, edits))


def in_case_of(old: str, new: str) -> str:
    """With the capitals of the word that it replaces."""
    if old.isupper() and len(old) > 1:
        return new.upper()
    return new[:1].upper() + new[1:] if old[:1].isupper() else new
