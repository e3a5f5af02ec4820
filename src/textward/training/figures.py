"""How well logits predict labels."""

import numpy as np
from numpy.typing import NDArray

from textward.models.scores import Floats

Figures = dict[str, float]
Labels = NDArray[np.intp]


def log_probabilities(logits: Floats) -> Floats:
    return np.asarray(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))


def validation_figures(logits: Floats, labels: Labels) -> Figures:
    loss = -log_probabilities(logits)[np.arange(len(labels)), labels].mean()
    return decision_figures(logits.argmax(axis=1), labels, logits.shape[1]) | {"loss": float(loss)}


def decision_figures(decisions: Labels, labels: Labels, classes: int) -> Figures:
    rows, named, right = (
        np.bincount(each, minlength=classes) for each in (labels, decisions, labels[decisions == labels])
    )
    present = rows > 0
    return {
        "accuracy": float(right.sum() / len(labels)),
        "balanced_accuracy": float((right[present] / rows[present]).mean()),
        "macro_f1": float((2 * right[present] / (rows + named)[present]).mean()),
    }
