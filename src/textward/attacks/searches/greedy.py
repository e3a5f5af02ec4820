"""Greedy search over words that are ranked once."""

from collections.abc import Sequence

import numpy as np

from textward.attacks.constraints import Constraint
from textward.attacks.options import Options
from textward.attacks.proposals import propose_promising
from textward.attacks.rankings import Ranking
from textward.attacks.requests import Edits, Score, Scored, Search
from textward.attacks.subject import Subject

_FEWEST_TRIED = 3
_PLANNED_EDITS = 20


def ranked_greedy(
    subject: Subject,
    positions: Sequence[int],
    options: Options,
    *,
    ranking: Ranking,
    constraint: Constraint | None = None,
    frugal: bool = False,
) -> Search:
    """Visits the words by importance, and keeps each one's best replacement if that raises the score.

    If `frugal`, it tries only as many of a word's replacements as leave queries for the other words.
    """
    importance = (yield from ranking(subject, positions, options)) if len(positions) > 1 else np.zeros(1)
    edits: Edits = ()
    score = subject.score
    affordable = max(_FEWEST_TRIED, subject.budget // (3 * min(subject.most_edits, _PLANNED_EDITS)))
    for position in (positions[index] for index in np.argsort(-importance, kind="stable")):
        if len(edits) == subject.most_edits:
            return "edit_limit"
        offered = options(position)
        if frugal and len(offered) > affordable:
            offered = subject.random(position).sample(offered, affordable)
        passed = dict.fromkeys(offered, 0.0)
        if passed and constraint:
            passed = yield from constraint(subject, edits, position, list(passed))
        if not passed:
            continue
        candidates = [(*edits, option) for option in passed]
        scored: Scored = yield Score(candidates, best_only=True)
        yield from propose_promising(candidates, scored, list(passed.values()) if any(passed.values()) else ())
        if scored.values.max() > score:
            edits, score = candidates[scored.values.argmax()], scored.values.max()
    return "exhausted"
