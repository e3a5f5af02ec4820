"""Sources of replacements for one word that several recipes share. They only suggest; the limits decide."""

import string
from collections.abc import Sequence

from textward.attacks.subject import Subject


def fitting_synonyms(subject: Subject, position: int) -> Sequence[str]:
    return subject.limits.rules.synonyms(subject.words[position].text, subject.context(position))


def wordnet_synonyms(subject: Subject, position: int) -> Sequence[str]:
    """Under published limits, those of every sense, uninflected."""
    word, limits = subject.words[position].text, subject.limits
    if limits.published:
        return limits.lexicon.wordnet(word)
    return limits.rules.synonyms(word, subject.context(position), "wordnet")


def embedding_neighbours(subject: Subject, position: int) -> Sequence[str]:
    """Under published limits, the 50 nearest that have the word's part of speech."""
    word, context, lexicon = subject.words[position].text, subject.context(position), subject.limits.lexicon
    if not subject.limits.published:
        return subject.limits.rules.synonyms(word, context, "neighbours")
    return [new for new in lexicon.neighbours(word) if lexicon.same_part_of_speech(word, new, context)]


def random_bugs(subject: Subject, position: int) -> Sequence[str]:
    """One random swap, substitution, deletion and insertion."""
    word, random = subject.words[position].text, subject.random(position)
    if len(word) < 2:
        return []
    swap, change, drop, add = random.randrange(len(word) - 1), *(random.randrange(len(word)) for _ in range(3))
    return [
        swapped(word, swap),
        word[:change] + random.choice(string.ascii_letters) + word[change + 1 :],
        word[:drop] + word[drop + 1 :],
        word[:add] + random.choice(string.ascii_letters) + word[add:],
    ]


def swapped(word: str, index: int) -> str:
    """With the character at `index` and the next one exchanged."""
    return word[:index] + word[index + 1 : index + 2] + word[index] + word[index + 2 :]
