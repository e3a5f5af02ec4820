"""After training: scores that mean what they say, and thresholds that raise as many false alarms as before."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit

from textward.models.scores import Floats
from textward.training.figures import Labels, log_probabilities

_SCALES = 1e-4, 1e3
_SUREST = 1e-12
_CLEARANCE = 1e-3  # in log-odds, so that rounding moves no row across


def fitted_calibration(logits: Floats, labels: Labels, lean: Floats) -> tuple[float, Floats]:
    """What to divide the logits by, and what then to add to them.

    Repeating a class's rows raised its log-odds by up to `lean`, and the shift takes back the share that fits best.
    As in Platt's method, the labels are softened by two made-up rows, or a few rows that are all right would ask for
    infinite confidence.
    """
    rows, classes = logits.shape
    targets = (rows * np.eye(classes)[labels] + 2 / classes) / (rows + 2)

    def loss(log_scale: float, share: float) -> float:
        return float(-(targets * log_probabilities(np.exp(log_scale) * (logits - share * lean))).sum())

    def best_scale(share: float) -> Any:
        return minimize_scalar(loss, args=(share,), bounds=np.log(_SCALES), method="bounded")

    share = minimize_scalar(lambda each: best_scale(each).fun, bounds=(0, 1), method="bounded").x if lean.any() else 0
    scale = float(np.exp(best_scale(share).x))
    return 1 / scale, -scale * share * lean


def refitted_threshold(bar: float, before: Floats, after: Floats, is_member: NDArray[np.bool]) -> float:
    """A bar for one class's new probabilities that as many rows of other classes reach as reached the old.
    Of those bars, it is the nearest to keeping the class's own rows as they were."""
    odds = logit(np.clip(after, _SUREST, 1 - _SUREST))
    own, others = (np.sort(odds[is_member == side])[::-1] for side in (True, False))
    caught, alarms = (int((before[is_member == side] >= bar).sum()) for side in (True, False))
    wanted = np.clip(logit(bar), *_between(own, caught))
    return float(np.clip(expit(np.clip(wanted, *_between(others, alarms))), _SUREST, 1 - _SUREST))


def _between(descending: Floats, count: int) -> tuple[float, float]:
    """The range of bars that exactly `count` of the values reach."""
    high, low = np.concatenate([[np.inf], descending, [-np.inf]])[count : count + 2]
    room = min(_CLEARANCE, (high - low) / 2) if high > low else 0
    return low + (room or _CLEARANCE), high - room if room else low + _CLEARANCE
