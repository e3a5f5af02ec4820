"""What follows the last epoch: the model is judged and calibrated, by the path that it will predict on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from textward.data.dataset import Example
from textward.data.leakage import row_hash
from textward.models.classifier import Classifier
from textward.models.last_layer import last_layer
from textward.models.rule import Rule
from textward.models.transformer import TransformerClassifier
from textward.training.calibration import fitted_temperature, refitted_threshold
from textward.training.figures import Figures, Labels, validation_figures

_FEW_FOR_A_RATE = 100


def labels_of(examples: Sequence[Example], classifier: Classifier) -> Labels:
    positions = {name: index for index, name in enumerate(classifier.classes)}
    return np.array([positions[str(example.label)] for example in examples], dtype=np.intp)


def calibrated(result: TransformerClassifier, held: Sequence[Example], wanted: bool) -> tuple[Figures, float]:
    """Folds the temperature into the last layer. Gives the validation figures after that, and the temperature."""
    logits, labels = result.noise_free().score([row.fields for row in held]).logits(), labels_of(held, result)
    temperature = fitted_temperature(logits, labels) if wanted else 1.0
    with torch.no_grad():
        for weights in last_layer(result.model).parameters():
            weights.div_(temperature)
    result.noise = None if result.noise is None else result.noise / temperature
    return validation_figures(logits / temperature, labels), temperature


def refit_thresholds(source: Classifier, result: Classifier, held: Sequence[Example]) -> dict[str, dict[str, Any]]:
    """Rows that the old model was trained on would understate its false positives."""
    rows = [row for row in held if row_hash(row.fields) not in source.seen.trained] or held
    before, after = (each.noise_free().score([row.fields for row in rows]).probabilities() for each in (source, result))
    refitted: dict[str, dict[str, Any]] = {}
    for name, bar in source.rule.thresholds.items():
        index = source.classes.index(name)
        is_member = labels_of(rows, source) == index
        others = before[~is_member, index]
        refitted[name] = {
            "before": bar,
            "after": refitted_threshold(bar, before[:, index], after[:, index], is_member),
            "false_positive_rate": float((others >= bar).mean()) if len(others) else None,
            "rows": len(others),
        }
    result.rule = Rule(result.classes, {name: each["after"] for name, each in refitted.items()})
    return refitted


def threshold_doubts(refitted: dict[str, dict[str, Any]]) -> list[str]:
    return [
        f"The threshold of {name} was refitted on only {each['rows']} rows of other classes. Check it on new data."
        for name, each in refitted.items()
        if each["rows"] < _FEW_FOR_A_RATE
    ]
