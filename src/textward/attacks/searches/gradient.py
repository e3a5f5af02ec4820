"""Greedy search that tries only the few edits that the model's gradient favours."""

from collections.abc import Collection, Mapping, Sequence
from itertools import islice

import numpy as np

from textward.attacks.options import Options
from textward.attacks.requests import Edits, Gradient, Search, Steps
from textward.attacks.searches.moves import each_left_out, piled_up, values_of, with_edit
from textward.attacks.subject import Subject
from textward.models.scores import Floats
from textward.models.slopes import Slopes
from textward.text.edits import Edit

_NEW_WORDS = 8
_FOR_ONE_WORD = 3  # the estimates are rough, so a shortlist spreads its bets
_SAME_WORDS = 16
_FRONT = 4
_PATIENCE = 4
_MOST_WORDS = 512

_Estimates = Mapping[int, tuple[Sequence[Edit], Floats]]


def by_gradient(subject: Subject, positions: Sequence[int], options: Options) -> Search:
    """Keeps the best of each shortlist, or several together. At the cap it trades its weakest edit.

    Where that brings nothing, it starts again from the best set of other words that it has met.
    """
    usable = [position for position in positions[:_MOST_WORDS] if options(position)]
    start: Edits = ()
    record, idle, known = subject.score, 0, {start: subject.score}
    given_up: set[frozenset[int]] = set()
    while usable:
        edited = frozenset(map(subject.position, start))
        dig = edited if idle or len(start) >= subject.most_edits else ()
        estimates = yield from _estimates(start, usable, options, dig)
        values = yield from _step(subject, start, estimates, dig, breadth=2 if idle else 1)
        known |= values
        leader = max(values, key=values.__getitem__, default=start)
        record, idle = (known[leader], 0) if known[leader] > record else (record, idle + 1)
        if known[leader] <= known[start]:
            if dig or not start:
                given_up.add(edited)
            left = [edits for edits in known if frozenset(map(subject.position, edits)) not in given_up]
            leader = max(left, key=known.__getitem__, default=())
        if idle > _PATIENCE or not leader:
            break
        start = leader
    return "edit_limit" if len(start) >= subject.most_edits else "exhausted"


def _estimates(start: Edits, positions: Sequence[int], options: Options, dig: Collection[int]) -> Steps[_Estimates]:
    """Near a word that is already misspelt, the gradient can pick the worst of all its misspellings."""
    offered = {
        position: list(options.every(position)) if position in dig else options(position) for position in positions
    }
    slopes: Slopes = yield Gradient(
        start, {position: [edit.new for edit in offered[position]] for position in positions}
    )
    return {position: (offered[position], gains) for position, gains in zip(positions, slopes.gains, strict=True)}


def _step(
    subject: Subject, start: Edits, estimates: _Estimates, dig: Collection[int], breadth: int
) -> Steps[dict[Edits, float]]:
    """Tries a shortlist for unedited words and one for the words in `dig`, and then the helpful edits together."""
    base, edited = start, set(map(subject.position, start))
    if len(start) >= subject.most_edits:
        shorter = each_left_out(start)
        base = shorter[int((yield from values_of(subject, shorter)).argmax())]
    unedited = {position: pair for position, pair in estimates.items() if position not in edited}
    moves = [
        (base, move) for move in _shortlist(subject, base, unedited, breadth * _NEW_WORDS, breadth * _FOR_ONE_WORD)
    ]
    dug = {position: estimates[position] for position in sorted(dig)}
    moves += [(start, move) for move in _shortlist(subject, start, dug, _SAME_WORDS, _SAME_WORDS)]
    candidates = [with_edit(context, move) for context, move in moves]
    values = yield from _values(subject, candidates)
    gains = [
        (value - subject.tried.get(context, np.inf), move) for value, (context, move) in zip(values, moves, strict=True)
    ]
    piles = piled_up(base, (move for gain, move in sorted(gains, reverse=True) if gain > 0), subject.most_edits)
    return dict(zip(candidates + piles, values + (yield from _values(subject, piles)), strict=True))


def _values(subject: Subject, candidates: Sequence[Edits]) -> Steps[list[float]]:
    """The front of the list goes first, as a flip there spares the rest."""
    yield from values_of(subject, candidates[:_FRONT])
    values: list[float] = (yield from values_of(subject, candidates)).tolist()
    return values


def _shortlist(subject: Subject, base: Edits, estimates: _Estimates, length: int, for_one_word: int) -> list[Edit]:
    """The untried edits with the highest estimates."""
    hopefuls: list[tuple[float, Edit]] = []
    for edits, gains in sorted(estimates.values(), key=lambda pair: -pair[1].max())[: 2 * length]:
        ranked = ((-gains[index], edits[index]) for index in np.argsort(-gains, kind="stable"))
        hopefuls += islice((pair for pair in ranked if with_edit(base, pair[1]) not in subject.tried), for_one_word)
    return [edit for _, edit in sorted(hopefuls)[:length]]
