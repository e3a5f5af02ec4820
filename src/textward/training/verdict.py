"""Whether a trained model is a result at all, and what else its user should know."""

import numpy as np
from scipy.stats import binom

from textward.training.figures import Figures, Labels

_FEWEST_TO_JUDGE = 20
_WORRYING_DROP = 0.05
_CHANCE = 0.05
_STANDARD_ERRORS = 2


def shortfall(figures: Figures, labels: Labels) -> str | None:
    """Why the model is no better than always naming the commonest class, if that is so.

    Where one class holds nearly every row, a useful model can be the less accurate. Its recall then shows.
    """
    counts = np.unique(labels, return_counts=True)[1]
    if len(counts) < 2 or figures["accuracy"] > counts.max() / len(labels):
        return None
    luck = np.sqrt((0.25 / counts).sum()) / len(counts)  # at most; one standard error of the mean recall
    if figures["balanced_accuracy"] > 1 / len(counts) + _STANDARD_ERRORS * luck:
        return None
    return f"Validation accuracy is {figures['accuracy']:.1%}, no better than always naming the commonest class."


def is_conclusive(labels: Labels) -> bool:
    return len(labels) >= _FEWEST_TO_JUDGE


def doubts(figures: Figures, labels: Labels) -> list[str]:
    counts, accuracy = np.unique(labels, return_counts=True)[1], figures["accuracy"]
    found = []
    if reason := shortfall(figures, labels):
        found.append(reason)
    elif len(counts) < 2:
        found.append("The validation rows are all of one class, so they cannot show that the model has learnt.")
    elif (
        binom.sf(round(accuracy * len(labels)) - 1, len(labels), counts.max() / len(labels)) > _CHANCE
        and figures["balanced_accuracy"] < (1 + 1 / len(counts)) / 2
    ):
        found.append(
            f"Validation accuracy is {accuracy:.1%} on {len(labels)} rows, which by luck could be no better than "
            "always naming the commonest class."
        )
    return found


def decline(before: Figures | None, after: Figures) -> list[str]:
    if before is None or before["accuracy"] - after["accuracy"] <= _WORRYING_DROP:
        return []
    return [f"Validation accuracy fell from {before['accuracy']:.1%} to {after['accuracy']:.1%}."]
