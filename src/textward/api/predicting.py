"""`predict`: a model's answers, also where it has several labels for each text."""

import logging
from collections.abc import Iterable
from typing import Any

from textward.api.loading import load_any
from textward.models.classifier import Prediction, as_fields
from textward.models.multi_label import LabelsPrediction, predict_labels
from textward.options import check_precision
from textward.serving.predictor import is_truncated
from textward.text.edits import Fields

_log = logging.getLogger("textward")


def predict(
    model: Any, texts: str | Iterable[str | Fields], /, *, precision: str = "auto", **options: Any
) -> list[Prediction] | list[LabelsPrediction]:
    """One answer for each text, or each (text, pair). The options are those of `load`.

    A multi-label model with no `label` named gives every label's score, and in `.labels` those that pass.
    A warning is logged if the end of some text lies beyond the model's window.
    """
    check_precision(precision)
    loaded = load_any(model, None, **options)
    given = texts if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]
    inputs = list(map(as_fields, given))
    answers = predict_labels(loaded, inputs) if loaded.multi_label else loaded.predict(inputs)
    if cut := [number for number, fields in enumerate(inputs, 1) if is_truncated(loaded, fields)]:
        message = "Warning: %d of %d texts are longer than the model reads, so their ends went unread. First: text %d."
        _log.warning(message, len(cut), len(inputs), cut[0])
    return answers
