"""Making a success smaller."""

from collections.abc import Sequence

import numpy as np

from textward.attacks.options import Options
from textward.attacks.requests import Edits, Propose, Score, Scored, Search
from textward.attacks.searches.champions import Champions
from textward.attacks.searches.moves import each_left_out
from textward.attacks.searches.trading import trade
from textward.attacks.subject import Subject

_MOST_PROPOSALS = 3


def shrink(subject: Subject, positions: Sequence[int], options: Options, edits: Edits, trades: int) -> Search:
    """Proposes a success with fewer edits: those that aren't needed go, or else better ones make up for one less."""
    shorter = each_left_out(edits)
    scored: Scored = yield Score(shorter)
    order = np.argsort(-scored.values, kind="stable").tolist()
    spare = [index for index in order if scored.promising[index]]
    # Each of these can go on its own, so many can probably go together.
    bolder = [
        tuple(edit for index, edit in enumerate(edits) if index not in gone)
        for count in range(min(len(spare), len(edits) - 1), 1, -1)
        if (gone := set(spare[:count]))
    ]
    together: Scored = yield Score(bolder)
    hopeful = [bolder[index] for index in np.flatnonzero(together.promising)][:_MOST_PROPOSALS]
    for smaller in hopeful + [shorter[index] for index in spare[:_MOST_PROPOSALS]]:
        yield Propose(smaller)
    if trades and shorter[order[0]] in subject.tried:
        champions = Champions(subject, options)
        champions.hopes = dict.fromkeys(positions, -np.inf)
        champions.hopes |= dict.fromkeys(map(subject.position, edits), np.inf)
        yield from trade(subject, positions, champions, shorter[order[0]], len(edits) - 1, trades)
    return "exhausted"
