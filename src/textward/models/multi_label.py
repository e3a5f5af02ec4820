"""Models that score each label on its own: all the labels at once, or one of them against its absence."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from textward.data.dataset import label_key
from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.models.derived import Derived
from textward.models.model_options import with_option
from textward.models.rule import Thresholds, parse_thresholds
from textward.models.scores import Scores
from textward.text.display import listed, quoted
from textward.text.edits import Fields


@dataclass(frozen=True)
class LabelsPrediction:
    labels: list[str]
    """Those that pass their thresholds, in the model's order."""
    scores: dict[str, float]
    text: str
    flagged: bool = False
    label: None = None
    """No one label is the answer."""


class OneLabel(Derived):
    def __init__(self, name: str, classes: tuple[str, str], inner: Classifier, index: int) -> None:
        super().__init__(name, classes, inner)
        self._index = index

    def _read(self, scores: Scores) -> Scores:
        own = scores.values[:, self._index]
        absent = np.zeros_like(own) if scores.kind == "logits" else 1 - own
        return Scores(np.column_stack([absent, own]), scores.kind, scores.errors)


def one_label(model: Classifier, label: str, thresholds: Thresholds | None = None) -> Classifier:
    """Two classes, the absence first, so that data's 0 and 1 match. Other labels' thresholds have no bearing on it."""
    if not model.multi_label:
        raise InputError(
            f"{quoted(model.name, 300)} gives one label for each text, so it takes no option label. Use --only-class, "
            "or the option multi-label if its scores are independent."
        )
    keys = list(map(label_key, model.classes))
    if label_key(label) not in keys:
        raise InputError(f"The model has no label {quoted(label)}. Its labels are {listed(model.classes)}.")
    index = keys.index(label_key(label))
    own = model.classes[index]
    name, classes = with_option(model.name, "label", own), (f"not {own}", own)
    bars = model.rule.thresholds | parse_thresholds(thresholds or (), model.classes)
    single = model.narrowed(name, classes, index) or OneLabel(name, classes, model, index)
    return single.configured(threshold={own: bars[own]} if own in bars else None)


def predict_labels(model: Classifier, texts: str | Iterable[str | Fields]) -> list[LabelsPrediction]:
    """A label passes when it reaches its threshold or, without one, when it is more likely than not."""
    bars = np.array([model.rule.thresholds.get(label, np.nextafter(0.5, 1)) for label in model.classes])
    predictions = []
    for batch, scores in model.scored(texts):
        rows = np.exp(-np.logaddexp(0, -scores.values)) if scores.kind == "logits" else scores.values
        for fields, row in zip(batch, rows, strict=True):
            passed = [model.classes[index] for index in np.flatnonzero(row >= bars)]
            predictions.append(LabelsPrediction(passed, dict(zip(model.classes, row.tolist(), strict=True)), fields[0]))
    return predictions
