"""Keeping a costly search within its budget."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from textward.attacks.options import Options
from textward.attacks.proposals import propose_promising
from textward.attacks.rankings import by_masking, ranked
from textward.attacks.requests import Edits, Score, Scored, Steps
from textward.attacks.subject import Subject

Cost = Callable[[int], int]
"""The candidates that a step spends on the word at a position."""

_LARGEST_REQUEST = 4096
_PLANNED_SHARE = 0.8  # the rest is for ranking, and for each shortlist's last word


def try_all(subject: Subject, candidates: Iterable[Edits], batch: int = _LARGEST_REQUEST) -> Steps[dict[Edits, float]]:
    """Scores each distinct candidate and proposes the promising. They are built only as far as the budget reaches."""
    values: dict[Edits, float] = {}
    unasked = (edits for edits in candidates if edits not in values)
    while asked := list(dict.fromkeys(islice(unasked, min(batch, subject.budget + 1)))):
        scored: Scored = yield Score(asked)
        yield from propose_promising(asked, scored)
        values.update(zip(asked, scored.values.tolist(), strict=True))
    return values


def step_allowance(subject: Subject, steps: int) -> int:
    """What each of so many steps may cost. Under published limits a step is whole, even if it takes everything."""
    return subject.budget if subject.limits.published else int(_PLANNED_SHARE * subject.budget) // max(1, steps)


def shortlist(positions: Iterable[int], cost: Cost, allowance: int) -> list[int]:
    """The first of the positions that have candidates, up to the one that oversteps the allowance."""
    chosen = []
    for position in filter(cost, positions):
        chosen.append(position)
        if (allowance := allowance - cost(position)) < 0:
            break
    return chosen


def ranked_if_costly(
    subject: Subject, positions: Sequence[int], options: Options, cost: Cost, allowance: int
) -> Steps[list[int]]:
    """The positions; most important first if a step can't afford them all, so that a shortlist holds the best."""
    if sum(map(cost, shortlist(positions, cost, allowance))) <= allowance:
        return list(positions)
    if subject.limits.published:  # the papers don't rank, and no part of the text is to be favoured
        return subject.random("order").sample(positions, len(positions))
    return (yield from ranked(subject, positions, options, by_masking))
