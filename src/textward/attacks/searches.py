"""Ways to look for a set of edits that fools the model."""

from collections.abc import Callable, Sequence

import numpy as np

from textward.attacks.constraints import Constraint
from textward.attacks.proposals import propose_promising
from textward.attacks.rankings import Options, Ranking
from textward.attacks.requests import Edits, Propose, Score, Scored, Search, Steps
from textward.attacks.subject import Subject

Strategy = Callable[[Subject, Sequence[int], Options], Search]

_BLIND_ROUNDS = 16
_BLIND_DRAWS = 64


def ranked_greedy(
    subject: Subject,
    positions: Sequence[int],
    options: Options,
    *,
    ranking: Ranking,
    constraint: Constraint | None = None,
    patience: int = 0,
    when_stuck: Strategy | None = None,
) -> Search:
    """Visits the words by importance, and keeps each one's best replacement if that raises the score.

    With `patience` it goes on once the cap on edits is reached, trading its least useful edit for a better one,
    until that many words in a row have brought nothing. `when_stuck` takes over if no edit raised the score at all.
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
    if when_stuck and not edits:
        return (yield from when_stuck(subject, positions, options))
    return "exhausted"


def _without_weakest(edits: Edits) -> Steps[Edits]:
    shorter = _each_left_out(edits)
    scored: Scored = yield Score(shorter)
    return shorter[scored.values.argmax()]


def blind(subject: Subject, positions: Sequence[int], options: Options) -> Search:
    """For when scores show no way: random edits up to the cap, then as many undone as the flip allows."""
    random = subject.random("blind")
    usable = [position for position in positions if options(position)]
    count = min(subject.most_edits, len(usable))
    for _ in range(_BLIND_ROUNDS):
        draws = (sorted(random.sample(usable, count)) for _ in range(_BLIND_DRAWS))
        candidates = list(dict.fromkeys(tuple(random.choice(options(p)) for p in draw) for draw in draws))
        found: Edits = ()
        while candidates:
            scored: Scored = yield Score(candidates)
            if not scored.promising.any():
                break
            found = candidates[scored.promising.argmax()]
            candidates = _each_left_out(found) if len(found) > 1 else []
        if found:
            yield Propose(found)
    return "exhausted"


def _each_left_out(edits: Edits) -> list[Edits]:
    return [edits[:index] + edits[index + 1 :] for index in range(len(edits))]
