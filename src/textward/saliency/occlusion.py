"""What any model says when each word in turn is replaced by the unknown token."""

from collections.abc import Callable, Iterator, Sequence

from textward.models.scores import Scores
from textward.text.edits import Edit, Fields, apply_edits

Span = tuple[int, int, int]
"""A word's field, start and end."""

_CHARACTERS_AT_ONCE = 2_000_000


def occluded(
    score: Callable[[Sequence[Fields]], Scores], unknown: str, inputs: Sequence[Fields], spans: Sequence[Sequence[Span]]
) -> Iterator[Scores]:
    """For each input, a row for the input as it is and then one for each of its spans."""
    texts: list[Fields] = []
    counts: list[int] = []
    characters = 0
    for number, (fields, own) in enumerate(zip(inputs, spans, strict=True), 1):
        texts += [fields, *(apply_edits(fields, [Edit(*span, unknown)]) for span in own)]
        counts.append(len(own) + 1)
        characters += counts[-1] * sum(map(len, fields))
        if characters >= _CHARACTERS_AT_ONCE or number == len(inputs):
            scores, start = score(texts), 0
            for count in counts:
                yield scores[start : start + count]
                start += count
            texts, counts, characters = [], [], 0
