"""Edits to an input, kept as spans of the original so that everything else stays as it was."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

Fields = tuple[str, ...]
"""One input to a classifier: a text, or a text and its pair."""


class Edit(NamedTuple):
    """Replace `fields[field][start:end]` with `new`. Offsets count code points of the original."""

    field: int
    start: int
    end: int
    new: str


def apply_edits(fields: Fields, edits: Iterable[Edit]) -> Fields:
    """The input with `edits`, which must not overlap, applied."""
    ordered = sorted(edits)
    if len(fields) == len(ordered) == 1:  # most candidates
        [text], [(_, start, end, new)] = fields, ordered
        return (text[:start] + new + text[end:],)
    pieces: list[list[str]] = [[] for _ in fields]
    copied = [0] * len(fields)
    for field, start, end, new in ordered:
        pieces[field] += (fields[field][copied[field] : start], new)
        copied[field] = end
    return tuple("".join(done) + text[rest:] for done, text, rest in zip(pieces, fields, copied, strict=True))


def moved_spans(spans: Iterable[tuple[int, int, int]], edits: Iterable[Edit]) -> list[tuple[int, int, int]]:
    """Where each (field, start, end) of the original lies after `edits`. An edited span holds its new text."""
    ordered = sorted(edits)
    growth = [0, *accumulate(len(new) - (end - start) for _, start, end, new in ordered)]

    def moved(field: int, offset: int) -> int:
        return offset + growth[bisect_left(ordered, (field, offset))] - growth[bisect_left(ordered, (field,))]

    return [(field, moved(field, start), moved(field, end)) for field, start, end in spans]


def excerpt(fields: Fields, field: int, start: int, end: int, edits: Sequence[Edit]) -> str:
    """A stretch of one field, with the edits that lie in it."""
    inside = [edit for edit in edits if edit.field == field and start <= edit.start and edit.end <= end]
    shifted = [Edit(0, edit.start - start, edit.end - start, edit.new) for edit in inside]
    return apply_edits((fields[field][start:end],), shifted)[0]
