"""Published limits that judge a whole candidate text, not one word."""

from collections.abc import Callable, Sequence

from rapidfuzz.distance import Levenshtein

from textward.attacks.requests import Consult, Edits, Steps
from textward.attacks.subject import Subject
from textward.text.edits import Edit, apply_edits

Constraint = Callable[[Subject, Edits, int, Sequence[Edit]], Steps[dict[Edit, float]]]
"""Given the edits so far and options for one position: those that pass, with how much each is to be preferred."""

_MOST_CHARACTER_EDITS = 30
_WINDOW = 15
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


def windows(subject: Subject, edits: Edits, option: Edit) -> tuple[str, str] | None:
    """The 15 words around `option` in the text with `edits`, before and after it. None if the text has fewer."""
    position, field = subject.position(option), option.field
    words = [word for word in subject.words[max(0, position - _WINDOW) : position + _WINDOW] if word.field == field]
    if len(words) < _WINDOW:
        return None
    first = min(max(0, words.index(subject.words[position]) - _WINDOW // 2), len(words) - _WINDOW)
    start, end = words[first].start, words[first + _WINDOW - 1].end

    def window(edits: Edits) -> str:
        inside = [edit for edit in edits if edit.field == field and start <= edit.start < end]
        shifted = [Edit(0, edit.start - start, edit.end - start, edit.new) for edit in inside]
        return apply_edits((subject.fields[field][start:end],), shifted)[0]

    return window(edits), window((*edits, option))
