"""The edits that turn one text into another, for adversarial texts that come without them."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from textward.text.edits import Edit, Fields
from textward.text.words import split_words

_MOST_ALIGNED = 20_000  # pieces of a text; aligning takes quadratic time, so a longer stretch becomes one edit


def edits_between(original: Fields, changed: Fields) -> list[Edit]:
    """One for each changed word, as far as words can be paired up. Applied to `original`, they give `changed`."""
    return [
        Edit(field, *change)
        for field, (old, new) in enumerate(zip(original, changed, strict=True))
        if old != new
        for change in _changes(old, new)
    ]


def _changes(old: str, new: str) -> Iterator[tuple[int, int, str]]:
    old_cuts, new_cuts = _cuts(old), _cuts(new)
    numbers: dict[str, int] = {}
    before, after = (
        [numbers.setdefault(text[start:end], len(numbers)) for start, end in pairwise(cuts)]
        for text, cuts in ((old, old_cuts), (new, new_cuts))
    )
    if max(len(before), len(after)) > _MOST_ALIGNED:
        head = Prefix.similarity(before, after)
        tail = Postfix.similarity(before[head:], after[head:])
        yield old_cuts[head], old_cuts[-1 - tail], new[new_cuts[head] : new_cuts[-1 - tail]]
        return
    for same, group in groupby(Levenshtein.opcodes(before, after), key=lambda step: step.tag == "equal"):
        if not same:
            steps = list(group)
            replacement = new[new_cuts[steps[0].dest_start] : new_cuts[steps[-1].dest_end]]
            yield old_cuts[steps[0].src_start], old_cuts[steps[-1].src_end], replacement


def _cuts(text: str) -> list[int]:
    """Between the words and what separates them."""
    return sorted({0, len(text), *(edge for word in split_words((text,)) for edge in (word.start, word.end))})
