"""Making a success smaller."""

from collections.abc import Sequence

import numpy as np

from textward.attacks.options import Options
from textward.attacks.requests import Edits, Propose, Score, Scored, Search, Steps
from textward.attacks.searches.champions import Champions
from textward.attacks.searches.moves import each_left_out
from textward.attacks.searches.trading import trade
from textward.attacks.subject import Subject

_MOST_PROPOSALS = 3
_FIRST_GROUPS = 8


def shrink(subject: Subject, positions: Sequence[int], options: Options, edits: Edits, trades: int) -> Search:
    """Proposes a success with fewer edits: those that aren't needed go, or else better ones make up for one less."""
    groups = min(_FIRST_GROUPS, max(2, subject.budget // 4))
    while groups < len(edits) / 2:
        yield from _drop(edits, groups)
        groups *= 4
    yield from _drop(edits, len(edits))
    if trades:
        champions = Champions(subject, options)
        champions.hopes = dict.fromkeys(positions, -np.inf) | dict.fromkeys(map(subject.position, edits), np.inf)
        best = max(each_left_out(edits), key=lambda shorter: subject.tried.get(shorter, -np.inf))
        if best in subject.tried:
            yield from trade(subject, positions, champions, best, len(edits) - 1, trades)
    return "exhausted"


def _drop(edits: Edits, groups: int) -> Steps[None]:
    """Leaves out each group of edits, and then together those that weren't missed."""

    def without(gone: Sequence[int]) -> Edits:
        dropped = set(gone)
        return tuple(edit for index, edit in enumerate(edits) if index * groups // len(edits) not in dropped)

    scored: Scored = yield Score([without([group]) for group in range(groups)])
    spare = [group for group in np.argsort(-scored.values, kind="stable").tolist() if scored.promising[group]]
    if np.isfinite(scored.values).all():  # or the queries have run out
        bolder = [without(spare[:count]) for count in range(min(len(spare), groups - 1), 1, -1)]
        together: Scored = yield Score(bolder)
        for index in np.flatnonzero(together.promising)[:_MOST_PROPOSALS]:
            yield Propose(bolder[index])
    for group in spare[:_MOST_PROPOSALS]:
        yield Propose(without([group]))
