"""Greedy search that tries only the few edits that the model's gradient favours."""

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np

from textward.attacks.options import Options
from textward.attacks.requests import Edits, Gradient, Search
from textward.attacks.searches.moves import each_left_out, piled_up, values_of, with_edit
from textward.attacks.subject import Subject
from textward.models.scores import Floats
from textward.text.edits import Edit

_NEW_WORDS = 8
_FOR_ONE_WORD = 3  # the estimates are rough, so a shortlist spreads its bets
_SAME_WORDS = 16
_PATIENCE = 4
_MOST_WORDS = 512


def by_gradient(subject: Subject, positions: Sequence[int], options: Options) -> Search:
    """Keeps the best of each shortlist, or several together. At the cap it trades its weakest edit.

    Where that brings nothing, it starts again from the best set of other words that it has met.
    """
    usable = [position for position in positions[:_MOST_WORDS] if options(position)]
    start: Edits = ()
    record, idle, given_up = subject.score, 0, set[frozenset[int]]()
    known = {start: record}
    while True:
        edited, base = frozenset(map(subject.position, start)), start
        if full := len(start) >= subject.most_edits:
            shorter = each_left_out(start)
            base = shorter[int((yield from values_of(subject, shorter)).argmax())]
        dig = edited if full or idle else ()
        offered = {p: options(p) + options.further(p) if p in dig else options(p) for p in usable}
        slopes = yield Gradient(start, {p: [edit.new for edit in edits] for p, edits in offered.items()})
        gains = dict(zip(usable, slopes.gains, strict=True))
        others = _shortlist(
            subject,
            base,
            offered,
            {p: gains[p] for p in usable if p not in edited},
            _NEW_WORDS << (idle > 0),
            _FOR_ONE_WORD << (idle > 0),
        )
        same = _shortlist(subject, start, offered, {p: gains[p] for p in sorted(dig)}, _SAME_WORDS, _SAME_WORDS)
        candidates = [with_edit(base, move) for move in others] + [with_edit(start, move) for move in same]
        values = (yield from values_of(subject, candidates)).tolist()
        bars = [subject.tried.get(base, np.inf)] * len(others) + [known[start]] * len(same)
        helpful = sorted(
            (bar - value, move) for bar, value, move in zip(bars, values, others + same, strict=True) if value > bar
        )
        piles = piled_up(base, (move for _, move in helpful), subject.most_edits)
        known.update(zip(candidates + piles, values + (yield from values_of(subject, piles)).tolist(), strict=True))
        leader = max(candidates + piles, key=known.__getitem__, default=start)
        record, idle = (known[leader], 0) if known[leader] > record else (record, idle + 1)
        if known[leader] <= known[start]:
            if dig or not start:
                given_up.add(edited)
            left = [edits for edits in known if frozenset(map(subject.position, edits)) not in given_up]
            leader = max(left, key=known.__getitem__, default=())
        if idle > _PATIENCE or not leader:
            return "edit_limit" if full else "exhausted"
        start = leader


def _shortlist(
    subject: Subject,
    base: Edits,
    offered: Mapping[int, Sequence[Edit]],
    gains: Mapping[int, Floats],
    length: int,
    for_one_word: int,
) -> list[Edit]:
    """The untried edits with the highest estimates."""
    hopefuls: list[tuple[float, Edit]] = []
    for position in sorted(gains, key=lambda position: -gains[position].max())[: 2 * length]:
        ranked = (
            (-gains[position][index], offered[position][index]) for index in np.argsort(-gains[position], kind="stable")
        )
        hopefuls += islice((pair for pair in ranked if with_edit(base, pair[1]) not in subject.tried), for_one_word)
    return [edit for _, edit in sorted(hopefuls)[:length]]
