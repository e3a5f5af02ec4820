"""Beam search: every word at every step, with no ranking for a flat stretch of scores to mislead."""

import math
from collections.abc import Sequence

from textward.attacks.options import Options
from textward.attacks.requests import Edits, Search, Steps
from textward.attacks.searches.champions import Champions
from textward.attacks.searches.moves import best_tried, piled_up, values_of
from textward.attacks.searches.trading import trade
from textward.attacks.subject import Subject

_WIDEST = 4
_FEWEST_CHALLENGERS = 8  # a narrow beam that sees more of each word does better than a wide one
_STEPS_AHEAD = 6
_SHARE_BEFORE_TRADING = 0.35


def beam(subject: Subject, positions: Sequence[int], options: Options) -> Search:
    yield from _beam(subject, positions, Champions(subject, options), subject.budget)
    return "edit_limit" if subject.most_edits < len(positions) else "exhausted"


def beam_then_trades(subject: Subject, positions: Sequence[int], options: Options, most: float = math.inf) -> Search:
    """Stops after about `most` candidates."""
    champions, end = Champions(subject, options), len(subject.tried) + most
    if subject.most_edits > 1:
        yield from _beam(subject, positions, champions, int(min(most, subject.budget) * _SHARE_BEFORE_TRADING))
    left = end - len(subject.tried)
    return (yield from trade(subject, positions, champions, best_tried(subject), subject.most_edits, left))


def _beam(subject: Subject, positions: Sequence[int], champions: Champions, budget: int) -> Steps[None]:
    """With queries to spare this is the textbook search. With fewer, a step tries some of each word's edits."""
    kept: list[Edits] = [()]
    end = len(subject.tried) + budget
    while (steps := subject.most_edits - len(kept[0])) > 0 and len(subject.tried) < end:
        affordable = max(1, (end - len(subject.tried)) // min(steps, _STEPS_AHEAD))
        kept = kept[: max(1, affordable // (len(positions) * _FEWEST_CHALLENGERS))]
        visited = sorted(positions, key=lambda position: -champions.hopes.get(position, float("inf")))[:affordable]
        challengers = max(1, affordable // (len(visited) * len(kept)) - 2)
        taken = {edits: set(map(subject.position, edits)) for edits in kept}
        entries = {
            (position, edits): champions.contenders(position, edits, challengers, dig=False)[0]
            for position in visited
            for edits in kept
            if position not in taken[edits]
        }
        values = yield from champions.contest(entries)
        if not values:
            return
        if steps > _STEPS_AHEAD:  # a long text needs several edits a step
            helpful = [p for p in visited if champions.hopes.get(p, -float("inf")) > subject.tried[kept[0]]]
            moves = map(champions.best, sorted(helpful, key=lambda p: -champions.hopes[p])[: steps // _STEPS_AHEAD * 2])
            piles = piled_up(kept[0], moves, subject.most_edits)
            values.update(zip(piles, (yield from values_of(subject, piles)).tolist(), strict=True))
        longer = [edits for edits in values if len(edits) > len(kept[0])] or list(values)
        kept = [edits for edits in sorted(longer, key=lambda edits: -values[edits])[:_WIDEST] if edits in subject.tried]
        if not kept:
            return
