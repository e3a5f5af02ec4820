"""`predict`: a model's answers, also where it has several labels for each text."""

from collections.abc import Iterable
from typing import Any

from textward.api.loading import load_any
from textward.models.classifier import Prediction
from textward.models.multi_label import LabelsPrediction, predict_labels
from textward.options import check_precision
from textward.text.edits import Fields


def predict(
    model: Any, texts: str | Iterable[str | Fields], /, *, precision: str = "auto", **options: Any
) -> list[Prediction] | list[LabelsPrediction]:
    """One answer for each text, or each (text, pair). The options are those of `load`.

    A multi-label model with no `label` named gives every label's score, and in `.labels` those that pass.
    """
    check_precision(precision)
    loaded = load_any(model, None, **options)
    return predict_labels(loaded, texts) if loaded.multi_label else loaded.predict(texts)
