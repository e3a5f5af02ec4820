"""Local search at the cap: trading one edit for another, of the same word or of any other."""

from collections.abc import Sequence

import numpy as np

from textward.attacks.requests import Edits, Search
from textward.attacks.searches.champions import Champions
from textward.attacks.searches.moves import each_left_out, piled_up, values_of
from textward.attacks.subject import Subject

_CHALLENGERS = 16  # for the most hopeful word; the n-th gets an n-th as many
_MOST_WORDS = 32
_MOST_DROPS = 16


def trade(
    subject: Subject, positions: Sequence[int], champions: Champions, best: Edits, size: int, budget: float = np.inf
) -> Search:
    """Goes on until no single trade is left untried, or about `budget` candidates have been."""
    end, idle, spent = len(subject.tried) + budget, 0, set[tuple[int, Edits]]()
    while len(subject.tried) < end:
        bases = [best]
        if len(best) >= size:
            shorter = each_left_out(best)
            bases = [shorter[index] for index in np.argsort(-(yield from values_of(subject, shorter)), kind="stable")]
        edited = set(map(subject.position, best))
        hopeful = sorted(positions, key=lambda p: -champions.hopes.get(p, np.inf))
        turn = (idle // 2 * (idle % 2)) % min(len(bases), _MOST_DROPS)  # every other round gives up the weakest edit
        for base in bases[turn:] + bases[:turn]:
            slots = ((position, best if position in edited else base) for position in hopeful)
            if open_slots := [slot for slot in slots if slot not in spent][:_MOST_WORDS]:
                break
        else:
            return "tried_all" if size == 1 else "edit_limit"
        entries = {}
        for rank, (position, context) in enumerate(open_slots, 1):
            wanted = max(1, round(_CHALLENGERS * (1 + idle / 4) / rank))
            entries[position, context], more = champions.contenders(position, context, wanted, dig=True)
            if not more:
                spent.add((position, context))
        values = yield from champions.contest(entries)
        better = sorted(
            (p for p, _ in open_slots if champions.hopes.get(p, -np.inf) > subject.tried[best]),
            key=lambda p: -champions.hopes[p],
        )
        if not better:
            idle += 1
            continue
        leader = max(values, key=values.__getitem__)
        piles = [leader, *piled_up(leader, map(champions.best, better[1:]), size)]
        best, idle = piles[int((yield from values_of(subject, piles)).argmax())], 0
    return "edit_limit"
