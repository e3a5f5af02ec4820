"""How well a detector's scores tell adversarial texts from clean ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from textward.auditing.records import Detection, Interval, Record
from textward.auditing.statistics import effective_size, independent_weights, wilson_interval
from textward.errors import InputError
from textward.models.scores import Floats

_ROUNDING = 1e-9  # five weights of 0.01 must count as 5%


class _Side(NamedTuple):
    """The clean or the adversarial texts, by rising suspicion."""

    suspicion: Floats
    weights: Floats

    def share_above(self, levels: ArrayLike, *, or_equal: bool = False) -> Floats:
        from_the_top = np.append(np.cumsum(self.weights[::-1])[::-1], 0)
        places = np.searchsorted(self.suspicion, levels, side="left" if or_equal else "right")
        return np.asarray(from_the_top[places] / from_the_top[0])

    def flagged(self, independent: Sequence[float] = ()) -> tuple[float | None, Interval | None]:
        if not len(self.suspicion):
            return None, None
        share = float(self.share_above(0))
        return share, wilson_interval(share, independent or self.weights.tolist())


def detection_figures(
    benign: ArrayLike,
    adversarial: ArrayLike,
    benign_weights: ArrayLike | None = None,
    adversarial_weights: ArrayLike | None = None,
    *,
    independent: Sequence[float] = (),
) -> Detection:
    """From suspicions, which flag above 0. The two sides count equally in F1, however many texts each has.

    If adversarial texts share originals, `independent` has the total weight of each original, for recall's interval.
    """
    clean, attacked = _side(benign, benign_weights), _side(adversarial, adversarial_weights)
    false_alarms, false_alarms_interval = clean.flagged()
    recall, recall_interval = attacked.flagged(independent)
    both = false_alarms is not None and recall is not None
    return Detection(
        false_alarms=false_alarms,
        false_alarms_interval=false_alarms_interval,
        recall=recall,
        recall_interval=recall_interval,
        f1=None if recall is None or false_alarms is None else 2 * recall / (1 + recall + false_alarms),
        auroc=_auroc(clean, attacked) if both else None,
        recall_at_1=_recall_at(0.01, clean, attacked) if both else None,
        recall_at_5=_recall_at(0.05, clean, attacked) if both else None,
        clean=len(clean.suspicion),
        clean_flagged=int((clean.suspicion > 0).sum()),
        adversarial=len(attacked.suspicion),
        adversarial_flagged=int((attacked.suspicion > 0).sum()),
    )


def sample_detection(
    records: Sequence[Record], weights: Sequence[float], other_clean: Sequence[float] = (), attack: str | None = None
) -> Detection | None:
    """Each original once, against the texts that fooled the attacked model, by `attack` or by any."""
    if all(record.flagged is None and record.adversarial_flagged is None for record in records):
        return None
    weighted = list(zip(records, weights, strict=True))
    clean = {each.original_id: (each.suspicion, weight) for each, weight in weighted if each.suspicion is not None}
    positives = [
        (each, weight)
        for each, weight in weighted
        if (each.source_outcome or each.outcome) == "fooled"
        and each.adversarial_suspicion is not None
        and attack in (None, each.attack)
    ]
    positive_weights = [weight for _, weight in positives]
    found = detection_figures(
        [*(suspicion for suspicion, _ in clean.values()), *other_clean],
        [each.adversarial_suspicion or 0.0 for each, _ in positives],
        [*(weight for _, weight in clean.values()), *[float(np.mean(weights))] * len(other_clean)],
        positive_weights,
        independent=independent_weights([each for each, _ in positives], positive_weights),
    )
    by_score = dict.fromkeys(("auroc", "recall_at_1", "recall_at_5"))
    return found.model_copy(update=by_score) if gives_only_flags(records) else found


def gives_only_flags(records: Sequence[Record]) -> bool:
    """A service keeps its detector's score to itself, and its flags are recorded as -1 and 1."""
    levels = {level for each in records for level in (each.suspicion, each.adversarial_suspicion)} - {None}
    return bool(levels) and levels <= {-1, 1}


def _side(suspicion: ArrayLike, weights: ArrayLike | None) -> _Side:
    scores = np.asarray(suspicion, dtype=np.float64)
    shares = np.ones_like(scores) if weights is None else np.asarray(weights, dtype=np.float64)
    if scores.ndim != 1 or shares.shape != scores.shape or np.isnan(scores).any() or not (shares > 0).all():
        raise InputError("Detection figures need one number, and one positive weight, for each text.")
    order = np.argsort(scores)
    return _Side(scores[order], shares[order])


def _auroc(clean: _Side, attacked: _Side) -> float:
    """The chance that an adversarial text is the more suspect of a random pair. A tie counts as half."""
    wins = attacked.share_above(clean.suspicion) + attacked.share_above(clean.suspicion, or_equal=True)
    return float(np.average(wins / 2, weights=clean.weights))


def _recall_at(false_alarms: float, clean: _Side, attacked: _Side) -> float | None:
    """At the lowest threshold that flags no more than that share of the clean texts. Tied texts go together."""
    if effective_size(clean.weights.tolist()) * false_alarms < 1 - _ROUNDING:
        return None
    allowed = clean.share_above(clean.suspicion) <= false_alarms + _ROUNDING
    return float(attacked.share_above(clean.suspicion[allowed][0]))
