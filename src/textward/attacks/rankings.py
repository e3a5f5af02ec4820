"""Which words to try first. Words are ranked once, on the original."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from textward.attacks.options import Options
from textward.attacks.proposals import propose_promising
from textward.attacks.requests import Gradient, Score, Scored, Steps
from textward.attacks.subject import Subject
from textward.models.scores import Floats
from textward.models.slopes import Slopes
from textward.text.edits import Edit

Ranking = Callable[[Subject, Sequence[int], Options], Steps[Floats]]
"""Gives each of the positions an importance."""

_UNKNOWN_WORD = "[UNK]"
_MOST_PROBES = 512
_MANY_PROBES = 24  # estimating fewer saves less than a worse order costs
_LOOSE_CAP = 20


def ranked(subject: Subject, positions: Sequence[int], options: Options, ranking: Ranking) -> Steps[list[int]]:
    """The most important first."""
    importance = yield from ranking(subject, positions, options)
    return [positions[index] for index in np.argsort(-importance, kind="stable")]


def by_deletion(subject: Subject, positions: Sequence[int], options: Options) -> Steps[Floats]:
    return _probe(subject, list(map(subject.deletion, positions)), len(positions) >= _MANY_PROBES)


def by_masking(subject: Subject, positions: Sequence[int], options: Options) -> Steps[Floats]:
    return _probe(subject, _masks(subject, positions), len(positions) >= _MANY_PROBES)


def by_gradient(subject: Subject, positions: Sequence[int], options: Options) -> Steps[Floats]:
    slopes: Slopes = yield Gradient((), dict.fromkeys(positions, ()))
    return slopes.importance


def _has_edits_to_spare(subject: Subject) -> bool:
    """Under a tight cap, the order decides which words are tried at all, and estimates would often be in vain."""
    return subject.most_edits >= min(len(subject.editable), _LOOSE_CAP)


def _masks(subject: Subject, positions: Sequence[int]) -> list[Edit]:
    return [subject.edit(position, _UNKNOWN_WORD) for position in positions]


def _probe(subject: Subject, probes: Sequence[Edit], estimated: bool) -> Steps[Floats]:
    """Outside published limits, words are probed in groups where one by one would leave too few queries."""
    size = 1 if subject.limits.published else -(-len(probes) // max(2, min(_MOST_PROBES, subject.budget // 3)))
    groups = [tuple(probes[at : at + size]) for at in range(0, len(probes), size)]
    scored: Scored = yield Score(groups, probe=True, best_only=estimated and size == 1 and _has_edits_to_spare(subject))
    return np.repeat(scored.values, size)[: len(probes)]


def by_weighted_saliency(subject: Subject, positions: Sequence[int], options: Options) -> Steps[Floats]:
    """PWWS's: a softmax of the masking scores, times what each word's best replacement achieves."""
    saliency = yield from _probe(subject, _masks(subject, positions), estimated=True)  # it only weighs the swaps
    singles = [(option,) for position in positions[: subject.budget] for option in options(position)]
    unaffordable = not subject.limits.published and len(positions) + len(singles) > subject.budget / 2
    if unaffordable or not np.isfinite(saliency).all():
        return saliency
    scored: Scored = yield Score(singles, best_only=_has_edits_to_spare(subject))
    # Stock scores are probabilities already. Margins are made to span 1 too, so that their scale doesn't matter.
    baseline = 0.0 if subject.limits.published else subject.score
    if not subject.limits.published:
        saliency = (saliency - saliency.max()) / (np.ptp(saliency) or 1)
        yield from propose_promising(singles, scored)
    values = iter(scored.values)
    best = [max(islice(values, len(options(position))), default=baseline) - baseline for position in positions]
    return np.asarray(np.exp(saliency) * best)
