"""Sources of replacements for one word that several recipes share. They only suggest; the limits decide."""

import string
from collections.abc import Sequence

from textward.attacks.subject import Subject
from textward.text.grammar import CLASS_OF_TAG, tag
from textward.text.neighbours import LOWEST_COSINE, MOST_NEIGHBOURS

CLOSE_COSINE = 0.75
"""The genetic attacks' squared distance of 0.5, for unit vectors."""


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


def nearest_neighbours(
    subject: Subject,
    position: int,
    *,
    most: int = MOST_NEIGHBOURS,
    least_cosine: float = LOWEST_COSINE,
    same_class: bool = False,
) -> Sequence[str]:
    """Outside published limits, fitting the word's place stands in for the checks of cosine and class."""
    if not subject.limits.published:
        return embedding_neighbours(subject, position)[:most]
    nearest = subject.limits.lexicon.neighbours(subject.words[position].text, least_cosine)[:most]
    return _of_its_class(subject, position, nearest) if same_class else nearest


def same_class_synonyms(subject: Subject, position: int) -> Sequence[str]:
    """Those that fit and, under published limits, WordNet's others of the word's part of speech."""
    others = _of_its_class(subject, position, wordnet_synonyms(subject, position)) if subject.limits.published else ()
    return [*fitting_synonyms(subject, position), *others]


def _of_its_class(subject: Subject, position: int, news: Sequence[str]) -> Sequence[str]:
    """Unlike in TextFooler's check, a noun may not stand for a verb. Unknown words pass."""
    context = subject.context(position)
    own = tag(subject.words[position].text, context)
    return [new for new in news if not own or CLASS_OF_TAG[tag(new, context) or own] == CLASS_OF_TAG[own]]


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
