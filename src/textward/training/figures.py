"""How well logits predict labels."""

import numpy as np
from numpy.typing import NDArray

from textward.models.scores import Floats

Figures = dict[str, float]
Labels = NDArray[np.intp]


def log_probabilities(logits: Floats) -> Floats:
    return np.asarray(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))


def validation_figures(logits: Floats, labels: Labels) -> Figures:
    predicted, classes = logits.argmax(axis=1), logits.shape[1]
    rows, named, right = (
        np.bincount(each, minlength=classes) for each in (labels, predicted, labels[predicted == labels])
    )
    present = rows > 0
    return {
        "accuracy": float(right.sum() / len(labels)),
        "balanced_accuracy": float((right[present] / rows[present]).mean()),
        "macro_f1": float((2 * right[present] / (rows + named)[present]).mean()),
        "loss": float(-log_probabilities(logits)[np.arange(len(labels)), labels].mean()),
    }
