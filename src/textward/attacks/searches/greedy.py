"""Greedy search over words that are ranked once."""

from collections.abc import Sequence

import numpy as np

from textward.attacks.constraints import Constraint
from textward.attacks.options import Options
from textward.attacks.proposals import propose_promising
from textward.attacks.rankings import Ranking
from textward.attacks.requests import Edits, Score, Scored, Search, Steps
from textward.attacks.searches.moves import each_left_out
from textward.attacks.subject import Subject


def ranked_greedy(
    subject: Subject,
    positions: Sequence[int],
    options: Options,
    *,
    ranking: Ranking,
    constraint: Constraint | None = None,
    patience: int = 0,
) -> Search:
    """Visits the words by importance, and keeps each one's best replacement if that raises the score.

    With `patience` it goes on once the cap on edits is reached, trading its least useful edit for a better one,
    until that many words in a row have brought nothing.
    """
    importance = (yield from ranking(subject, positions, options)) if len(positions) > 1 else np.zeros(1)
    edits: Edits = ()
    kept, score, fruitless = edits, subject.score, 0
    for position in (positions[index] for index in np.argsort(-importance, kind="stable")):
        full = len(edits) == subject.most_edits
        if full and fruitless == patience:
            return "edit_limit"
        passed = dict.fromkeys(options(position), 0.0)
        if passed and constraint:
            passed = yield from constraint(subject, kept, position, list(passed))
        if not passed:
            continue
        candidates = [(*kept, option) for option in passed]
        scored: Scored = yield Score(candidates)
        yield from propose_promising(candidates, scored, list(passed.values()) if any(passed.values()) else ())
        if scored.values.max() > score:
            kept = edits = candidates[scored.values.argmax()]
            score, fruitless = scored.values.max(), 0
            if patience and len(edits) == subject.most_edits:
                kept = yield from _without_weakest(edits)
        elif full:
            fruitless += 1
    return "exhausted"


def _without_weakest(edits: Edits) -> Steps[Edits]:
    shorter = each_left_out(edits)
    scored: Scored = yield Score(shorter)
    return shorter[scored.values.argmax()]
