"""Edits to one text, and several rounds of them as one."""

from collections.abc import Sequence

from textward.text.edits import Edit, apply_edits

Span = tuple[int, int, str]
"""Replace `text[start:end]` with the string."""


def applied(text: str, spans: Sequence[Span]) -> str:
    return apply_edits((text,), [Edit(0, *span) for span in spans])[0]


def composed(first: Sequence[Span], second: Sequence[Span], result: str) -> list[Span]:
    """The edits that do `first` and then `second`, which leave `result`. Those that touch become one."""
    changes = []  # each as its place in the text between the rounds, and how much longer each round made it
    growth = 0
    for start, end, new in first:
        changes.append((start + growth, start + growth + len(new), len(new) - (end - start), 0))
        growth += changes[-1][2]
    changes += [(start, end, 0, len(new) - (end - start)) for start, end, new in second]

    groups: list[tuple[int, int, int, int]] = []
    for start, end, early, late in sorted(changes):
        if groups and start <= groups[-1][1]:
            last = groups.pop()
            start, end, early, late = last[0], max(end, last[1]), early + last[2], late + last[3]
        groups.append((start, end, early, late))

    spans, before, after = [], 0, 0
    for start, end, early, late in groups:
        spans.append((start - before, end - before - early, result[start + after : end + after + late]))
        before, after = before + early, after + late
    return spans
