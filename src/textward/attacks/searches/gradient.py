"""Greedy search that tries only the few edits that the model's gradient favours."""

from collections.abc import Sequence

import numpy as np

from textward.attacks.options import Options
from textward.attacks.requests import Edits, Gradient, Search
from textward.attacks.searches.moves import each_left_out, piled_up, values_of, with_edit
from textward.attacks.subject import Subject
from textward.models.slopes import Slopes
from textward.text.edits import Edit

_SHORTLIST = 8
_FOR_ONE_WORD = 2  # the estimates are rough, so a shortlist spreads its bets
_PATIENCE = 2
_MOST_WORDS = 512


def by_gradient(subject: Subject, positions: Sequence[int], options: Options) -> Search:
    """Keeps the best of each shortlist, or several together. At the cap it trades its weakest edit."""
    usable = [position for position in positions[:_MOST_WORDS] if options(position)]
    replacements = {position: [edit.new for edit in options(position)] for position in usable}
    best: Edits = ()
    idle, at, ranked = 0, None, list[Edit]()
    while idle <= _PATIENCE:
        base = best
        if len(best) >= subject.most_edits:
            shorter = each_left_out(best)
            order = np.argsort(-(yield from values_of(subject, shorter)), kind="stable")
            base = shorter[order[idle % len(order)]]
        if base != at:
            at, ranked = base, _ranked(usable, options, (yield Gradient(base, replacements)))
        moves = _shortlist(subject, base, ranked, _SHORTLIST << idle)
        if not moves:
            return "exhausted"
        values = yield from values_of(subject, [with_edit(base, move) for move in moves])
        helpful = [moves[index] for index in np.argsort(-values, kind="stable") if values[index] > subject.tried.get(base, np.inf)]
        piles = [best, *piled_up(base, helpful, subject.most_edits)]
        leader = piles[int((yield from values_of(subject, piles)).argmax())]
        best, idle = leader, idle + 1 if leader == best else 0
    return "edit_limit" if len(best) >= subject.most_edits else "exhausted"


def _ranked(positions: Sequence[int], options: Options, slopes: Slopes) -> list[Edit]:
    edits = [edit for position in positions for edit in options(position)]
    return [edits[index] for index in np.argsort(-np.concatenate([np.zeros(0), *slopes.gains]), kind="stable")]


def _shortlist(subject: Subject, base: Edits, ranked: Sequence[Edit], length: int) -> list[Edit]:
    chosen: dict[tuple[int, int], list[Edit]] = {}
    moves = []
    for edit in ranked:
        same_word = chosen.setdefault(edit[:2], [])
        if len(same_word) < _FOR_ONE_WORD * length // _SHORTLIST and with_edit(base, edit) not in subject.tried:
            same_word.append(edit)
            moves.append(edit)
            if len(moves) == length:
                break
    return moves
