"""Published limits that judge a whole candidate text, not one word."""

from collections.abc import Callable, Sequence

from rapidfuzz.distance import Levenshtein

from textward.attacks.requests import Consult, Edits, Steps
from textward.attacks.subject import Subject
from textward.text.edits import Edit, excerpt
from textward.text.words import Word

Constraint = Callable[[Subject, Edits, int, Sequence[Edit]], Steps[dict[Edit, float]]]
"""Given the edits so far and options for one position: those that pass, with how much each is to be preferred."""

_MOST_CHARACTER_EDITS = 30
_WINDOW = 15
_LONGEST_READ = 256
LEAST_COSINE = 0.8776


def character_distance(
    subject: Subject, edits: Edits, position: int, options: Sequence[Edit]
) -> Steps[dict[Edit, float]]:
    """DeepWordBug's limit on the Levenshtein distance from the original."""

    def distance(edit: Edit) -> int:
        return Levenshtein.distance(subject.fields[edit.field][edit.start : edit.end], edit.new)

    left = _MOST_CHARACTER_EDITS - sum(map(distance, edits))
    yield from ()
    return {option: 0.0 for option in options if distance(option) <= left}


def sentence_similarity(
    subject: Subject, edits: Edits, position: int, options: Sequence[Edit]
) -> Steps[dict[Edit, float]]:
    """TextFooler's: the 15 words around the edit stay close to what they were just before. Shorter texts pass."""
    pairs = [pair for option in options if (pair := windows(subject, edits, option))]
    if not pairs:
        return dict.fromkeys(options, 0.0)
    cosines = yield Consult("similarity", pairs)
    return {option: cosine for option, cosine in zip(options, cosines, strict=True) if cosine >= LEAST_COSINE}


def similarity_to_original(
    subject: Subject, edits: Edits, position: int, options: Sequence[Edit], *, least_cosine: float
) -> Steps[dict[Edit, float]]:
    """The whole text stays close to the original. Of one longer than an encoder reads, the part around the edit."""
    around = _around(subject, position, _LONGEST_READ)
    original = _excerpt(subject, around, ())
    cosines = yield Consult("similarity", [(original, _excerpt(subject, around, (*edits, new))) for new in options])
    return {option: cosine for option, cosine in zip(options, cosines, strict=True) if cosine >= least_cosine}


def windows(subject: Subject, edits: Edits, option: Edit) -> tuple[str, str] | None:
    """The 15 words around `option` in the text with `edits`, before and after it. None if the text has fewer."""
    around = _around(subject, subject.position(option), _WINDOW)
    if len(around) < _WINDOW:
        return None
    return _excerpt(subject, around, edits), _excerpt(subject, around, (*edits, option))


def _around(subject: Subject, position: int, size: int) -> list[Word]:
    """So many words of the position's field, slid inward at its ends."""
    middle = subject.words[position]
    words = [word for word in subject.words[max(0, position - size) : position + size] if word.field == middle.field]
    first = max(0, min(words.index(middle) - size // 2, len(words) - size))
    return words[first : first + size]


def _excerpt(subject: Subject, words: Sequence[Word], edits: Edits) -> str:
    return excerpt(subject.fields, words[0].field, words[0].start, words[-1].end, edits)
