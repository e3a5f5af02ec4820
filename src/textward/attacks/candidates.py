"""Sources of replacements for one word. They only suggest; the limits decide."""

import string
from collections.abc import Callable, Sequence

from textward.attacks.subject import Subject
from textward.text.lookalikes import lookalikes
from textward.text.word_lists import LONGEST_WORD

Source = Callable[[Subject, int], Sequence[str]]

_TYPING_ERRORS = 16
_SINGLE_LOOKALIKES = 3
_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEARBY_KEYS = {
    key: "".join(row[max(0, column - 1) : column + 2] for row in _KEY_ROWS[max(0, line - 1) : line + 2]).replace(
        key, ""
    )
    for line, keys in enumerate(_KEY_ROWS)
    for column, key in enumerate(keys)
}


def fitting_synonyms(subject: Subject, position: int) -> Sequence[str]:
    return subject.limits.lexicon.fitting(subject.words[position].text, subject.context(position))


def wordnet_synonyms(subject: Subject, position: int) -> Sequence[str]:
    """Under stock limits, those of every sense, uninflected."""
    word, lexicon = subject.words[position].text, subject.limits.lexicon
    return (
        lexicon.wordnet(word) if subject.limits.stock else lexicon.fitting(word, subject.context(position), "wordnet")
    )


def embedding_neighbours(subject: Subject, position: int) -> Sequence[str]:
    """Under stock limits, the 50 nearest that have the word's part of speech."""
    word, context, lexicon = subject.words[position].text, subject.context(position), subject.limits.lexicon
    if not subject.limits.stock:
        return lexicon.fitting(word, context, "neighbours")
    return [new for new in lexicon.neighbours(word) if lexicon.same_part_of_speech(word, new, context)]


def random_bugs(subject: Subject, position: int) -> Sequence[str]:
    """One random swap, substitution, deletion and insertion."""
    word, random = subject.words[position].text, subject.random(position)
    if len(word) < 2:
        return []
    swap, change, drop, add = random.randrange(len(word) - 1), *(random.randrange(len(word)) for _ in range(3))
    return [
        _swapped(word, swap),
        word[:change] + random.choice(string.ascii_letters) + word[change + 1 :],
        word[:drop] + word[drop + 1 :],
        word[:add] + random.choice(string.ascii_letters) + word[add:],
    ]


def typing_errors(subject: Subject, position: int) -> Sequence[str]:
    """A sample of slips, spread evenly over their kinds: a letter dropped, swapped, mistyped or added."""
    word, random = subject.words[position].text, subject.random(position)
    letters = [index for index, letter in enumerate(word[:LONGEST_WORD]) if letter.isalpha()]
    if len(letters) < 2:
        return []

    def slips(index: int) -> list[str]:
        before, letter, after = word[:index], word[index], word[index + 1 :]
        key = random.choice(_NEARBY_KEYS.get(letter.lower(), word[:LONGEST_WORD].lower()))
        key = key.upper()[0] if letter.isupper() else key
        return [before + after, _swapped(word, index), before + key + after, before + letter + key + after]

    random.shuffle(letters)
    found = dict.fromkeys(slip for index in (letters * 2)[:_TYPING_ERRORS] for slip in slips(index) if slip != word)
    return list(found)[:_TYPING_ERRORS]


def lookalike_spellings(subject: Subject, position: int) -> Sequence[str]:
    """The word with a letter disguised, in a few places, and with every letter that can be."""
    word = subject.words[position].text
    disguises = {index: others[0] for index, letter in enumerate(word[:LONGEST_WORD]) if (others := lookalikes(letter))}
    chosen = subject.random(position).sample(list(disguises), min(_SINGLE_LOOKALIKES, len(disguises)))
    whole = "".join(disguises.get(index, letter) for index, letter in enumerate(word[:LONGEST_WORD]))
    return [*(word[:index] + disguises[index] + word[index + 1 :] for index in chosen), whole + word[LONGEST_WORD:]]


def _swapped(word: str, index: int) -> str:
    return word[:index] + word[index + 1 : index + 2] + word[index] + word[index + 2 :]
