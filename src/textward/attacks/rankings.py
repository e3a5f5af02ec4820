"""Which words to try first. Words are ranked once, on the original."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from textward.attacks.proposals import propose_promising
from textward.attacks.requests import Score, Scored, Steps
from textward.attacks.subject import Subject
from textward.models.scores import Floats
from textward.text.edits import Edit

Options = Callable[[int], Sequence[Edit]]
"""The allowed edits of the word at a position."""

Ranking = Callable[[Subject, Sequence[int], Options], Steps[Floats]]
"""Gives each of the positions an importance."""

_UNKNOWN_WORD = "[UNK]"
_MOST_PROBES = 512


def by_deletion(subject: Subject, positions: Sequence[int], options: Options) -> Steps[Floats]:
    scored: Scored = yield Score([(subject.deletion(position),) for position in positions])
    return scored.values


def by_deletion_within_budget(subject: Subject, positions: Sequence[int], options: Options) -> Steps[Floats]:
    """Deletes several words at a time where one at a time would leave too few queries for the edits."""
    size = -(-len(positions) // max(1, min(_MOST_PROBES, subject.budget // 3)))
    groups = [positions[start : start + size] for start in range(0, len(positions), size)]
    scored: Scored = yield Score([tuple(map(subject.deletion, group)) for group in groups])
    return np.repeat(scored.values, size)[: len(positions)]


def by_masking(subject: Subject, positions: Sequence[int], options: Options) -> Steps[Floats]:
    scored: Scored = yield Score([(subject.edit(position, _UNKNOWN_WORD),) for position in positions])
    return scored.values


def by_weighted_saliency(subject: Subject, positions: Sequence[int], options: Options) -> Steps[Floats]:
    """PWWS's: a softmax of the masking scores, times what each word's best replacement achieves."""
    saliency = yield from by_masking(subject, positions, options)
    if not np.isfinite(saliency).all():
        return saliency
    singles = [(option,) for position in positions for option in options(position)]
    scored: Scored = yield Score(singles)
    # Stock scores are probabilities already. Margins are made to span 1 too, so that their scale doesn't matter.
    baseline = 0.0 if subject.limits.stock else subject.score
    if not subject.limits.stock:
        saliency = (saliency - saliency.max()) / (np.ptp(saliency) or 1)
        yield from propose_promising(singles, scored)
    values = iter(scored.values)
    best = [max(islice(values, len(options(position))), default=baseline) - baseline for position in positions]
    return np.asarray(np.exp(saliency) * best)
