"""Steps that the cascade's searches share. They know what has been tried, and never pay for it twice."""

from collections.abc import Iterable, Sequence

import numpy as np

from textward.attacks.proposals import propose_promising
from textward.attacks.requests import Edits, Score, Scored, Steps
from textward.attacks.subject import Subject
from textward.models.scores import Floats
from textward.text.edits import Edit


def values_of(subject: Subject, candidates: Sequence[Edits]) -> Steps[Floats]:
    """Scores the untried among candidates whose edits are sorted, and proposes any that seem to succeed."""
    if new := [edits for edits in dict.fromkeys(candidates) if edits not in subject.tried]:
        scored: Scored = yield Score(new)
        yield from propose_promising(new, scored, preference=[-len(edits) for edits in new])
    return np.array([subject.tried.get(edits, -np.inf) for edits in candidates])


def with_edit(edits: Edits, new: Edit) -> Edits:
    """Sorted, with `new` in place of any edit of the same word."""
    return tuple(sorted((*(edit for edit in edits if edit[1] != new[1] or edit[0] != new[0]), new)))


def each_left_out(edits: Edits) -> list[Edits]:
    return [edits[:index] + edits[index + 1 :] for index in range(len(edits))]


def piled_up(edits: Edits, moves: Iterable[Edit], most: int) -> list[Edits]:
    """`edits` with the first move, then with the first two, and so on. Only a word's first move counts."""
    piles, moved = [edits], set()
    for move in moves:
        if move[:2] not in moved and len(pile := with_edit(piles[-1], move)) <= most:
            piles.append(pile)
            moved.add(move[:2])
    return piles[1:]


def best_tried(subject: Subject) -> Edits:
    return max(subject.tried, key=subject.tried.__getitem__)
